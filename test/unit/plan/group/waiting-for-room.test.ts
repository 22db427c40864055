import { expect, test } from "vitest";
import { clique, setOf } from "../../../support/cluster-sets.ts";
import { World } from "../../../support/plan-world.ts";

/** A base and a scaled replica, whose crashed pods an update has replaced with ones that still start. */
function updatedAfterCrash() {
  const rollingUpdate = { maxUnavailable: 1 };
  const group = { name: "x", cliqueNames: ["a"], replicas: 2, minAvailable: 1, rollingUpdate };
  const cliques = [clique("a", 2, { minAvailable: 2 })];
  const world = World.running(setOf("w", { cliques, podCliqueScalingGroups: [group] }));
  world.turn("crashing", ...world.names("Pod")).settle();
  world.newPods = "starting";
  world.edit("2", "a").settle();
  return world;
}

test("a base replica does not queue behind one that waits for the base gang", () => {
  const world = updatedAfterCrash();
  expect(world.podsAt("2")).toHaveLength(4);

  // The scaled replica keeps one pod, and the other comes back gated.
  world.newPods = "ready";
  for (const pod of ["w-0-x-0-a-0", "w-0-x-0-a-1", "w-0-x-1-a-0"]) world.remove("Pod", pod);
  expect(world.settle(30).podsAt("2")).toHaveLength(4);
});

test("a replica that waits for the base gang leaves no pod pending for its room", () => {
  const world = updatedAfterCrash();

  // One pod of the scaled replica is made before the base goes down, and one after.
  world.newPods = "unschedulable";
  world.remove("Pod", "w-0-x-1-a-1").settle();
  const gatesOf = (pod: string) => world.get("Pod", pod).spec.schedulingGates ?? [];
  expect(gatesOf("w-0-x-1-a-1")).toHaveLength(0);
  for (const pod of ["w-0-x-0-a-0", "w-0-x-0-a-1", "w-0-x-1-a-0"]) world.remove("Pod", pod);
  world.settle();
  expect([gatesOf("w-0-x-1-a-0").length, gatesOf("w-0-x-1-a-1").length]).toEqual([1, 1]);
});
