import { expect } from "vitest";
import { podCliqueSets } from "../../src/api/index.ts";
import { schedulingShards } from "../../src/operator/engine/kai-installation.ts";
import { conditionOf } from "../support/cluster.ts";
import { kaiWith, type Peer, testWith } from "./peers.ts";
import { releases } from "./releases.ts";
import { boundPods, expectKept, loseNode, wakeWithoutRoom } from "./staleness.ts";

const kai = kaiWith(releases.oldKai, "--default-staleness-grace-period=-1s");

/** KAI's own operator would turn the shard's argument into that flag. */
const configured: Peer = {
  ...kai,
  async furnish(cluster) {
    await kai.furnish(cluster);
    const spec = { args: { "default-staleness-grace-period": "-1s" } };
    await cluster.api.create(schedulingShards, { metadata: { name: "default" }, spec });
  },
};

const test = testWith(configured);

test("with the manual's setting, a gang outlasts KAI's default of 60 s", async ({ ns }) => {
  const { pool, serving } = await loseNode(ns);
  await expectKept(ns, serving, 70);
  expect(conditionOf(await ns.get(podCliqueSets, ns.name), "StaleGangEviction")).toBeUndefined();
  await pool.open();
  await ns.readyPods(3);
});

test("a role wakes all at once", async ({ ns }) => {
  const { serving } = await wakeWithoutRoom(ns, "clique");
  await expectKept(ns, serving);
  expect(await boundPods(ns)).toBe(1);
});
