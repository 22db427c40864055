import { describe, expect, test } from "vitest";
import { clique, setOf } from "../../../support/cluster-sets.ts";
import {
  afterTimedOutDelete,
  layouts,
  progress,
  slow,
  slowWorkload,
  threePods,
} from "../../../support/plan-fixtures.ts";
import { World } from "../../../support/plan-world.ts";

const surge = { maxUnavailable: 0, maxSurge: 1 };

test.each([
  {
    rule: "Ready pods go one at a time",
    given: () => threePods().edit("2", "a"),
    gone: ["w-0-a-0"],
  },
  {
    rule: "failing pods go at once, and Ready ones wait for them",
    given: () => threePods().turn("crashing", "w-0-a-1", "w-0-a-2").edit("2", "a"),
    gone: ["w-0-a-1", "w-0-a-2"],
  },
  {
    rule: "a starting pod of an abandoned update goes first",
    given: () => threePods().edit("2", "a").settle().forget().edit("3", "a"),
    gone: ["w-0-a-0"],
  },
  {
    rule: "maxUnavailable lets more go at a time",
    given: () => threePods({ rollingUpdate: { maxUnavailable: "67%" } }).edit("2", "a"),
    gone: ["w-0-a-0", "w-0-a-1"],
  },
  {
    rule: "with surge and no unavailability, nothing goes before the surge is Ready",
    given: () => threePods({ rollingUpdate: surge }).edit("2", "a"),
    gone: [],
  },
  {
    rule: "a group replica goes whole, unchanged members too",
    given: () => slowWorkload("strict").edit("2", "b"),
    gone: ["w-0-x-0-b-0", "w-0-x-0-c-0", "w-0-x-0-c-1", "w-0-x-0-c-2"],
  },
  {
    rule: "OnDelete takes nothing down",
    given: () => slowWorkload("manual").edit("2", "a", "b"),
    gone: [],
  },
  {
    rule: "a delete that timed out is repeated",
    given: () => afterTimedOutDelete(threePods()),
    gone: ["w-0-a-1"],
  },
  {
    rule: "a delete that timed out is not repeated once the budget is spent",
    given: () => afterTimedOutDelete(threePods()).turn("crashing", "w-0-a-0"),
    gone: [],
  },
])("$rule", ({ given, gone }) => {
  expect(given().settle().wrote("delete Pod")).toEqual(gone);
});

describe.each(layouts)("in a $kind", ({ size, template }) => {
  test("a unit that is not Ready goes first, within the limit", () => {
    const world = slow(template(4));
    const down = world.names("Pod").slice(2 * size);
    world.turn("unready", ...down).edit("2", "a");
    expect(world.settle().podsAt("2")).toEqual(down.slice(0, size));
  });
});

test.each([
  { kind: "clique", first: "w-0-a-0" },
  { kind: "group", first: "w-0-x-0-a-0" },
])("a $kind that its template enlarges grows before more goes down", ({ kind, first }) => {
  const sized = (replicas: number) => ({
    cliques: [clique("a", kind === "clique" ? replicas : 1, { minAvailable: 1 })],
    ...(kind === "group" && {
      podCliqueScalingGroups: [{ name: "x", cliqueNames: ["a"], replicas }],
    }),
  });
  const world = slow(sized(2)).edit("2", "a").settle();
  world.turn("ready", first).setSpec({ template: sized(4) });
  expect(world.edit("2", "a").forget().settle().wrote("delete Pod")).toEqual([]);
  expect(world.podsAt("2")).toHaveLength(3);
});

describe("a surge", () => {
  test("leaves no extra pod and no gap in the indices", () => {
    const rollingUpdate = { maxUnavailable: 0, maxSurge: 2 };
    const world = World.running(setOf("w", { cliques: [clique("a", 3, { rollingUpdate })] }));
    const sizes = new Set();
    world.edit("2", "a").settle(5, () => sizes.add(world.names("Pod").length));
    expect([Math.min(...sizes), Math.max(...sizes)]).toEqual([3, 5]);
    expect(world.podsAt("2")).toEqual(["w-0-a-0", "w-0-a-1", "w-0-a-2"]);
  });

  test("closes the gaps that a scale-in left", () => {
    const rollingUpdate = { maxUnavailable: 0, maxSurge: 1 };
    const world = World.running(
      setOf("w", { cliques: [clique("a", 6, { minAvailable: 1, rollingUpdate })] }),
    );
    world.turn("pending", "w-0-a-0", "w-0-a-1", "w-0-a-2").scale("PodClique", "w-0-a", 3).settle();
    expect(world.edit("2", "a").settle().names("Pod")).toEqual(["w-0-a-0", "w-0-a-1", "w-0-a-2"]);
    expect(progress(world).updateEndedAt).toBeDefined();
  });

  test("is not replaced when a second edit outdates it", () => {
    const world = threePods({ rollingUpdate: { maxUnavailable: 0, maxSurge: 1 } });
    world.settle().edit("2", "a").settle().turn("ready", "w-0-a-3").settle();
    world.newPods = "ready";
    world.turn("ready", "w-0-a-0").forget().edit("3", "a").settle();
    expect(world.wrote("create Pod").sort()).toEqual(["w-0-a-0", "w-0-a-1", "w-0-a-2"]);
  });
});

describe("minReadySeconds", () => {
  test("passes between one pod and the next", () => {
    const world = World.running(
      setOf("w", { cliques: [clique("a", 2, { rollingUpdate: { minReadySeconds: 60 } })] }),
    );
    expect(world.settle(70).edit("2", "a").settle(59).podsAt("2")).toHaveLength(1);
    expect(world.message("PodCliqueSet", "w", "UpdateInProgress")).toMatch(/minReadySeconds/);
    expect(world.settle(5).podsAt("2")).toHaveLength(2);
  });

  test("holds a second edit too", () => {
    const rollingUpdate = { minReadySeconds: 60 };
    const world = World.running(setOf("w", { cliques: [clique("a", 2, { rollingUpdate })] }));
    world.settle(70).edit("2", "a").settle().edit("3", "a").settle(30);
    expect(world.podsAt(undefined)).toEqual(["w-0-a-1"]);
  });
});
