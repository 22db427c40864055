import { describe, expect, test } from "vitest";
import { clique, setOf } from "../../../support/cluster-sets.ts";
import { hasEnded, isReady, layouts, oldPods, slow } from "../../../support/plan-fixtures.ts";
import { World } from "../../../support/plan-world.ts";

/** Whole-node pods, bound oldest first, or across units. Returns the fewest pods that were Ready. */
function runOn(nodes: number, world: World, seconds: number, splitsUnits = false): number {
  world.newPods = "unschedulable";
  let fewest = Infinity;
  const ready = () => world.names("Pod").filter((pod) => isReady(world, pod));
  const rank = (pod) => (splitsUnits ? Number(pod.at(-1)) : 0);
  const serial = (pod) => Number(world.get("Pod", pod).metadata.uid.slice(4));
  for (let second = 0; second < seconds; second += 2) {
    world.settle(2);
    fewest = Math.min(fewest, ready().length);
    const waiting = world
      .names("Pod")
      .filter((it) => !isReady(world, it) && !world.get("Pod", it).spec.schedulingGates)
      .sort((a, b) => rank(a) - rank(b) || serial(a) - serial(b));
    world.turn("ready", ...waiting.slice(0, nodes - ready().length));
  }
  return fewest;
}

function withRoomFor(set, nodes: number): World {
  const world = new World(set);
  runOn(nodes, world, 10);
  return world;
}

describe.each(layouts)("in a $kind", ({ size, template }) => {
  test.each([
    { what: "by default", units: 4, sets: 1 },
    { what: "under Coherent", units: 4, sets: 1, type: "Coherent" },
    { what: "with surge", units: 4, sets: 1, rollingUpdate: { maxSurge: 1, maxUnavailable: 1 } },
    { what: "over two set replicas", units: 2, sets: 2 },
    { what: "over four set replicas", units: 1, sets: 4 },
  ])("four units on room for three are updated $what", ({ units, sets, type, rollingUpdate }) => {
    const world = withRoomFor(setOf("w", template(units, rollingUpdate), sets), 3 * size);
    world.setSpec({ updateStrategy: { type } }).edit("2", "a");
    expect(runOn(3 * size, world, 80, size > 1 && sets === 1 && !rollingUpdate)).toBe(2 * size);
    expect([oldPods(world), hasEnded(world)]).toEqual([[], true]);
    expect(world.names("Pod").filter((pod) => isReady(world, pod))).toHaveLength(3 * size);
  });

  test.each([0, 4])("a scale-out without room, %i s into an update, does not hold it", (after) => {
    const world = withRoomFor(setOf("w", template(3)), 3 * size).edit("2", "a");
    const first = after > 0 ? runOn(3 * size, world, after) : Infinity;
    world.setSpec({ template: template(4) }).edit("2", "a");
    expect(Math.min(first, runOn(3 * size, world, 60))).toBe(2 * size);
    expect([oldPods(world), hasEnded(world)]).toEqual([[], true]);
  });

  test("templates that fit nowhere cost one unit, however many edits there are", () => {
    const world = withRoomFor(setOf("w", template(4)), 3 * size);
    for (const revision of ["2", "3", "4"]) {
      world
        .setSpec({ updateStrategy: { paused: true } })
        .settle()
        .edit(revision, "a");
      world
        .settle()
        .setSpec({ updateStrategy: { paused: false } })
        .settle(60);
    }
    expect([oldPods(world).length, hasEnded(world)]).toEqual([2 * size, false]);
  });

  test("a shortage that was scaled away excuses nothing", () => {
    const world = withRoomFor(setOf("w", template(4)), 3 * size);
    world.setSpec({ updateStrategy: { paused: true } }).edit("2", "a");
    world.settle().setSpec({ template: template(3), updateStrategy: { paused: false } });
    expect(oldPods(world.edit("2", "a").settle(60))).toHaveLength(2 * size);
  });
});

test("pods that a quota refuses don't hold an update up", () => {
  const world = new World(setOf("w", layouts[0].template(4)));
  world.refuses = () => world.names("Pod").length >= 3;
  const counts = new Set();
  world.settle().edit("2", "a");
  world.settle(20, () => counts.add(world.names("Pod").length));
  expect([world.podsAt("2").length, hasEnded(world)]).toEqual([3, true]);
  expect(Math.min(...counts)).toBeGreaterThanOrEqual(2);
});

test("a member's pods that a quota refuses, beyond its minimum, don't hold an update up", () => {
  const podCliqueScalingGroups = [{ name: "x", cliqueNames: ["a"] }];
  const cliques = [clique("a", 2, { minAvailable: 1 })];
  const world = new World(setOf("w", { cliques, podCliqueScalingGroups }, 2));
  world.refuses = (pod) => pod.spec.hostname === "w-0-x-0-a-1";
  world.settle().edit("2", "a").settle(20);
  expect([oldPods(world), hasEnded(world)]).toEqual([[], true]);
});

test("a coherent update of a clique whose every pod is refused ends once, with its template", () => {
  const world = new World(setOf("w", layouts[0].template(2), 2));
  world.refuses = () => true;
  world.setSpec({ updateStrategy: { type: "Coherent" } }).settle();
  world.edit("2", "a").settle();
  expect(world.get("PodClique", "w-1-a").metadata.annotations.revision).toBe("2");
  expect(hasEnded(world)).toBe(true);
});

test("a scale-out of another set replica does not excuse a pod that has lost its room", () => {
  const world = slow(layouts[0].template(2), 2);
  world.newPods = "unschedulable";
  world.edit("2", "a").settle().forget();
  world.newPods = "pending";
  expect(world.scale("PodClique", "w-1-a", 3).settle().wrote("delete Pod")).toEqual([]);
});

test.each([
  { lost: "a clique", kinds: { PodClique: "w-1-a" } },
  { lost: "a whole set replica", kinds: { PodClique: "w-1-a", Service: "w-1", PodGang: "w-1" } },
])("the room of $lost that is deleted by hand still counts", ({ kinds }) => {
  const world = slow({ cliques: [clique("a", 2, { minAvailable: 1 })] }, 2)
    .edit("2", "a")
    .settle();
  world.remove("Pod", "w-1-a-0").remove("Pod", "w-1-a-1");
  for (const [kind, name] of Object.entries(kinds)) world.remove(kind, name);
  for (let second = 0; second < 5; second++, world.now += 1000)
    world.step((it) => it.verb !== "create");
  expect(world.get("PodCliqueSet").status.updateProgress).toMatchObject({
    replicasWithRoom: 2,
    unitsWithRoom: { a: 4 },
  });
});

test("a new role without room does not excuse another set replica that is starting", () => {
  const a = clique("a", 2, { minAvailable: 1 });
  const world = slow({ cliques: [a] });
  world.newPods = "unschedulable";
  world.setSpec({ replicas: 2, template: { cliques: [a, clique("b")] } }).edit("2", "a");
  world.settle(30);
  world.turn("starting", "w-1-a-0", "w-1-b-0").settle(30);
  expect(oldPods(world)).toContain("w-0-a-1");
});
