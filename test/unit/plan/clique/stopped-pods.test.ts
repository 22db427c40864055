import { expect, test } from "vitest";
import { clique, setOf } from "../../../support/cluster-sets.ts";
import { World } from "../../../support/plan-world.ts";

const running = () => World.running(setOf("w", { cliques: [clique("a", 2)] }));

test("a failed pod is replaced at once, and kept for an hour", () => {
  const world = running().settle(7200).turn("failed", "w-0-a-1");
  world.step();
  expect(world.wrote("create Pod")).toEqual(["w-0-a-1"]);
  expect(world.settle(3590).stoppedPods()).toHaveLength(1);
  expect(world.settle(15).stoppedPods()).toEqual([]);
});

test("only the last failed pod of an index is kept", () => {
  const world = running().turn("failed", "w-0-a-0", "w-0-a-1").settle();
  const [first, second] = ["w-0-a-0", "w-0-a-1"].map((it) => world.get("Pod", it).metadata.name);
  const kept = world.turn("failed", "w-0-a-1").settle().stoppedPods();
  expect(kept).toHaveLength(2);
  expect([kept.includes(first), kept.includes(second)]).toEqual([false, true]);
});

test("a failed pod goes at once if it takes its replacement's place in a quota", () => {
  const world = running().turn("failed", "w-0-a-1").settle();
  const description = "exceeded quota: q, requested: count/pods=1, used: count/pods=3";
  world.note("PodClique", "w-0-a", { failure: { code: "", description, observedAt: "" } });
  expect(world.settle().stoppedPods()).toEqual([]);
});
