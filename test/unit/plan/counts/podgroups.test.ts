import { expect, test } from "vitest";
import { Label } from "../../../../src/api/labels.ts";
import { clique, setOf } from "../../../support/cluster-sets.ts";
import { World } from "../../../support/plan-world.ts";

test("a lost member rejoins the gang of its group replica, which holds them together", () => {
  const podCliqueScalingGroups = [{ name: "x", cliqueNames: ["p", "d"], replicas: 2 }];
  const cliques = [clique("p"), clique("d", 2)];
  const world = World.running(setOf("w", { cliques, podCliqueScalingGroups }));
  world
    .setSpec({ updateStrategy: { type: "Coherent" } })
    .settle()
    .edit("2", "p")
    .settle(10);
  expect(world.condition("PodCliqueSet", "w", "Ready")).toBe("True/ReplicasAvailable");
  world.remove("Pod", "w-0-x-1-p-0").remove("Pod", "w-0-x-1-d-1").settle();
  const members = world.names("Pod").filter((name) => name.startsWith("w-0-x-1"));
  const gangs = members.map((name) => world.get("Pod", name).metadata.labels[Label.gang]);
  expect(gangs).toEqual(Array(3).fill("w-0-step2"));
  const { podgroups } = world.get("PodGang", "w-0-step2").spec;
  expect(podgroups.map((it) => it.minReplicas)).toEqual([1, 2]);
});
