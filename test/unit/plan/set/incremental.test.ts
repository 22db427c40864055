import fc from "fast-check";
import { expect, test } from "vitest";
import { type Action, describeAction } from "../../../../src/plan/actions/actions.ts";
import { PlanCache } from "../../../../src/plan/data/cache.ts";
import { take, unroll } from "../../../../src/plan/data/rope.ts";
import { workload } from "../../../support/cluster-sets.ts";
import { World } from "../../../support/plan-world.ts";

test("during a group's scale-in, an event replans only the replica that it concerns", () => {
  const world = World.running(workload("elastic"));
  world.scale("PodCliqueScalingGroup", "w-0-x", 6).settle();
  world.scale("PodCliqueScalingGroup", "w-0-x", 1).step();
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

test("a plan that reuses earlier work equals one made from nothing", () => {
  const pick = (names, choice) => names[choice % names.length];
  const onPod = (change) => (world, n) => {
    const name = pick(world.names("Pod"), n);
    if (name) change(world, name);
  };
  const scaling = (kind) => (world, n) => {
    const name = pick(world.names(kind), n);
    if (name) world.scale(kind, name, n % 4);
  };
  const moves = [
    (world, n) => world.edit(String(n % 3), pick(["a", "b", "c"], n)),
    (world, n) => world.setSpec({ replicas: n % 3 }),
    (world, n) =>
      world.setSpec({
        updateStrategy: { type: pick(["OnDelete", "Coherent", "RollingRecreate"], n) },
      }),
    (world, n) => world.settle(n),
    (world) => world.step(),
    (world) => world.step(),
    scaling("PodClique"),
    scaling("PodCliqueScalingGroup"),
    onPod((world, name) => world.remove("Pod", name)),
    onPod((world, name) => world.turn("crashing", name)),
    onPod((world, name) => world.turn("pending", name)),
  ];
  const summary = ({ work, reports }) =>
    [...unroll<Action>([work, reports])].map(describeAction).sort();
  const options = {
    terminationDelay: "10s",
    cliqueStartupType: "CliqueStartupTypeInOrder",
  } as const;
  fc.assert(
    fc.property(
      fc.array(fc.tuple(fc.constantFrom(...moves), fc.nat(20)), { maxLength: 25, size: "max" }),
      (history) => {
        const world = World.running(workload("mixed", options));
        for (const [move, n] of history) {
          move(world, n);
          expect(summary(world.plan())).toEqual(summary(world.coldPlan()));
        }
      },
    ),
  );
});
