import { expect, test } from "vitest";
import { describeAction } from "../../../../src/plan/actions/actions.ts";
import { PlanCache } from "../../../../src/plan/data/cache.ts";
import { take } from "../../../../src/plan/data/rope.ts";
import { workload } from "../../../support/cluster-sets.ts";
import { World } from "../../../support/plan-world.ts";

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

test.each([1, 2, 7])("a plan made %i elements at a time is the one made at one go", (budget) => {
  const world = World.running(workload("elastic"));
  world.scale("PodCliqueScalingGroup", "w-0-x", 6).settle();
  world.remove("Pod", "w-0-x-5-b-0").scale("PodCliqueScalingGroup", "w-0-x", 7);
  const cache = new PlanCache();
  const attempts = Array.from({ length: 100 }, () => world.planWithin(budget, cache));
  const writes = (plan) => take([plan.work, plan.reports], 1000).map(describeAction);
  expect(attempts[0]).toBeUndefined();
  expect(writes(attempts.find(Boolean))).toEqual(writes(world.coldPlan()));
  expect(writes(world.coldPlan())).toContain("create Pod w-0-x-5-b-0");
});
