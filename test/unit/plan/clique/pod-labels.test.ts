import { expect, test } from "vitest";
import { workload } from "../../../support/cluster-sets.ts";
import { World } from "../../../support/plan-world.ts";

test("scaling a member renumbers those after it, and restarts none", () => {
  const world = World.running(workload("elastic")).scale("PodClique", "w-0-x-0-b", 2).settle();
  const { labels } = world.get("Pod", "w-0-x-0-c-0").metadata;
  expect(labels["grove.io/podcliquescalinggroup-pod-index"]).toBe("2");
  expect(world.wrote("delete Pod")).toEqual([]);
});
