import { describe, expect, test } from "vitest";
import { clique, setOf } from "../../../support/cluster-sets.ts";
import { World } from "../../../support/plan-world.ts";

const template = (workers: number, revision?: string) => ({
  cliques: [
    clique("l"),
    clique("k", workers, { minAvailable: workers, annotations: revision && { revision } }),
  ],
  podCliqueScalingGroups: [{ name: "x", cliqueNames: ["l", "k"], replicas: 3 }],
});
const running = (spec = {}, options = {}) => {
  const set = setOf("w", { ...template(3), ...options });
  return World.running({ ...set, spec: { ...set.spec, ...spec } });
};
const podsOf = (world: World, index: number) =>
  world.names("Pod").filter((name) => name.startsWith(`w-0-x-${index}-`));
const sizes = (world: World, count = 3) =>
  Array.from({ length: count }, (_, index) => podsOf(world, index).length);
const declaredPods = (world: World, pod: string) =>
  world
    .get("Pod", pod)
    .spec.containers[0].env.find(({ name }) => name === "GROVE_PCSG_TEMPLATE_NUM_PODS").value;
/** It has as many Ready pods as each of them was told that it would. */
const isWhole = (world: World, index: number) => {
  const pods = podsOf(world, index);
  const fits = (pod) =>
    world.get("Pod", pod).status?.conditions[0]?.status === "True" &&
    declaredPods(world, pod) === String(pods.length);
  return pods.length > 0 && pods.every(fits);
};

describe.each(["RollingRecreate", "Coherent"])("under %s", (type) => {
  test.each([
    { workers: 1, revision: "2" },
    { workers: 1, revision: undefined },
    { workers: 5, revision: undefined },
  ])("$workers workers of revision $revision come one replica at a time", (edit) => {
    const world = running({ updateStrategy: { type } });
    const whole = new Set();
    world.setSpec({ template: template(edit.workers, edit.revision) });
    world.settle(10, () => whole.add([0, 1, 2].filter((it) => isWhole(world, it)).length));
    expect([...whole].sort()).toEqual([2, 3]);
    expect(sizes(world)).toEqual(Array(3).fill(edit.workers + 1));
    expect(world.get("PodClique", "w-0-x-2-k").spec.minAvailable).toBe(edit.workers);
    expect(world.condition("PodCliqueSet", "w", "Ready")).toBe("True/ReplicasAvailable");
  });
});

test.for([{ paused: true }, { partition: 1 }])("%o holds a new size back", (updateStrategy) => {
  const world = running({ updateStrategy }).setSpec({ template: template(1) });
  expect(world.settle().wrote("delete Pod")).toEqual([]);
  world.remove("Pod", "w-0-x-1-k-2").remove("PodClique", "w-0-x-2-k");
  world.scale("PodCliqueScalingGroup", "w-0-x", 4).settle();
  expect(sizes(world, 4)).toEqual([4, 4, 4, 4]);
  expect([0, 1, 2, 3].every((it) => isWhole(world, it))).toBe(true);
});

test("a size is a revision of its own, and going back restarts only what has moved on", () => {
  const world = running();
  world.newPods = "starting";
  world.setSpec({ template: template(1) }).settle();
  expect([sizes(world), world.names("ControllerRevision").length]).toEqual([[2, 4, 4], 2]);
  world.newPods = "ready";
  world.forget().setSpec({ template: template(3) });
  expect(world.settle().wrote("delete Pod")).toEqual(["w-0-x-0-l-0", "w-0-x-0-k-0"]);
  expect([sizes(world), world.names("ControllerRevision").length]).toEqual([[4, 4, 4], 2]);
});

test("a replica of the old size is not judged by the new minimum", () => {
  const world = running({}, { terminationDelay: "1m" });
  world.newPods = "starting";
  world.setSpec({ template: template(5) }).settle();
  expect(world.forget().settle(600).wrote("delete Pod")).toEqual([]);
  expect(world.get("PodCliqueScalingGroup", "w-0-x").status.availableReplicas).toBe(2);
});

test("a pod waits for the minimum of its own replica's size", () => {
  const ordered = (workers) => {
    const { cliques, podCliqueScalingGroups } = template(workers);
    return { cliques: cliques.toReversed(), podCliqueScalingGroups };
  };
  const world = running({}, { ...ordered(3), cliqueStartupType: "CliqueStartupTypeInOrder" });
  world.newPods = "starting";
  world.setSpec({ template: ordered(5) }).settle();
  world.remove("Pod", "w-0-x-1-l-0").settle();
  const waits = [0, 1].map((it) => world.get("Pod", `w-0-x-${it}-l-0`).spec.initContainers[0].args);
  expect(waits.flat()).toEqual(["--podcliques=w-0-x-0-k:5", "--podcliques=w-0-x-1-k:3"]);
});

test("under OnDelete, a replica takes its new size when one of its pods is deleted", () => {
  const world = running({ updateStrategy: { type: "OnDelete" } });
  expect(
    world
      .setSpec({ template: template(1) })
      .settle()
      .wrote("delete Pod"),
  ).toEqual([]);
  expect(sizes(world.remove("Pod", "w-0-x-1-k-0").settle())).toEqual([4, 2, 4]);
  expect(isWhole(world, 1)).toBe(true);
});

test("scaling one member is immediate, and outlasts an update", () => {
  const world = running().scale("PodClique", "w-0-x-1-k", 5).settle();
  expect([sizes(world), world.wrote("delete Pod")]).toEqual([[4, 6, 4], []]);
  expect(sizes(world.setSpec({ template: template(3, "2") }).settle())).toEqual([4, 6, 4]);
});

test("a resize and its undoing may leave another minimum, though the first was never seen", () => {
  const world = running();
  const cliques = [clique("l"), clique("k", 3, { minAvailable: 2 })];
  world
    .setSpec({ template: template(1) })
    .setSpec({ template: { cliques } })
    .settle();
  expect(world.condition("PodCliqueSet", "w", "Ready")).toBe("True/ReplicasAvailable");
  expect(world.get("PodClique", "w-0-x-2-k").spec.minAvailable).toBe(2);
  expect(world.wrote("delete Pod")).toEqual([]);
});
