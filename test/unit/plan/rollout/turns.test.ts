import { describe, expect, test } from "vitest";
import { PlanCache } from "../../../../src/plan/data/cache.ts";
import { summariseSet } from "../../../../src/plan/set/plan.ts";
import { resolveSpec } from "../../../../src/plan/spec/resolve.ts";
import { clique, setOf } from "../../../support/cluster-sets.ts";
import { afterTimedOutDelete, layouts, slow, threePods } from "../../../support/plan-fixtures.ts";
import { World } from "../../../support/plan-world.ts";

test.each([
  {
    rule: "set replicas take turns",
    given: () => threePods({}, 3).edit("2", "a"),
    gone: ["w-0-a-0"],
  },
  {
    rule: "a broken set replica goes first",
    given: () => threePods({ minAvailable: 3 }, 3).turn("crashing", "w-2-a-1").edit("2", "a"),
    gone: ["w-2-a-1"],
  },
  {
    rule: "a bad template stops at one replica even when all are broken",
    given: () => threePods({}, 2).turn("crashing", "w-0-a-0", "w-1-a-0").edit("2", "a"),
    gone: ["w-0-a-0"],
  },
  {
    rule: "a second edit does not start a second replica",
    given: () => threePods({}, 2).edit("2", "a").settle().forget().edit("3", "a"),
    gone: ["w-0-a-0"],
  },
  {
    rule: "a partition spares the replicas below it",
    given: () =>
      threePods({}, 3)
        .setSpec({ updateStrategy: { partition: 2 } })
        .edit("2", "a"),
    gone: ["w-2-a-0"],
  },
  ...[1, 3].flatMap((minAvailable) => [
    {
      rule: `at minimum ${minAvailable}, a delete that timed out is repeated`,
      given: () => afterTimedOutDelete(threePods({ minAvailable }, 2)),
      gone: ["w-0-a-1"],
    },
    {
      rule: `at minimum ${minAvailable}, it is not repeated once the set's budget is spent`,
      given: () => afterTimedOutDelete(threePods({ minAvailable }, 2)).setSpec({ replicas: 3 }),
      gone: [],
    },
  ]),
])("$rule", ({ given, gone }) => {
  expect(given().settle().wrote("delete Pod")).toEqual(gone);
});

describe.each(layouts)("in a $kind", ({ size, template }) => {
  test("set replicas that are briefly not Ready don't take the turn of the one being updated", () => {
    const world = slow(template(2), 3).edit("2", "a").settle();
    const others = world.names("Pod").filter((pod) => !pod.startsWith("w-0"));
    world.turn("ready", ...world.podsAt("2")).turn("unready", ...others);
    expect(world.forget().settle(60).wrote("delete Pod")).toEqual([]);
    expect(world.message("PodCliqueSet", "w", "UpdateInProgress")).toMatch(/use up updateStrategy/);
  });

  test("of two set replicas that are short of pods, neither passes the set's budget", () => {
    const world = slow(template(4, { maxUnavailable: 2 }), 2, { maxUnavailable: 2 });
    const fresh = world.edit("2", "a").settle().podsAt("2");
    world.setSpec({ updateStrategy: { maxUnavailable: 1 } }).turn("ready", ...fresh.slice(0, size));
    expect(world.forget().settle().wrote("delete Pod")).toEqual([]);
    expect(
      world
        .turn("ready", ...fresh)
        .settle()
        .wrote("delete Pod"),
    ).toHaveLength(2 * size);
  });

  test("a set replica that an update has left short keeps its turn across a further edit", () => {
    const { cliques, ...rest } = template(2);
    const world = slow({ ...rest, cliques: [...cliques, clique("b")] }, 2, { maxUnavailable: 2 });
    world
      .edit("2", "a")
      .settle()
      .setSpec({ updateStrategy: { maxUnavailable: 1 } });
    expect(world.edit("3", "a", "b").settle().wrote("delete Pod")).not.toContain("w-0-b-0");
  });
});

test.each([
  { kind: "PodClique", name: "w-0-b", crashing: true },
  { kind: "PodClique", name: "w-0-b", crashing: false },
  { kind: "PodClique", name: "w-0-x-0-c", crashing: true },
  { kind: "PodCliqueScalingGroup", name: "w-0-x", crashing: true },
])(
  "a fix reaches broken set replicas while a finalizer holds $name (broken too: $crashing)",
  ({ kind, name, crashing }) => {
    const cliques = [clique("a", 1), clique("b", 1), clique("c", 1)];
    const podCliqueScalingGroups = [{ name: "x", cliqueNames: ["c"], replicas: 1 }];
    const world = World.running(setOf("w", { cliques, podCliqueScalingGroups }, 3));
    const pods = ["w-0-a-0", "w-1-a-0", "w-2-a-0"];
    world
      .hold(kind, name)
      .turn("crashing", ...pods.slice(crashing ? 0 : 1))
      .settle();
    expect(world.edit("2", "a").settle(600).podsAt("2")).toEqual(pods);
  },
);

/** Set replica 0 has been given the turn, and nothing else has happened. */
function justOpened(world: World) {
  world.edit("2", "a");
  const isStatus = (action) => action.subresource === "status" || action.verb === "create";
  return world.stepUntil(() => world.get("PodClique", "w-0-a").status.updateProgress, isStatus);
}

test("a set replica that a partition holds before it has begun gives its turn back", () => {
  const template = { cliques: [{ ...clique("a", 3), rollingUpdate: { maxSurge: 1 } }] };
  const world = justOpened(slow(template, 2));
  world.setSpec({ updateStrategy: { partition: 1 } }).settle();
  world.setSpec({ updateStrategy: { partition: 0 } }).settle();
  expect(world.podsAt("2").filter((pod) => pod.startsWith("w-0"))).toEqual([]);
});

test("a restart of the operator does not make a set replica look begun", () => {
  const world = justOpened(threePods({}, 2)).setSpec({ updateStrategy: { paused: true } });
  world.settle().edit("3", "a").settle().restart();
  const snapshot = world.setSpec({ updateStrategy: { paused: false } }).snapshot();
  const { review, revisions } = snapshot;
  const resolved = resolveSpec(snapshot, new PlanCache(), review.set, revisions[0].record, false);
  const [{ components }] = summariseSet(snapshot, resolved, world.now).turns.turns;
  expect(components).toMatchObject([{ updating: true, begun: false }]);
});

test("of two set replicas that are down and have begun, the one that has the turn keeps it", () => {
  const world = slow(
    { cliques: [clique("a", 3, { minAvailable: 2, rollingUpdate: { maxUnavailable: 2 } })] },
    2,
  );
  world.turn("crashing", "w-1-a-0", "w-1-a-1").edit("2", "a").settle();
  const turns = () => world.get("PodCliqueSet").status.updateProgress.currentlyUpdating;
  world.turn("crashing", "w-0-a-0", "w-0-a-1").settle().edit("3", "a").settle();
  expect(world.podsAt("3")).toEqual(["w-0-a-0", "w-0-a-1", "w-1-a-0", "w-1-a-1"]);
  expect(turns()).toMatchObject([{ replicaIndex: 1 }]);
});

test("a set replica that is down and has begun out of turn does not take the turn", () => {
  const world = slow({ cliques: [clique("a", 1), clique("b", 2, { minAvailable: 1 })] }, 2);
  world.edit("2", "a", "b").settle().turn("crashing", "w-1-a-0").settle();
  world.edit("3", "a", "b").settle().turn("ready", "w-0-a-0").settle();
  expect(world.podsAt("3")).toEqual(["w-0-a-0", "w-0-b-0", "w-1-a-0"]);
  world.newPods = "ready";
  world.turn("ready", "w-0-b-0", "w-1-a-0").settle(30);
  expect(world.podsAt("3")).toEqual(world.names("Pod"));
});

test("a set replica that takes over the turn takes nothing down until that is stored", () => {
  const cliques = [clique("a", 1), clique("b", 2, { minAvailable: 1 })];
  // Under OnDelete both begin to add a role, and so either may claim the turn.
  const world = slow({ cliques }, 2).setSpec({
    updateStrategy: { type: "OnDelete" },
    template: { cliques: [...cliques, clique("c")] },
  });
  world.settle().setSpec({ updateStrategy: { type: "RollingRecreate" } });
  world.edit("2", "a", "b").settle().turn("crashing", "w-1-a-0").settle();
  world.edit("3", "a", "b").settle().turn("ready", "w-0-a-0").forget();
  for (let second = 0; second < 5; second++, world.now += 1000)
    world.step((it) => it.verb === "create" || it.target.name !== "w");
  expect(world.wrote("delete Pod")).toEqual([]);
  expect(world.settle().wrote("delete Pod")).toEqual(["w-1-b-0"]);
});
