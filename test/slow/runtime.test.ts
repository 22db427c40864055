import { expect } from "vitest";
import { events } from "../../src/api/kubernetes/index.ts";
import type { KubeApi, Watch } from "../../src/kube/api.ts";
import { systemClock as clock } from "../../src/kube/clock.ts";
import { connect } from "../../src/kube/connect.ts";
import { createEventRecorder } from "../../src/kube/events.ts";
import { Informer } from "../../src/kube/informer.ts";
import { electLeader } from "../../src/kube/lease.ts";
import { silentLogger as log } from "../../src/kube/log.ts";
import { eventually, ownClusterTest } from "../support/cluster.ts";
import { type ConfigMap, configMaps } from "../support/kinds.ts";

const test = ownClusterTest({ operator: false });

/** An informer whose lists are counted, and whose watch can be broken and its next list held back. */
function watching(api: KubeApi, namespace: string, watchSeconds?: number) {
  const seen = { lists: 0, watches: 0, changes: [] as string[], restarts: [] as string[] };
  let watch: Watch | undefined;
  let held = false;
  const informer = new Informer<ConfigMap, string>({
    api: {
      ...api,
      page(resource, options) {
        if (held) throw new Error("held back by the test");
        if (!options?.continue) seen.lists++;
        return api.page(resource, { ...options, limit: 1 });
      },
      watch(...args) {
        seen.watches++;
        watch = api.watch(...args);
        return watch;
      },
    },
    clock,
    log,
    resource: configMaps,
    namespace,
    labelSelector: "watched",
    watchSeconds,
    project: ({ metadata, data }) => `${metadata.name}${data?.value}`,
    onChange: (before = "", after = "") => seen.changes.push(`${before}>${after}`),
    onRestart: (reason) => seen.restarts.push(reason),
  });
  informer.start();
  return {
    informer,
    seen,
    put: (name: string, value: string) =>
      api.apply(configMaps, {
        metadata: { namespace, name, labels: { watched: "" } },
        data: { value },
      }),
    async without(meanwhile: () => Promise<unknown>) {
      held = true;
      watch?.cancel();
      await meanwhile();
      held = false;
    },
  };
}

test.sequential("a watch that the server ends is resumed, and a broken one is not", async ({
  cluster,
  ns,
}) => {
  const { informer, seen, put, without } = watching(cluster.api, ns.name, 2);
  await informer.synced;
  for (const value of "123") {
    await put("a", value);
    await eventually(() => seen.watches > Number(value));
  }
  expect(seen).toMatchObject({ changes: [">a1", "a1>a2", "a2>a3"], lists: 1, restarts: [] });

  await without(() => put("a", "4"));
  await eventually(() => expect(seen.changes.at(-1)).toBe("a3>a4"));
  await eventually(() => seen.lists > 1);
  informer.stop();
});

test.sequential("informers survive a restart", async ({ cluster, ns }) => {
  const { api, close } = await connect({ kubeconfig: cluster.kubeconfig });
  const [live, behind] = [watching(api, ns.name), watching(api, ns.name)];
  for (const name of "abc") await live.put(name, "1");
  await eventually(() => expect(behind.informer.store.size).toBe(3));

  await behind.without(async () => {
    await live.put("a", "2");
    await api.delete(configMaps, { namespace: ns.name, name: "b" });
    await cluster.sandbox.controlPlane.restartApiServer();
  });
  await live.put("d", "1");
  for (const { informer } of [live, behind]) {
    await eventually(() => expect([...informer.store.values()].sort()).toEqual(["a2", "c1", "d1"]));
    informer.stop();
  }
  expect(behind.seen.changes.slice(3)).toEqual(["b1>", "a1>a2", ">d1"]);
  await close();
});

test.sequential("the server accepts our Leases and events", async ({ cluster: { api }, ns }) => {
  const options = { api, clock, log, namespace: ns.name, name: "lock", retryMilliseconds: 100 };
  const first = electLeader({ ...options, identity: "first" });
  await first.elected;
  const second = electLeader({ ...options, identity: "second" });
  await first.stop();
  await second.elected;
  await second.stop();

  const recorder = createEventRecorder({ api, clock, log });
  const on = { apiVersion: "v1", kind: "ConfigMap", namespace: ns.name, name: "a".repeat(253) };
  const report = {
    on,
    type: "Warning",
    reason: "Tested",
    message: "twice",
    source: "test",
  } as const;
  recorder.record(report);
  recorder.record(report);
  await eventually(async () => expect(await ns.list(events)).toMatchObject([{ count: 2 }]));
  await recorder.stop();
});
