import { expect, test } from "vitest";
import { workload } from "../../../support/cluster-sets.ts";
import { World } from "../../../support/plan-world.ts";

test("a set scaled to zero keeps only its revision", () => {
  const world = World.running(workload("elastic")).setSpec({ replicas: 0 }).settle();
  const kinds = ["Pod", "PodClique", "PodCliqueScalingGroup", "PodGang", "Service"];
  expect(kinds.flatMap((kind) => world.names(kind))).toEqual([]);
  expect(world.names("ControllerRevision")).toHaveLength(1);
});
