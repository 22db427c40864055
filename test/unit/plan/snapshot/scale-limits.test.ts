import { describe, expect, test } from "vitest";
import { withDefaults } from "../../../../src/api/defaults.ts";
import { footprintOfSet, footprintsOf } from "../../../../src/api/footprint.ts";
import { clique, setOf, withClaims, workload } from "../../../support/cluster-sets.ts";
import { World } from "../../../support/plan-world.ts";

const errorOf = (world: World): string | undefined =>
  world.get("PodCliqueSet").status.lastErrors?.[0]?.description;

test("the footprint counts exactly the objects that the planner makes", () => {
  const { resourceClaimTemplates } = withClaims(1).spec.template;
  const resourceSharing = [
    { name: "s", scope: "PerReplica" },
    { name: "t", scope: "AllReplicas" },
  ] as const;
  const scaling = { maxReplicas: 9 };
  const group = { name: "x", cliqueNames: ["b", "c"], replicas: 5, minAvailable: 2 };
  const template = {
    cliques: [
      clique("a", 2, { resourceSharing, autoScalingConfig: scaling }),
      clique("b", 3, { resourceSharing }),
      clique("c"),
    ],
    podCliqueScalingGroups: [{ ...group, resourceSharing, scaleConfig: scaling }],
    disruptionBudget: { maxUnavailable: 1 },
    resourceClaimTemplates,
    resourceSharing,
  };
  const set = setOf("w", template, 2);
  const world = new World(set).settle();
  const made = world.wrote("create").filter((it) => !it.startsWith("ControllerRevision"));
  expect(footprintOfSet(footprintsOf(withDefaults(set)), 2)).toMatchObject({
    pods: world.names("Pod").length,
    objects: made.length,
  });
});

test("scales that each fit are counted together, and the smaller go ahead", () => {
  const cliques = ["a", "b", "c"].map((name) => clique(name));
  const world = World.running(setOf("w", { cliques }));
  world.refuses = ({ metadata }) => metadata.generateName?.startsWith("w-0-a") === true;
  world.scale("PodClique", "w-0-a", 99_999).scale("PodClique", "w-0-b", 100_000);
  world.scale("PodClique", "w-0-c", 3).settle();
  expect(errorOf(world)).toMatch(/w-0-b: .* limit of 200000 pods, so it stays at 1/);
  expect(world.wrote("create Pod")).toEqual(["w-0-c-1", "w-0-c-2"]);

  world.scale("PodClique", "w-0-a", 1).plan();
  world.step();
  expect(world.names("Pod")).toContain("w-0-b-1");
});

describe("a clique scaled past the limit", () => {
  test("keeps its last size, though it loses every pod", () => {
    const world = World.running(withClaims(1)).scale("PodClique", "w-0-a", 3).settle();
    world.scale("PodClique", "w-0-a", 100_000);
    for (const pod of world.names("Pod")) world.remove("Pod", pod);
    expect(world.settle().names("Pod")).toHaveLength(3);
  });

  test("keeps pods that it has yet to report", () => {
    const world = World.running(withClaims(1)).scale("PodClique", "w-0-a", 3);
    while (world.step((action) => action.verb === "create"));
    expect(world.scale("PodClique", "w-0-a", 100_000).settle().names("Pod")).toHaveLength(3);
  });
});

describe("a group scaled past the limit", () => {
  test("keeps its size, and says so", () => {
    const world = World.running(workload("elastic"));
    world.scale("PodCliqueScalingGroup", "w-0-x", 100_000).settle();
    expect(world.names("Pod")).toHaveLength(10);
    expect(world.get("PodCliqueScalingGroup", "w-0-x").status.lastErrors[0].description).toMatch(
      /spec.replicas/,
    );
  });

  test("does not take back a replica that is still terminating", () => {
    const podCliqueScalingGroups = [{ name: "x", cliqueNames: ["b"], replicas: 3 }];
    const world = World.running(setOf("w", { cliques: [clique("b", 1)], podCliqueScalingGroups }));
    world.hold("PodClique", "w-0-x-2-b").scale("PodCliqueScalingGroup", "w-0-x", 2).settle();
    world.scale("PodCliqueScalingGroup", "w-0-x", 1_000_000).settle();
    expect(world.get("PodCliqueScalingGroup", "w-0-x").status.replicas).toBe(2);
  });

  test("keeps the replicas that it has yet to report", () => {
    const group = { name: "x", cliqueNames: ["b"], replicas: 1, minAvailable: 1 };
    const world = new World(
      setOf("w", { cliques: [clique("b", 3)], podCliqueScalingGroups: [group] }),
    );
    world.newPods = "starting";
    while (world.step());
    world.scale("PodCliqueScalingGroup", "w-0-x", 3);
    while (world.step());
    expect(world.get("PodCliqueScalingGroup", "w-0-x").status).toBeUndefined();
    world.scale("PodCliqueScalingGroup", "w-0-x", 100_000).settle();
    expect(world.names("Pod")).toHaveLength(9);
  });
});

test.for([
  ["PodCliqueSet", "w"],
  ["PodCliqueScalingGroup", "w-0-x"],
] as const)("a %s past the limit is still updated, and keeps what it asks for", ([kind, name]) => {
  const world = World.running(workload("elastic")).scale(kind, name, 100_000).settle();
  expect(world.edit("2", "a", "b", "c").settle(60).podsAt("2")).toHaveLength(10);
  expect(world.get(kind, name).spec.replicas).toBe(100_000);
});

test("an edit that takes a scaled set past the limit is not acted on", () => {
  const template = (pods: number) => ({
    cliques: [clique("b", pods)],
    podCliqueScalingGroups: [{ name: "x", cliqueNames: ["b"] }],
  });
  const world = World.running(setOf("w", template(1)));
  world.scale("PodCliqueScalingGroup", "w-0-x", 3).settle().forget();
  world.setSpec({ template: template(100_000) }).settle();
  expect(world.message("PodCliqueSet", "w", "Ready")).toMatch(/limit of 200000 pods/);
  expect(world.writes.filter((it) => !it.startsWith("report"))).toEqual([]);
  world.setSpec({ template: template(1) }).settle();
  expect(world.condition("PodCliqueSet", "w", "Ready")).toBe("True/ReplicasAvailable");
});
