import { expect } from "vitest";
import { pods } from "../../../src/api/kubernetes/index.ts";
import { Label } from "../../../src/api/labels.ts";
import { cliIn, fileOf } from "../../support/cli.ts";
import { clusterTest } from "../../support/cluster.ts";
import { clique, setOf } from "../../support/cluster-sets.ts";

/** No edit touches `router`. */
function chat(version: string, partition?: number) {
  const labels = { version };
  return setOf("w", {
    cliques: [
      clique("router", 2, { minAvailable: 1 }),
      clique("prefill", 2, { minAvailable: 1, labels, rollingUpdate: { partition } }),
      clique("decode", 1, { labels }),
    ],
    podCliqueScalingGroups: [
      { name: "x", cliqueNames: ["decode"], replicas: 2, rollingUpdate: { partition } },
    ],
  });
}

clusterTest(
  "one label selects a canary across roles, and then all pods",
  async ({ cluster, ns }) => {
    const coppice = cliIn(cluster, ns);
    await ns.apply(chat("1"));
    await ns.ready("w");
    const routers = await ns.pods(`${Label.clique}=w-0-router`);

    const plan = await coppice.json("plan", "-f", fileOf(chat("2", 1)));
    expect(plan.items).toMatchObject([{ restarted: { pods: 2 }, heldBack: 2 }]);
    await ns.apply(chat("2", 1));
    const held = "rollingUpdate.partition keeps 1 of 2 pods of prefill and 1 of 2 replicas of x";
    expect(await coppice("rollout", "status", "w")).toMatchObject({
      code: 0,
      stdout: expect.stringContaining(held),
    });

    const [old, fresh] = (await coppice.json("rollout", "history", "w")).items.map(
      (it) => it.routingRevision,
    );
    const selected = async () =>
      (await ns.pods(`${Label.routingRevision}=${fresh}`)).map(({ spec }) => spec.hostname).sort();
    await ns.eventually(async () =>
      expect(await selected()).toEqual(["w-0-prefill-1", "w-0-router-1", "w-0-x-1-decode-0"]),
    );
    expect((await coppice("status", "w")).stdout).toContain(`${Label.routingRevision}=${old}`);

    const oldPods = () => ns.pods(`${Label.routingRevision}=${old},version=1`);
    const lost = await oldPods();
    for (const { metadata } of lost) await ns.delete(pods, metadata.name);
    await ns.eventually(async () => {
      const names = (await oldPods()).map(({ metadata }) => metadata.name);
      expect(names.filter((it) => lost.every(({ metadata }) => metadata.name !== it))).toHaveLength(
        2,
      );
    });
    await ns.readyPods(6);

    const [, patch] = await ns.eventually(async () => {
      const advice = /kubectl patch pcs w --type json -p '(.*)'/;
      return advice.exec((await coppice("why", "w")).stdout) ?? false;
    });
    await ns.kubectl(["patch", "pcs", "w", "--type", "json", "-p", patch]);
    expect((await coppice("rollout", "status", "w")).stdout).toMatch(/w is rolled out$/m);
    expect(await selected()).toHaveLength(6);
    expect(await ns.pods(`${Label.clique}=w-0-router`)).toMatchObject(
      routers.map(({ metadata: { uid } }) => ({ metadata: { uid } })),
    );
  },
);
