import { describe, expect, test } from "vitest";
import { Label } from "../../../../src/api/labels.ts";
import { clique, setOf } from "../../../support/cluster-sets.ts";
import { enforcedGangs, World } from "../../../support/plan-world.ts";

const group = "PodCliqueScalingGroup";
const pod = (index: number) => `w-0-x-${index}-a-0`;

const templateOf = (replicas: number, minAvailable: number) => ({
  terminationDelay: "1m",
  cliqueStartupType: "CliqueStartupTypeExplicit",
  cliques: [clique("a"), clique("fe", 1, { startsAfter: ["a"] })],
  podCliqueScalingGroups: [{ name: "x", cliqueNames: ["a"], replicas, minAvailable }],
});

const running = (replicas: number, minAvailable: number, settings: object = enforcedGangs) => {
  const set = setOf("w", templateOf(replicas, minAvailable));
  const metadata = { ...set.metadata, labels: { "kai.scheduler/queue": "q" } };
  return World.running({ ...set, metadata }, settings);
};

const resize = (world: World, replicas: number, minAvailable: number) =>
  world.setSpec({ template: templateOf(replicas, minAvailable) }).settle();

/** By gang, the group replicas that it lists. Their pods and cliques must say the same. */
function gangs(world: World): Record<string, number[]> {
  const replicasIn = (gang: string) =>
    world.get("PodGang", gang).spec.podgroups.flatMap(({ name }) => {
      for (const { metadata } of [world.get("PodClique", name), world.get("Pod", `${name}-0`)]) {
        expect(metadata.labels[Label.gang]).toBe(gang);
        expect(metadata.labels[Label.baseGang]).toBe(gang === "w-0" ? undefined : "w-0");
      }
      return name === "w-0-fe" ? [] : Number(name.split("-")[3]);
    });
  return Object.fromEntries(world.names("PodGang").map((it) => [it, replicasIn(it)]));
}

test("the healthiest replica takes the place of one that leaves the base gang", () => {
  const world = running(3, 1).turn("unschedulable", pod(0)).turn("crashing", pod(1));
  world.scale(group, "w-0-x", 2).settle();
  expect(gangs(world)).toEqual({ "w-0": [2], "w-0-x-0": [1] });
  expect(world.get("PodClique", "w-0-fe").spec.startsAfter).toEqual(["w-0-x-2-a"]);
  expect(world.wrote("create Pod")).toEqual([]);
});

test("a replica that fills gap 0 displaces none, however long it lacks room", () => {
  const world = running(2, 1).turn("crashing", pod(0)).scale(group, "w-0-x", 1).settle();
  world.newPods = "unschedulable";
  world.forget().scale(group, "w-0-x", 2);
  world.settle(600, () => expect(world.get("PodCliqueSet").status.availableReplicas).toBe(1));
  expect(gangs(world)).toEqual({ "w-0": [1], "w-0-x-r0": [0] });
  expect(world.wrote("delete Pod")).toEqual([]);
});

test("a new replica joins a base gang that is short of minAvailable", () => {
  const world = running(3, 2).turn("crashing", pod(0), pod(1)).scale(group, "w-0-x", 1).settle();
  expect(gangs(world.scale(group, "w-0-x", 3).settle())).toEqual({
    "w-0": [0, 2],
    "w-0-x-r1": [1],
  });
});

test("one pod stands for the set replica, whichever group replicas stay", () => {
  const world = running(2, 1).turn("crashing", pod(0));
  const labelled = (replicas: number) =>
    world
      .scale(group, "w-0-x", replicas)
      .settle()
      .names("Pod")
      .filter((it) => world.get("Pod", it).metadata.labels[Label.representative]);
  expect([labelled(1), labelled(2)]).toEqual([[pod(1)], [pod(1)]]);
});

describe("a change of minAvailable", () => {
  test("moves only the replicas that it must, and restarts no pod", () => {
    const world = running(4, 2);
    expect(gangs(resize(world, 4, 3))).toEqual({ "w-0": [0, 1, 2], "w-0-x-1": [3] });
    // Each pod is patched once more, for the routing label of the new revision.
    const again = world.wrote("patch Pod").filter((it, at, all) => all.indexOf(it) < at);
    expect(again).toEqual([pod(2)]);
    const lowered = { "w-0": [0], "w-0-x-r1": [1], "w-0-x-0": [2], "w-0-x-1": [3] };
    expect(gangs(resize(world, 4, 1))).toEqual(lowered);
    expect([...world.wrote("delete Pod"), ...world.wrote("create Pod")]).toEqual([]);
    expect(world.get(group, "w-0-x").spec.minAvailable).toBe(1);
    expect(world.forget().restart().settle().writes).toEqual([]);
    expect(gangs(world.edit("2", "a").settle(30))).toEqual(lowered);
  });

  test("that is higher waits until so many replicas are available", () => {
    const world = running(3, 1).turn("unschedulable", pod(1), pod(2)).settle();
    world.newPods = "unschedulable";
    resize(world, 3, 2).settle(30);
    expect(world.get(group, "w-0-x").spec.minAvailable).toBe(1);
    expect(world.condition("PodCliqueSet", "w", "Ready")).toBe("True/ReplicasAvailable");
    expect(gangs(world.turn("ready", pod(2)).settle())).toEqual({ "w-0": [0, 2], "w-0-x-0": [1] });
    expect(world.wrote("delete Pod")).toEqual([]);
  });

  test("that is lower lets a base gang start that had no room", () => {
    const world = running(2, 2).turn("unschedulable", pod(0)).settle();
    expect(gangs(resize(world, 2, 1))).toEqual({ "w-0": [1], "w-0-x-r0": [0] });
    expect(world.condition("PodCliqueSet", "w", "Ready")).toBe("True/ReplicasAvailable");
  });

  test.each([{ paused: true }, { partition: 1 }])("is held back by %o", (updateStrategy) => {
    const world = resize(running(2, 1).setSpec({ updateStrategy }), 2, 2);
    expect(gangs(world)).toEqual({ "w-0": [0], "w-0-x-0": [1] });
    expect(gangs(world.setSpec({ updateStrategy: null }).settle())).toEqual({ "w-0": [0, 1] });
  });

  test.each([
    ["kai-scheduler", "pod-group-name"],
    ["volcano", "scheduling.k8s.io/group-name"],
  ])("tells %s", (scheduler, key) => {
    const world = running(2, 1, { schedulers: [scheduler], defaultScheduler: scheduler });
    const state = () => [
      world.get("Pod", pod(1)).metadata.annotations[key],
      ...world.names("PodGroup").map((it) => world.get("PodGroup", it).spec.minMember),
    ];
    resize(world, 2, 2);
    expect(state()).toEqual(["w-0", 3]);
    resize(world, 2, 1);
    expect(state()).toEqual(["w-0-x-0", 2, 1]);
  });
});
