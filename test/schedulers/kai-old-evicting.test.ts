import { expect } from "vitest";
import { podCliqueSets } from "../../src/api/index.ts";
import { conditionOf } from "../support/cluster.ts";
import { kaiWith, testWith } from "./peers.ts";
import { releases } from "./releases.ts";
import { expectGone, expectKept, loseNode, shortGrace, wakeWithoutRoom } from "./staleness.ts";

const test = testWith(kaiWith(releases.oldKai, shortGrace));

test("a gang that lacks a node is evicted, and the set says what to set", async ({ ns }) => {
  const { serving } = await loseNode(ns);
  await expectGone(ns, serving);
  expect(conditionOf(await ns.get(podCliqueSets, ns.name), "StaleGangEviction")).toMatchObject({
    status: "True",
    message: expect.stringContaining("--default-staleness-grace-period=-1s"),
  });
});

test.for(["clique", "group"] as const)(
  "a %s that wakes without room costs no serving pod",
  async (sleeper, { ns }) => {
    const { pool, serving } = await wakeWithoutRoom(ns, sleeper);
    await expectKept(ns, serving);
    await pool.open();
    await ns.readyPods(3);
  },
);

test("a group that must be packed still wakes all at once, at the gang's risk", async ({ ns }) => {
  const { serving } = await wakeWithoutRoom(ns, "group packed in a rack");
  await expectGone(ns, serving);
});
