import { describe, expect, test } from "vitest";
import { clique, setOf, workload } from "../../../support/cluster-sets.ts";
import { enforcedGangs, World } from "../../../support/plan-world.ts";

test("an idle clique leaves its gang and is no breach", () => {
  const world = World.running(workload("strict")).scale("PodClique", "w-0-a", 0).settle();
  const podgroups = world.get("PodGang", "w-0").spec.podgroups.map((it) => it.name);
  expect(podgroups).toEqual(["w-0-x-0-b", "w-0-x-0-c", "w-0-x-1-b", "w-0-x-1-c"]);
  expect(world.condition("PodClique", "w-0-a", "MinAvailableBreached")).toBe(
    "False/SufficientReadyPods",
  );
  expect(world.condition("PodCliqueSet", "w", "Ready")).toBe("True/ReplicasAvailable");
});

describe("gates", () => {
  const gated = (world: World) =>
    world.names("Pod").filter((it) => world.get("Pod", it).spec.schedulingGates);

  test("where nothing enforces gangs, only a scaled gang waits, and only for its base", () => {
    const world = new World(workload("elastic"));
    world.newPods = "pending";
    expect(gated(world.settle())).toEqual([
      "w-0-x-1-b-0",
      "w-0-x-1-c-0",
      "w-0-x-1-c-1",
      "w-0-x-1-c-2",
    ]);
    expect(gated(world.turn("starting", "w-0-a-0", "w-0-x-0-b-0", "w-0-x-0-c-0").settle())).toEqual(
      [],
    );
  });

  test("no gate lifts before the gang lists all of its minimum", () => {
    const world = new World(workload("strict"), enforcedGangs);
    const { writes } = world.settle();
    const firstLift = writes.findIndex((write) => write.startsWith("patch Pod "));
    expect(world.wrote("patch Pod")).toHaveLength(10);
    expect(firstLift).toBeGreaterThan(
      writes.findLastIndex((write) => write.startsWith("create Pod")),
    );
  });

  test("a gang is not released while the update replaces part of it", () => {
    const world = World.running(setOf("w", { cliques: [clique("p"), clique("d")] }), enforcedGangs);
    world.setSpec({ updateStrategy: { type: "Coherent" } }).edit("2", "p", "d");
    world.stepUntil(
      () => world.get("PodGang", "w-0-step1")?.spec.podgroups[0].podReferences.length,
    );
    world.forget().edit("3", "p");
    world.stepUntil(() => world.writes.includes("create Pod w-0-p-0"));
    expect(world.get("Pod", "w-0-d-0").spec.schedulingGates).toHaveLength(1);
    world.settle();
    expect(world.writes.filter((it) => it.endsWith("Pod w-0-p-0"))).toEqual(
      ["delete", "create", "patch"].map((verb) => `${verb} Pod w-0-p-0`),
    );
  });

  test("a running gang that was made anew does not wait for the update that waits for it", () => {
    const podCliqueScalingGroups = [
      { name: "x", cliqueNames: ["a"], replicas: 2, minAvailable: 2 },
    ];
    const template = { cliques: [clique("a")], podCliqueScalingGroups };
    const world = World.running(setOf("w", template), enforcedGangs).edit("2", "a");
    world.stepUntil(() => world.get("PodCliqueScalingGroup", "w-0-x").status.updateProgress);
    world.remove("PodGang", "w-0").scale("PodClique", "w-0-x-1-a", 2).settle(60);
    expect(world.podsAt("2")).toHaveLength(3);
    expect(gated(world)).toEqual([]);
  });

  test("other controllers' gates stay", () => {
    const podSpec = {
      containers: [{ name: "c", image: "i" }],
      schedulingGates: [{ name: "example.com/quota" }],
    };
    const world = World.running(
      setOf("w", { cliques: [clique("a", 1, { podSpec })] }),
      enforcedGangs,
    );
    expect(world.get("Pod", "w-0-a-0").spec.schedulingGates).toEqual([
      { name: "example.com/quota" },
    ]);
  });
});
