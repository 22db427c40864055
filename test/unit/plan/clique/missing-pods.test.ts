import { expect, test } from "vitest";
import { clique, setOf } from "../../../support/cluster-sets.ts";
import { fourPods } from "../../../support/plan-fixtures.ts";
import { World } from "../../../support/plan-world.ts";

test.each(["failed", "terminating"] as const)("a %s pod's index is filled again", (state) => {
  expect(fourPods().turn(state, "w-0-a-1").settle(0).wrote("create Pod")).toEqual(["w-0-a-1"]);
});

test("a crashing pod is kept", () => {
  const world = fourPods().turn("crashing", "w-0-a-1").settle();
  expect([...world.wrote("create Pod"), ...world.wrote("delete Pod")]).toEqual([]);
});

test("pods that stop at once are not replaced in a tight loop", () => {
  const world = new World(setOf("w", { cliques: [clique("a")] }));
  world.newPods = "failed";
  world.settle(2);
  expect(world.wrote("create Pod")).toHaveLength(1);
});
