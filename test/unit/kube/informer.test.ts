import { expect, test } from "vitest";
import { Informer, type InformerOptions } from "../../../src/kube/informer.ts";
import { silentLogger } from "../../../src/kube/log.ts";
import { type ConfigMap, configMaps } from "../../support/kinds.ts";
import { configMap, modelCluster } from "./fixture.ts";

function watching(options: Partial<InformerOptions<ConfigMap, string>> = {}) {
  const cluster = modelCluster();
  const client = cluster.client();
  const changes: string[] = [];
  const restarts: string[] = [];
  const informer = new Informer<ConfigMap, string>({
    api: client.api,
    clock: cluster.clock,
    log: silentLogger,
    resource: configMaps,
    project: ({ metadata, data }) => `${metadata.name}${data?.value}`,
    onChange: (before = "", after = "") => changes.push(`${before}>${after}`),
    onRestart: (reason) => restarts.push(reason),
    ...options,
  });
  informer.start();
  return { ...cluster, ...client, informer, changes, restarts };
}

test.each([
  ["closed", "closed"],
  ["cut", "failed"],
  ["silent", "overdue"],
] as const)("a list follows a %s watch", async (fault, reason) => {
  const { clock, put, network, changes, restarts, verbs, informer } = watching();
  put(configMap("a"));
  await clock.advance(5_000);
  network.breakWatches(fault);
  put(configMap("a", "2"));
  await clock.advance(55_000, () => restarts.length > 0);
  expect([restarts, informer.current]).toEqual([[reason], false]);
  await clock.advance(1_000);
  expect([changes, informer.current]).toEqual([[">a1", "a1>a2"], true]);
  expect(verbs()).toEqual(["list", "watch", "list", "watch"]);
});

test("a watch that ends on time is resumed, without a list", async () => {
  const { clock, put, changes, restarts, verbs } = watching();
  await clock.advance(300_000);
  put(configMap("a"));
  await clock.advance(1);
  expect([changes, restarts]).toEqual([[">a1"], []]);
  expect(verbs().lastIndexOf("list")).toBe(0);
  expect(verbs().length).toBeGreaterThan(5);
});

test("each list that fails after a break counts as a restart, so that an alert can fire", async () => {
  const { clock, network, fates, restarts } = watching();
  await clock.advance(5_000);
  fates.after = "error";
  network.breakWatches("cut");
  await clock.advance(600_000);
  expect(restarts.length).toBeGreaterThan(30);
});

test("a filter works as a selector does", async () => {
  const { clock, put, changes } = watching({ filter: ({ data }) => data?.value !== "out" });
  put(configMap("listed", "out"));
  await clock.advance(1);
  for (const value of ["out", "1", "out"]) put(configMap("a", value));
  await clock.advance(1);
  expect(changes).toEqual([">a1", "a1>"]);
});

test("an expired watch lists again, and reports only the difference, removals first", async () => {
  const { clock, put, remove, network, changes, server } = watching();
  server.longestPage = 1;
  for (const name of "abc") put(configMap(name));
  await clock.advance(5_000);
  network.breakWatches("expired");
  put(configMap("a", "2"));
  remove("c");
  put(configMap("d"));
  await clock.advance(5_000);
  expect(changes.slice(3)).toEqual(["c1>", "a1>a2", ">d1"]);
});

test("a throttled watch waits as told, without a list", async () => {
  const { clock, fates, sent, verbs } = watching();
  fates.next.push("throttled");
  await clock.advance(5_000);
  expect(verbs()).toEqual(["list", "watch", "watch"]);
  expect(sent[2].at).toBeGreaterThanOrEqual(1_000);
});

test("a server that hangs up at once is asked ever less often", async () => {
  const { clock, network, sent } = watching();
  for (let turn = 0; turn < 1_000; turn++) {
    await clock.advance(10);
    network.breakWatches("closed");
  }
  expect(sent.filter(({ verb }) => verb === "watch").length).toBeLessThan(12);
});

test("an object that leaves the selector is removed", async () => {
  const { clock, put, changes } = watching({ labelSelector: "ours" });
  await clock.advance(1);
  put(configMap("a", "1", { ours: "yes" }));
  put(configMap("a", "2"));
  await clock.advance(1);
  expect(changes).toEqual([">a1", "a1>"]);
});

test("an optional kind is synced and empty while its CRD is missing", async () => {
  const served: boolean[] = [];
  const { clock, server, put, network, informer, changes, finish } = watching({
    optional: true,
    onServed: (now) => served.push(now),
  });
  server.missing.add("v1");
  await finish(informer.synced);
  expect(informer.served).toBe(false);

  server.missing.clear();
  put(configMap("a"));
  await clock.advance(10_000);
  server.missing.add("v1");
  network.breakWatches("closed");
  await clock.advance(10_000);
  expect(served).toEqual([true, false]);
  expect(changes).toEqual([">a1", "a1>"]);
});

test("one object that can't be projected doesn't hold up the others", async () => {
  const { clock, put, changes } = watching({
    project: ({ data }) => String(JSON.parse(data?.value ?? "")),
  });
  put(configMap("listed", "{"));
  await clock.advance(1);
  put(configMap("watched", "{"));
  put(configMap("good", "7"));
  await clock.advance(1);
  expect(changes).toEqual([">7"]);
});

test("a large list gives the event loop turns", async () => {
  const { clock, put, informer, finish } = watching();
  for (let index = 0; index < 2_500; index++) put(configMap(`n${index}`));
  await clock.advance(1, () => informer.store.size > 0);
  expect(informer.store.size).toBeLessThan(2_500);
  await finish(informer.synced);
  expect(informer.store.size).toBe(2_500);
});

test.each(["answered", "error"] as const)("stopping leaves no timer (%s)", async (fate) => {
  const { clock, put, informer, changes, fates } = watching();
  fates.after = fate;
  await clock.advance(1_000);
  informer.stop();
  put(configMap("a"));
  await clock.advance(1);
  expect([changes, clock.pending]).toEqual([[], 0]);
});
