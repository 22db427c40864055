import { expect, test } from "vitest";
import { withEffort } from "../../../src/plan/data/effort.ts";
import { take } from "../../../src/plan/data/rope.ts";
import { SparseArray } from "../../../src/plan/data/sparse-array.ts";
import { workload } from "../../support/cluster-sets.ts";
import { World } from "../../support/plan-world.ts";

test("a fold that runs out of effort resumes, repeats nothing, and sees edits made meanwhile", () => {
  let slots: SparseArray<number> = SparseArray.empty;
  for (let index = 0; index < 1000; index++) slots = slots.with(index, 1);
  let leaves = 0;
  const fold = {
    inputs: [],
    now: 0,
    leaf(sum) {
      leaves++;
      return { sum };
    },
    merge: (parts) => ({ sum: parts.reduce((sum, part) => sum + part.sum, 0) }),
  };
  const attempt = () => withEffort(400, () => slots.fold(fold));
  expect([attempt(), leaves]).toEqual([undefined, 400]);
  slots = slots.with(0, 5);
  expect([attempt(), attempt(), leaves]).toEqual([undefined, { sum: 1004 }, 1001]);
});

test("other errors pass, and lift the limit", () => {
  expect(() => withEffort(1, () => JSON.parse("{"))).toThrow(SyntaxError);
  const fold = { inputs: [], now: 0, leaf: () => ({}), merge: () => ({}) };
  expect(SparseArray.empty.with(0, 1).with(1, 1).fold(fold)).toEqual({});
});

test("during a group's scale-in, an event replans only the replica that it concerns", () => {
  const world = World.running(workload("elastic"));
  world.scale("PodCliqueScalingGroup", "w-0-x", 6).settle();
  world.scale("PodCliqueScalingGroup", "w-0-x", 1);
  const deletion = () =>
    take(world.plan().work, 100).find((action) => action.target?.name === "w-0-x-5-b");
  const before = deletion();
  expect(before.verb).toBe("delete");
  world.turn("crashing", "w-0-x-2-b-0");
  expect(deletion()).toBe(before);
});
