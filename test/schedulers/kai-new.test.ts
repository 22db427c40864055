import { expect } from "vitest";
import { podCliqueSets, podCliques } from "../../src/api/index.ts";
import { events, pods } from "../../src/api/kubernetes/index.ts";
import { conditionOf } from "../support/cluster.ts";
import { kaiWith, testWith } from "./peers.ts";
import { releases } from "./releases.ts";
import { defineScenarios } from "./scenarios.ts";
import {
  boundPods,
  expectGone,
  expectKept,
  loseNode,
  shortGrace,
  wakeWithoutRoom,
} from "./staleness.ts";

const kai = kaiWith(releases.newKai, shortGrace);
const test = testWith(kai);

test("a gang that lacks a node keeps its other pods", async ({ ns }) => {
  const { pool, serving } = await loseNode(ns);
  await expectKept(ns, serving);
  expect(conditionOf(await ns.get(podCliqueSets, ns.name), "StaleGangEviction")).toBeUndefined();
  await pool.open();
  await ns.readyPods(3);
});

test("terminationDelay ends a gang that lacks a node", async ({ ns }) => {
  const { serving } = await loseNode(ns, { terminationDelay: "30s" });
  await expectKept(ns, serving);
  await expectGone(ns, serving);
  expect((await ns.list(events)).map(({ reason }) => reason)).not.toContain("Evict");
});

test("the user's annotation has KAI evict a gang that lacks a node", async ({ ns }) => {
  const annotations = { "kai.scheduler/staleness-grace-period": "2s" };
  await expectGone(ns, (await loseNode(ns, { annotations })).serving);
});

test.for(["clique", "group", "group packed in a rack"] as const)(
  "a %s that wakes without room costs no serving pod, and is placed all at once",
  async (sleeper, { ns }) => {
    const { pool, serving } = await wakeWithoutRoom(ns, sleeper);
    await expectKept(ns, serving);
    expect(await boundPods(ns)).toBe(1);
    await pool.open();
    await ns.readyPods(3);
  },
);

test("a replacement waits with a waking role, until that is scaled back to 0", async ({ ns }) => {
  const { serving } = await wakeWithoutRoom(ns, "clique");
  await ns.delete(pods, serving[0].metadata.name);
  await ns.eventually(async () => (await boundPods(ns)) === 0);
  await ns.readyPods(0, 3);
  await ns.stays(async () => (await boundPods(ns)) === 0, 5);
  await ns.scale(podCliques, `${ns.name}-0-b`, 0);
  await ns.readyPods(1);
});

defineScenarios(test, kai);
