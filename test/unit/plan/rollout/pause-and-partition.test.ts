import { describe, expect, test } from "vitest";
import { clique, setOf, workload } from "../../../support/cluster-sets.ts";
import { World } from "../../../support/plan-world.ts";

const paused = { updateStrategy: { paused: true } };
const holds = [
  { hold: "a pause", spec: paused },
  { hold: "a partition", spec: { updateStrategy: { partition: 1 } } },
];

describe.each(holds)("under $hold", ({ spec }) => {
  test("a half-updated clique replaces a lost pod with the old template", () => {
    const world = World.running(setOf("w", { cliques: [clique("a", 3, { minAvailable: 1 })] }));
    world.newPods = "crashing";
    world.edit("bad", "a").settle().setSpec(spec).settle().remove("Pod", "w-0-a-2").settle();
    expect(world.podsAt("bad")).toEqual(["w-0-a-0"]);
  });

  test.each(["a", "b"])("the unit of %s that an update broke terminates no gang", (role) => {
    const world = World.running(workload("strict", { terminationDelay: "1m" }));
    world.newPods = "crashing";
    world.edit("bad", role).settle().setSpec(spec).settle().forget();
    expect(world.settle(3600).wrote("delete Pod")).toEqual([]);
    expect(world.edit("fixed", role).settle(3600).wrote("delete Pod")).toEqual([]);
  });

  test.each([
    { role: "a", fresh: "w-0-a-0", old: "w-0-a-1" },
    { role: "b", fresh: "w-0-x-0-b-0", old: "w-0-x-1-b-0" },
  ])("a pod of $role that has served is not shielded", ({ role, fresh, old }) => {
    for (const victim of [fresh, old]) {
      const world = World.running(workload("strict", { terminationDelay: "1m" }));
      world.newPods = "starting";
      world.edit("2", role).settle().setSpec(spec).settle();
      world.turn("ready", ...world.names("Pod")).settle();
      world.forget().turn("crashing", victim).settle(65);
      expect(world.wrote("delete Pod")).toHaveLength(10);
    }
  });

  test("a group that has finished its update scales out with the new template", () => {
    const world = World.running(workload("strict")).setSpec({ replicas: 2 }).settle();
    world.edit("2", "b");
    while (!world.get("PodCliqueScalingGroup", "w-0-x").status.updateProgress?.updateEndedAt) {
      if (!world.step()) world.now += 1000;
    }
    world.setSpec(spec).scale("PodCliqueScalingGroup", "w-0-x", 3).settle();
    expect(world.podsAt("2")).toContain("w-0-x-2-b-0");
  });
});
