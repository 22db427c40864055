import { describe, expect, test } from "vitest";
import { workload } from "../../../support/cluster-sets.ts";
import { restarts } from "../../../support/plan-fixtures.ts";
import { World } from "../../../support/plan-world.ts";

const running = (shape) => World.running(workload(shape, { terminationDelay: "1m" }));

describe.each([
  { kind: "PodClique", name: "w-0-a", pods: ["w-0-a-0", "w-0-a-1"] },
  { kind: "PodClique", name: "w-0-x-0-b", pods: ["w-0-x-0-b-0", "w-0-x-0-b-1"] },
  { kind: "PodCliqueScalingGroup", name: "w-0-x", pods: undefined },
])("$name, woken from 0,", ({ kind, name, pods }) => {
  const woken = (state) => {
    const world = running("strict").scale(kind, name, 0).settle();
    const awake = world.names("Pod");
    world.newPods = state;
    world.scale(kind, name, 2).settle();
    return { world, own: pods ?? world.names("Pod").filter((it) => !awake.includes(it)) };
  };

  test("restarts only itself until it has served, and backs off", () => {
    const { world, own } = woken("crashing");
    expect(world.forget().settle(65).wrote("delete Pod").sort()).toEqual(own);
    expect([100, 30].map((seconds) => restarts(world, seconds))).toEqual([0, own.length]);
  });

  test("takes its set replica once it has served", () => {
    const { world, own } = woken("ready");
    const all = world.names("Pod").length;
    expect(restarts(world.turn("crashing", ...own), 65)).toBe(all);
  });
});
