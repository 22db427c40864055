import { expect, test } from "vitest";
import { clique, setOf, workload } from "../../../support/cluster-sets.ts";
import { progress } from "../../../support/plan-fixtures.ts";
import { World } from "../../../support/plan-world.ts";

test("no pod is made for a group replica that the template has just dropped", () => {
  const sized = (replicas: number) => ({
    cliques: [clique("b")],
    podCliqueScalingGroups: [{ name: "x", cliqueNames: ["b"], replicas }],
  });
  const world = World.running(setOf("w", sized(2))).remove("Pod", "w-0-x-1-b-0");
  expect(
    world
      .setSpec({ template: sized(1) })
      .settle()
      .wrote("create Pod"),
  ).toEqual([]);
});

test("an update restarts no replica for a member that is idle", () => {
  const world = World.running(workload("strict")).scale("PodClique", "w-0-x-0-b", 0).settle();
  const gone = world.forget().edit("2", "b").settle().wrote("delete Pod");
  expect(gone.filter((name) => name.startsWith("w-0-x-0"))).toEqual([]);
  expect(progress(world).updateEndedAt).toBeDefined();
});
