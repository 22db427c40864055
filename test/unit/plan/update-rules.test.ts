import { describe, expect, test } from "vitest";
import { clique, setOf } from "../../support/cluster-sets.ts";
import { World } from "../../support/plan-world.ts";

/** One component of `units` units: the pods of a clique, or group replicas of two pods. */
const layouts = [
  {
    kind: "clique",
    size: 1,
    template: (units: number, rollingUpdate?: object, minAvailable = 1) => ({
      cliques: [clique("a", units, { minAvailable, rollingUpdate })],
    }),
  },
  {
    kind: "group",
    size: 2,
    template: (replicas: number, rollingUpdate?: object, minAvailable = 1) => ({
      cliques: [clique("a", 2)],
      podCliqueScalingGroups: [
        { name: "x", cliqueNames: ["a"], replicas, minAvailable, rollingUpdate },
      ],
    }),
  },
];
const surge = { maxSurge: 1, maxUnavailable: 0 };
const paces = [
  { pace: "RollingRecreate", type: "RollingRecreate", rollingUpdate: undefined, kept: 3 },
  { pace: "Coherent", type: "Coherent", rollingUpdate: undefined, kept: 3 },
  { pace: "a surge", type: "RollingRecreate", rollingUpdate: surge, kept: 4 },
];

/** At rest for a while. What is made from now on stays in its startup probe. */
function slow(template, replicas = 1, updateStrategy = {}): World {
  const world = World.running(setOf("w", template, replicas)).setSpec({ updateStrategy });
  world.newPods = "starting";
  return world.settle().forget();
}
const oldPods = (world: World) => world.podsAt(undefined);
const isReady = (world: World, pod: string) =>
  world.get("Pod", pod).status?.conditions?.some((it) => it.status === "True");
const hasEnded = (world: World) =>
  world.get("PodCliqueSet").status.updateProgress?.updateEndedAt !== undefined;

describe.each(layouts)("in a $kind", ({ size, template }) => {
  describe.each(paces)("stuck under $pace", ({ type, rollingUpdate, kept }) => {
    const stuck = (options = {}) =>
      slow({ ...template(4, rollingUpdate), ...options }, 1, { type })
        .edit("bad", "a")
        .settle()
        .forget();

    test.each(["unready", "crashing"] as const)(
      "old pods that are %s for a while stay",
      (state) => {
        const world = stuck();
        world.turn(state, ...oldPods(world)).settle(590);
        expect([world.wrote("delete Pod"), oldPods(world).length]).toEqual([[], kept * size]);
        expect(world.message("PodCliqueSet", "w", "UpdateInProgress")).toMatch(
          new RegExp(`is still starting; ${kept} old \\w+ are not Ready but kept`),
        );
      },
    );

    test("they go once they have been down for ten minutes", () => {
      const world = stuck();
      expect(oldPods(world.turn("unready", ...oldPods(world)).settle(605))).toEqual([]);
    });

    test.each([true, false])("drained pods come back old (seen by the operator: %s)", (seen) => {
      const world = stuck();
      for (const pod of world.names("Pod")) world.remove("Pod", pod, seen);
      expect(oldPods(world.settle(300))).toHaveLength(kept * size);
      expect(world.podsAt("bad")).toHaveLength(size);
    });

    test("so do those of a gang termination", () => {
      const cliques = [...template(4, rollingUpdate).cliques, clique("b")];
      const world = stuck({ cliques, terminationDelay: "1m" });
      const old = oldPods(world);
      world.turn("crashing", "w-0-b-0").settle(70);
      expect(world.wrote("delete Pod")).toEqual(expect.arrayContaining(old));
      expect(oldPods(world)).toHaveLength(kept * size + 1);
    });

    test("and those lost under a pause", () => {
      const world = stuck().setSpec({ updateStrategy: { paused: true } });
      for (const pod of oldPods(world.settle())) world.remove("Pod", pod);
      expect(oldPods(world.settle())).toHaveLength(kept * size);
    });

    test("a second edit replaces the starting pods at once, and nothing else", () => {
      const world = stuck();
      world.turn("unready", ...oldPods(world)).edit("3", "a");
      expect(world.settle().podsAt("bad")).toEqual([]);
      expect(oldPods(world)).toHaveLength(kept * size);
    });

    test("it is reported late after an hour", () => {
      const late = (world: World) => world.condition("PodCliqueSet", "w", "UpdateInProgress");
      const world = stuck();
      expect(late(world.settle(3590))).toBe("True/Progressing");
      expect(late(world.settle(20))).toBe("Unknown/ProgressDeadlineExceeded");
    });
  });

  describe.each(paces)("under $pace", ({ type, rollingUpdate }) => {
    test.each([1, 3])("a fix reaches all that crash-loops at once, in %i set replicas", (sets) => {
      const world = slow(template(4, rollingUpdate), sets, { type });
      world.turn("crashing", ...world.names("Pod")).edit("fix", "a");
      expect(oldPods(world.settle())).toEqual([]);
    });

    test("it reaches all that has never been Ready too", () => {
      const world = new World(setOf("w", template(4, rollingUpdate)));
      world.newPods = "starting";
      world.setSpec({ updateStrategy: { type } }).settle().edit("fix", "a");
      expect(oldPods(world.settle())).toEqual([]);
    });
  });

  test("a unit that is not Ready goes first, within the limit", () => {
    const world = slow(template(4));
    const down = world.names("Pod").slice(2 * size);
    world.turn("unready", ...down).edit("2", "a");
    expect(world.settle().podsAt("2")).toEqual(down.slice(0, size));
  });

  test("set replicas that blip don't take the turn of the one being updated", () => {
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

  test("a further edit does not make it forget which set replicas it has left short", () => {
    const { cliques, ...rest } = template(2);
    const world = slow({ ...rest, cliques: [...cliques, clique("b")] }, 2, { maxUnavailable: 2 });
    world
      .edit("2", "a")
      .settle()
      .setSpec({ updateStrategy: { maxUnavailable: 1 } });
    expect(world.edit("3", "a", "b").settle().wrote("delete Pod")).not.toContain("w-0-b-0");
  });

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
  function cramped(set, nodes: number): World {
    const world = new World(set);
    runOn(nodes, world, 10);
    return world;
  }

  test.each([
    { what: "by default", units: 4, sets: 1 },
    { what: "under Coherent", units: 4, sets: 1, type: "Coherent" },
    { what: "with surge", units: 4, sets: 1, rollingUpdate: { maxSurge: 1, maxUnavailable: 1 } },
    { what: "over two set replicas", units: 2, sets: 2 },
    { what: "over four set replicas", units: 1, sets: 4 },
  ])("four units on room for three are updated $what", ({ units, sets, type, rollingUpdate }) => {
    const world = cramped(setOf("w", template(units, rollingUpdate), sets), 3 * size);
    world.setSpec({ updateStrategy: { type } }).edit("2", "a");
    expect(runOn(3 * size, world, 80, size > 1 && sets === 1 && !rollingUpdate)).toBe(2 * size);
    expect([oldPods(world), hasEnded(world)]).toEqual([[], true]);
    expect(world.names("Pod").filter((pod) => isReady(world, pod))).toHaveLength(3 * size);
  });

  test("an edit of another role is no reason to give up a stuck one's old pods", () => {
    const { cliques, ...rest } = template(4);
    const world = slow({ ...rest, cliques: [...cliques, clique("b")] }, 2).edit("bad", "a");
    const old = oldPods(world.settle()).filter((pod) => pod.includes("-a-"));
    world
      .turn("crashing", ...old)
      .settle()
      .edit("2", "b");
    expect(oldPods(world.settle(60))).toEqual(expect.arrayContaining(old));
  });

  test.each([0, 4])("a scale-out without room, %i s into an update, does not hold it", (after) => {
    const world = cramped(setOf("w", template(3)), 3 * size).edit("2", "a");
    const first = after > 0 ? runOn(3 * size, world, after) : Infinity;
    world.setSpec({ template: template(4) }).edit("2", "a");
    expect(Math.min(first, runOn(3 * size, world, 60))).toBe(2 * size);
    expect([oldPods(world), hasEnded(world)]).toEqual([[], true]);
  });

  test("templates that fit nowhere cost one unit, however many edits there are", () => {
    const world = cramped(setOf("w", template(4)), 3 * size);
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
    const world = cramped(setOf("w", template(4)), 3 * size);
    world.setSpec({ updateStrategy: { paused: true } }).edit("2", "a");
    world.settle().setSpec({ template: template(3), updateStrategy: { paused: false } });
    expect(oldPods(world.edit("2", "a").settle(60))).toHaveLength(2 * size);
  });
});

describe("an engine of standalone cliques, Ready only when all run one version", () => {
  const engine = (type: string) =>
    slow({ cliques: [clique("l"), clique("k", 3)] }, 1, { type }).edit("2", "l", "k");

  test.each([false, true])("is replaced whole after a minute (edited again: %s)", (again) => {
    const world = engine("RollingRecreate").settle();
    world.turn("unready", ...oldPods(world)).settle(20);
    if (again) world.edit("3", "l", "k");
    expect(oldPods(world.settle(35))).toHaveLength(2);
    expect(oldPods(world.settle(10))).toEqual([]);
    expect(hasEnded(world.turn("ready", ...world.names("Pod")).settle())).toBe(true);
  });

  test("but a drained pod that is loading the old version gets its ten minutes", () => {
    const world = engine("RollingRecreate").settle();
    for (const pod of oldPods(world)) world.remove("Pod", pod);
    expect(oldPods(world.settle(500))).toHaveLength(2);
    world.patch("Pod", "w-0-k-2", { status: { containerStatuses: [{ started: true }] } });
    expect(oldPods(world.settle())).toHaveLength(2);
  });
});

describe("a lost pod of a standalone clique", () => {
  const halfway = () => slow(layouts[0].template(4)).edit("2", "a").settle();

  test("gets the new template once that has served", () => {
    const world = halfway().turn("ready", "w-0-a-0").settle().turn("unready", "w-0-a-0");
    expect(world.remove("Pod", "w-0-a-3").settle().podsAt("2")).toContain("w-0-a-3");
  });

  test("keeps its own of two older templates", () => {
    const world = halfway().turn("ready", "w-0-a-0").settle().edit("3", "a").settle();
    world.remove("Pod", "w-0-a-0", true).remove("Pod", "w-0-a-3", true).settle();
    expect([world.podsAt("2"), oldPods(world)]).toEqual([["w-0-a-0"], ["w-0-a-2", "w-0-a-3"]]);
  });

  test("does not get a template that its clique began with, if that never served", () => {
    const world = new World(setOf("w", layouts[0].template(2))).edit("bad", "a");
    world.newPods = "starting";
    world.settle().edit("2", "a").settle().turn("ready", "w-0-a-1").settle();
    world.edit("bad", "a").settle().remove("Pod", "w-0-a-1");
    expect(world.settle().podsAt("2")).toEqual(["w-0-a-1"]);
  });

  test.each(["w-0-a", "w-1-a"])(
    "stays old in %s, if it turned Ready as it was about to go",
    (name) => {
      const world = slow(layouts[0].template(2), 2);
      world.turn("crashing", ...world.names("Pod")).edit("bad", "a");
      world.stepUntil(
        () => world.get("PodClique", name).status.retained?.replicas === 0,
        (action) => action.verb !== "delete",
      );
      world.turn("ready", `${name}-0`).settle().remove("Pod", `${name}-0`);
      expect(oldPods(world.settle())).toEqual([`${name}-0`]);
    },
  );

  test("gets the new one under OnDelete", () => {
    const world = slow(layouts[0].template(4), 1, { type: "OnDelete" }).edit("2", "a").settle();
    expect(world.remove("Pod", "w-0-a-3").settle().podsAt("2")).toEqual(["w-0-a-3"]);
  });

  test("is no excuse to hold back a fix, if its old template is refused", () => {
    const world = slow(layouts[0].template(2));
    world.refuses = (pod) => pod.metadata.annotations?.revision === undefined;
    world.newPods = "ready";
    world.remove("Pod", "w-0-a-0").remove("Pod", "w-0-a-1").edit("2", "a");
    expect(world.settle().podsAt("2")).toHaveLength(2);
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

test("an update that the set's budget holds from its start is reported late too", () => {
  const world = slow({ cliques: [clique("a"), clique("b")] }, 3);
  world.turn("crashing", "w-1-b-0", "w-2-b-0");
  world.newPods = "ready";
  world.edit("2", "a").settle(3700);
  expect(world.condition("PodCliqueSet", "w", "UpdateInProgress")).toMatch(/DeadlineExceeded/);
  expect(world.message("PodCliqueSet", "w", "UpdateInProgress")).toMatch(/pod w-1-b-\d+/);
});

test("a replica that waits long for its turn is not late", () => {
  const world = slow(layouts[0].template(3, { progressDeadline: "1m" }, 3), 4);
  world.turn("crashing", ...[0, 1, 2, 3].map((it) => `w-${it}-a-0`)).edit("2", "a");
  for (let round = 0; round < 10; round++) {
    world.settle(40);
    expect(world.condition("PodCliqueSet", "w", "UpdateInProgress")).not.toMatch(/Deadline/);
    world.turn("ready", ...world.podsAt("2"));
  }
  expect(hasEnded(world.settle())).toBe(true);
});

test("nor do those that it refuses a member, beyond its minimum", () => {
  const podCliqueScalingGroups = [{ name: "x", cliqueNames: ["a"] }];
  const cliques = [clique("a", 2, { minAvailable: 1 })];
  const world = new World(setOf("w", { cliques, podCliqueScalingGroups }, 2));
  world.refuses = (pod) => pod.spec.hostname === "w-0-x-0-a-1";
  world.settle().edit("2", "a").settle(20);
  expect([oldPods(world), hasEnded(world)]).toEqual([[], true]);
});

test("a refusal of the new template does not keep drained pods from coming back old", () => {
  const world = slow(layouts[0].template(4));
  world.refuses = (pod) => pod.metadata.annotations?.revision === "bad";
  world.newPods = "ready";
  world.edit("bad", "a").settle(700);
  for (let drains = 0; drains < 3; drains++) {
    for (const pod of world.names("Pod")) world.remove("Pod", pod, true);
    expect(oldPods(world.settle())).toHaveLength(3);
  }
});
