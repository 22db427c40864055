import { expect, test } from "vitest";
import { clique, setOf } from "../../../support/cluster-sets.ts";
import { slow } from "../../../support/plan-fixtures.ts";
import { World } from "../../../support/plan-world.ts";

test("a group's record of an edit waits for the pods of replicas that were scaled away", () => {
  const podCliqueScalingGroups = [{ name: "x", cliqueNames: ["a"], replicas: 1 }];
  const world = slow({ cliques: [clique("a", 1)], podCliqueScalingGroups });
  const group = () => world.get("PodCliqueScalingGroup", "w-0-x").status;
  world.hold("PodClique", "w-0-x-0-a");
  world.scale("PodCliqueScalingGroup", "w-0-x", 0).edit("2", "a").settle();
  expect([world.names("Pod").length, group().updateProgress]).toEqual([1, undefined]);
  world.remove("PodClique", "w-0-x-0-a").settle();
  expect([world.names("Pod"), group().updateProgress.updateEndedAt]).toEqual([
    [],
    expect.any(String),
  ]);
});

test("a group's record of an edit does not wait for pods that the edit leaves as they are", () => {
  const podCliqueScalingGroups = [{ name: "x", cliqueNames: ["b"], replicas: 2 }];
  const cliques = [clique("a", 1), clique("b", 1)];
  const world = World.running(setOf("w", { cliques, podCliqueScalingGroups }));
  world.hold("PodClique", "w-0-x-1-b").scale("PodCliqueScalingGroup", "w-0-x", 1).settle();
  const { status } = world.edit("2", "a").settle().get("PodCliqueScalingGroup", "w-0-x");
  expect(status.currentPodCliqueSetGenerationHash).toBe(
    world.get("PodCliqueSet").status.currentGenerationHash,
  );
});
