import { expect, test } from "vitest";
import { unroll } from "../../../../src/plan/data/rope.ts";
import { workload } from "../../../support/cluster-sets.ts";
import { restarts } from "../../../support/plan-fixtures.ts";
import { World } from "../../../support/plan-world.ts";

const running = (shape) => World.running(workload(shape, { terminationDelay: "1m" }));

test.each([
  {
    rule: "a standalone clique's breach takes the set replica",
    shape: "strict",
    pods: ["w-0-a-0"],
    lost: 10,
  },
  { rule: "a loss above the minimum is tolerated", shape: "elastic", pods: ["w-0-a-0"], lost: 0 },
  {
    rule: "a group replica goes alone while its group has its minimum",
    shape: "mixed",
    pods: ["w-0-x-0-c-0"],
    lost: 4,
  },
  {
    rule: "a group's breach takes the set replica",
    shape: "mixed",
    pods: ["w-0-x-0-c-0", "w-0-x-1-c-0"],
    lost: 10,
  },
])("$rule", ({ shape, pods, lost }) => {
  const world = running(shape).turn("crashing", ...pods);
  expect(restarts(world, 59)).toBe(0);
  expect(restarts(world, 5)).toBe(lost);
});

test.each([
  { shape: "strict", pod: "w-0-a-0" },
  { shape: "strict", pod: "w-0-x-0-c-0" },
  { shape: "mixed", pod: "w-0-x-0-c-0" },
])("$pod of $shape is adopted before an overdue breach is acted on", ({ shape, pod }) => {
  const world = running(shape).turn("crashing", pod).settle();
  world.now += 120_000;
  world.turn("ready", pod).patch("Pod", pod, { metadata: { ownerReferences: null } });
  expect(restarts(world, 5)).toBe(0);
});

test("a member clique that a finalizer holds neither starts nor stops its group's termination", () => {
  const world = running("strict");
  expect(restarts(world.hold("PodClique", "w-0-x-1-b"), 3600)).toBe(0);
  expect(restarts(world.turn("crashing", "w-0-x-0-c-0"), 59)).toBe(0);
  expect(restarts(world, 5)).toBeGreaterThan(0);
});

test("a member clique that a finalizer holds does not excuse its group replica's other cliques", () => {
  const world = running("strict").hold("PodClique", "w-0-x-1-b");
  expect(restarts(world.turn("crashing", "w-0-x-1-c-0"), 59)).toBe(0);
  expect(restarts(world, 5)).toBeGreaterThan(0);
});

test("a breach whose status could not be written yet is not acted on", () => {
  const world = running("strict").turn("crashing", "w-0-a-0");
  world.plan();
  world.now += 120_000;
  expect([...unroll(world.plan().work)].filter((action) => action.recycles)).toEqual([]);
  expect(restarts(world, 5)).toBe(10);
});

test("a slow start is no breach", () => {
  expect(restarts(running("strict").turn("starting", "w-0-a-0", "w-0-x-0-c-0"), 3600)).toBe(0);
});

test("a gang that was never scheduled, or is not after a termination, is left to wait", () => {
  const unborn = new World(workload("strict", { terminationDelay: "1m" }));
  unborn.newPods = "pending";
  expect(restarts(unborn, 3600)).toBe(0);

  const starved = running("strict").turn("crashing", "w-0-a-0");
  starved.newPods = "pending";
  expect(restarts(starved, 3600)).toBe(10);
});

test("a gang that keeps failing waits twice as long each time", () => {
  const world = running("strict").turn("crashing", "w-0-a-0");
  world.newPods = "crashing";
  expect([65, 115, 10, 230, 15].map((seconds) => restarts(world, seconds))).toEqual([
    10, 0, 10, 0, 10,
  ]);
});

test("scale survives a termination", () => {
  const world = running("strict")
    .scale("PodClique", "w-0-a", 3)
    .scale("PodClique", "w-0-x-1-c", 4)
    .settle();
  expect(restarts(world.turn("crashing", "w-0-a-0", "w-0-a-1"), 65)).toBe(12);
  expect(world.names("Pod")).toHaveLength(12);
});

test("an update shields the unit being replaced, and no other", () => {
  const world = running("strict");
  world.newPods = "crashing";
  expect(restarts(world.edit("2", "b").settle(), 3600)).toBe(0);
  expect(restarts(world.turn("crashing", "w-0-a-0"), 65)).toBe(10);
});

test("a surge replica that never comes up is the update's failure, not a gang's", () => {
  const rollingUpdate = { maxSurge: 1, maxUnavailable: 0 };
  const podCliqueScalingGroups = [{ name: "x", cliqueNames: ["b", "c"], rollingUpdate }];
  const world = World.running(
    workload("strict", { terminationDelay: "1m", podCliqueScalingGroups }),
  );
  world.newPods = "crashing";
  expect(restarts(world.edit("2", "b").settle(), 3600)).toBe(0);
  expect(world.podsAt("2")).toEqual(["w-0-x-1-b-0"]);
});

test.each([
  { shape: "strict", pod: "w-0-a-0", lost: 10 },
  { shape: "strict", pod: "w-0-x-1-c-0", lost: 10 },
  { shape: "mixed", pod: "w-0-x-1-c-0", lost: 4 },
])(
  "a gang that loses $pod of $shape before its first status is restarted",
  ({ shape, pod, lost }) => {
    const world = new World(workload(shape, { terminationDelay: "1m" }));
    world.newPods = "starting";
    while (world.step());
    expect(world.get("PodClique", pod.slice(0, -2)).status).toBeUndefined();
    world.newPods = "pending";
    expect(restarts(world.remove("Pod", pod, true), 65)).toBe(lost);
  },
);
