import { expect, test } from "vitest";
import { clique, setOf, workload } from "../../../support/cluster-sets.ts";
import { fourPods } from "../../../support/plan-fixtures.ts";
import { World } from "../../../support/plan-world.ts";

const resize = (world: World, replicas: number) =>
  world.setSpec({ template: { cliques: [clique("a", replicas, { minAvailable: 1 })] } }).settle();

test("a template's replicas resizes only the children that nobody has scaled", () => {
  const world = fourPods().setSpec({ replicas: 2 }).settle().scale("PodClique", "w-1-a", 2);
  resize(world, 5);
  const sizes = ["w-0-a", "w-1-a"].map((name) => world.get("PodClique", name).spec.replicas);
  expect(sizes).toEqual([5, 2]);
});

test("a template's replicas, lowered and at once raised again, cost no pod", () => {
  const sized = (replicas: number) => ({
    cliques: [clique("a", replicas, { minAvailable: 1 }), clique("b")],
    podCliqueScalingGroups: [{ name: "x", cliqueNames: ["b"], replicas, minAvailable: 1 }],
  });
  const world = World.running(setOf("w", sized(2))).setSpec({ template: sized(1) });
  world.step();
  expect(world.get("PodClique", "w-0-a").spec.replicas).toBe(1);
  world.setSpec({ template: sized(3) }).settle();
  expect(world.writes.filter((write) => write.startsWith("delete"))).toEqual([]);
  expect(world.names("Pod")).toHaveLength(6);
});

test("an edited clique is restored, and others' labels stay", () => {
  const world = World.running(workload("strict"));
  const before = world.get("PodClique", "w-0-x-0-b");
  const labels = { "grove.io/pod-template-hash": "junk", "example.com/team": "x" };
  const podSpec = { containers: [{ name: "main", image: "other" }] };
  const after = world
    .patch("PodClique", "w-0-x-0-b", { metadata: { labels }, spec: { podSpec } })
    .settle()
    .get("PodClique", "w-0-x-0-b");
  expect(after.spec).toEqual(before.spec);
  expect(after.metadata.labels).toEqual({ ...before.metadata.labels, "example.com/team": "x" });
  expect(world.wrote("delete Pod")).toEqual([]);
});
