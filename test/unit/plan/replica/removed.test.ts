import { expect, test } from "vitest";
import { clique, setOf } from "../../../support/cluster-sets.ts";
import { enforcedGangs, World } from "../../../support/plan-world.ts";

test("a removed group leaves no gang behind if a pause comes just as it goes", () => {
  const [a, b] = [clique("a", 2), clique("b", 1)];
  const podCliqueScalingGroups = [{ name: "x", cliqueNames: ["b"], replicas: 2 }];
  const set = setOf("w", { cliques: [a, b], podCliqueScalingGroups });
  const world = World.running(set, enforcedGangs);
  world.setSpec({ template: { cliques: [a], podCliqueScalingGroups: null } });
  world.stepUntil(() => !world.get("PodCliqueScalingGroup", "w-0-x"));
  expect(world.names("PodGang")).toContain("w-0-x-0");
  world.setSpec({ updateStrategy: { paused: true } }).settle();
  expect(world.names("PodGang")).toEqual(["w-0"]);
});
