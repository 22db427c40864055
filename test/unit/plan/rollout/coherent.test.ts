import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { clique, setOf } from "../../../support/cluster-sets.ts";
import { enforcedGangs, World } from "../../../support/plan-world.ts";

const coherent = { updateStrategy: { type: "Coherent" } };

/** Prefill and decode, each a standalone clique or a group of one member. */
const layouts = [
  {
    kind: "PodClique",
    template: (p: number, d: number, minAvailable = 1, rollingUpdate?: object) => ({
      cliques: [
        clique("p", p, { minAvailable, rollingUpdate }),
        clique("d", d, { minAvailable, rollingUpdate }),
      ],
    }),
    names: ["w-0-p", "w-0-d"],
  },
  {
    kind: "PodCliqueScalingGroup",
    template: (p: number, d: number, minAvailable = 1, rollingUpdate?: object) => ({
      cliques: [clique("p"), clique("d")],
      podCliqueScalingGroups: [
        { name: "x", cliqueNames: ["p"], replicas: p, minAvailable, rollingUpdate },
        { name: "y", cliqueNames: ["d"], replicas: d, minAvailable, rollingUpdate },
      ],
    }),
    names: ["w-0-x", "w-0-y"],
  },
];

/** Replacements wait in their startup probe, so the world rests between any two moves. */
function slow(template, replicas = 1): World {
  const world = World.running(setOf("w", template, replicas)).setSpec(coherent);
  world.newPods = "starting";
  return world.settle();
}

const isStarting = (world: World, name: string) =>
  world.get("Pod", name).status?.containerStatuses?.[0].started === false;

/** Lets the pods of one move turn Ready; false if there were none. */
function move(world: World): boolean {
  const starting = world.names("Pod").filter((name) => isStarting(world, name));
  world.turn("ready", ...starting).settle(2);
  return starting.length > 0;
}

/** Such as `2+1`: a version's prefill and decode pods. */
function mixOf(world: World, version: string | undefined): string {
  const pods = world.podsAt(version);
  return ["p", "d"].map((role) => pods.filter((it) => it.includes(`-${role}-`)).length).join("+");
}

const isLopsided = (mix: string) => mix !== "0+0" && /^0\+|\+0$/.test(mix);

/** Every mix of these versions from now until the update has ended. */
function finish(world: World, ...versions: (string | undefined)[]): string[] {
  const mixes: string[] = [];
  do mixes.push(...versions.map((version) => mixOf(world, version)));
  while (move(world));
  expect(world.condition("PodCliqueSet", "w", "Ready")).toBe("True/ReplicasAvailable");
  return mixes;
}

describe.each(layouts)("with each role a $kind", ({ kind, template, names }) => {
  test("the roles move in proportion", () => {
    const world = slow(template(5, 3)).edit("2", "p", "d").settle();
    expect([...new Set(finish(world, "2"))]).toEqual(["1+1", "2+1", "3+2", "4+2", "5+3"]);
    expect(world.wrote("create PodGang").filter((it) => it.includes("step"))).toHaveLength(3);
  });

  test("a role smaller than two minimums keeps its last old unit for the last step", () => {
    const world = slow(template(8, 3, 2))
      .edit("2", "p", "d")
      .settle();
    expect(finish(world, undefined, "2").filter(isLopsided)).toEqual([]);
  });

  test("scaling out and a further edit, at any moments, leave every version whole", () => {
    const size = fc.integer({ min: 2, max: 4 });
    const growth = fc.tuple(fc.nat(3), fc.nat(3));
    fc.assert(
      fc.property(size, size, growth, fc.nat(3), fc.nat(3), (p, d, grown, before, between) => {
        const world = slow(template(p + 1, d + 1))
          .edit("2", "p", "d")
          .settle();
        for (let moves = 0; moves < before; moves++) move(world);
        world.scale(kind, names[0], p + 1 + grown[0]).scale(kind, names[1], d + 1 + grown[1]);
        world.settle();
        for (let moves = 0; moves < between; moves++) move(world);
        world
          .turn("ready", ...world.names("Pod"))
          .edit("3", "p", "d")
          .settle();
        expect(finish(world, undefined, "2", "3").filter(isLopsided)).toEqual([]);
      }),
      {
        numRuns: 8,
        examples: [
          [2, 2, [1, 0], 0, 0],
          [2, 4, [0, 0], 0, 3],
        ],
      },
    );
  });

  test("a role of two units is not split among three versions", () => {
    const world = slow(template(6, 2, 1, { maxUnavailable: 2 }))
      .edit("2", "p", "d")
      .settle();
    expect(mixOf(world, "2")).toBe("2+1");
    world
      .turn("ready", ...world.names("Pod"))
      .edit("3", "p", "d")
      .settle();
    expect(finish(world, undefined, "2", "3").filter(isLopsided)).toEqual([]);
  });

  test("an update ends though a scale-in has left the old version without a role", () => {
    const world = slow(template(6, 2)).edit("2", "p", "d").settle();
    world.scale(kind, names[1], 1).settle();
    finish(world);
    expect(mixOf(world, "2")).toBe("6+1");
  });

  test("a role that waits for the others is not late", () => {
    const world = slow(template(12, 2, 1, { progressDeadline: "20s" })).edit("2", "p", "d");
    do {
      world.settle(5);
      expect(world.condition("PodCliqueSet", "w", "UpdateInProgress")).not.toMatch(/Deadline/);
    } while (move(world));
  });

  test("a missed deadline names the pod that holds all roles up", () => {
    const world = slow(template(2, 12, 1, { progressDeadline: "20s" })).edit("2", "p", "d");
    move(world.settle());
    expect(world.settle(30).message("PodCliqueSet", "w", "UpdateInProgress")).toMatch(
      /progressDeadline: pod w-0-.*d-\d+ is still starting/,
    );
  });
});

test("a clique's scale-in spares the last pods of the old version", () => {
  const world = slow(layouts[0].template(9, 3)).edit("2", "p", "d").settle();
  while (mixOf(world, "2") !== "5+2") move(world);
  world
    .turn("ready", ...world.names("Pod"))
    .scale("PodClique", "w-0-d", 2)
    .settle();
  expect(finish(world, undefined, "2").filter(isLopsided)).toEqual([]);
});

test("a clique's scale-in spares the new version's only pod, though it is still starting", () => {
  const world = slow(layouts[0].template(4, 3)).edit("2", "p", "d").settle();
  world.forget().scale("PodClique", "w-0-p", 3).settle();
  expect(world.wrote("delete Pod")).toEqual(["w-0-p-3"]);
  expect(mixOf(world, "2")).toBe("1+1");
});

describe("a set replica that waits for its turn stays on one version", () => {
  const waiting = () =>
    slow({ ...layouts[1].template(2, 2), terminationDelay: "1m" }, 2)
      .edit("2", "p", "d")
      .settle();
  const updatedIn = (world: World) => world.podsAt("2").filter((it) => it.startsWith("w-1"));

  test("when a group scales out", () => {
    const world = waiting().scale("PodCliqueScalingGroup", "w-1-x", 3).settle();
    expect(world.names("Pod")).toContain("w-1-x-2-p-0");
    expect(updatedIn(world)).toEqual([]);
  });

  test("when a group replica is terminated", () => {
    const world = waiting().forget().turn("crashing", "w-1-x-0-p-0").settle(65);
    expect(world.wrote("create Pod")).toEqual(["w-1-x-0-p-0"]);
    expect(updatedIn(world)).toEqual([]);
  });
});

test.each([
  {
    rule: "is finished if the base gang waits for it",
    prefill: 1,
    updated: ["w-0-d-0", "w-0-p-0"],
  },
  { rule: "waits if its replica still serves", prefill: 2, updated: ["w-0-p-0"] },
])(
  "when another set replica spends the budget, a half-taken step $rule",
  ({ prefill, updated }) => {
    const world = World.running(setOf("w", layouts[0].template(prefill, 2), 2), enforcedGangs);
    world.setSpec(coherent).edit("2", "p", "d");
    const onlyP = (action) => action.verb !== "delete" || action.target.clique !== "w-0-d";
    world.stepUntil(() => world.podsAt("2").length > 0, onlyP);
    world.turn("pending", "w-1-d-0", "w-1-d-1").settle(60);
    expect(world.podsAt("2")).toEqual(updated);
  },
);

describe("a group that scales out in the middle of a step", () => {
  function scaledInMidStep(routers: number): World {
    const template = {
      cliques: [clique("p", routers, { minAvailable: 1 }), clique("d"), clique("c")],
      podCliqueScalingGroups: [{ name: "x", cliqueNames: ["d"] }],
    };
    const world = World.running(setOf("w", template), enforcedGangs);
    world.newPods = "starting";
    world.setSpec(coherent).edit("2", "p", "d");
    world.stepUntil(() => world.get("PodGang", "w-0-step1"));
    return world.remove("Pod", "w-0-p-0").scale("PodCliqueScalingGroup", "w-0-x", 2);
  }

  test("does not hold up the step, if its new replica waits for that", () => {
    const world = scaledInMidStep(1).settle();
    while (move(world));
    expect(world.podsAt("2")).toEqual(["w-0-p-0", "w-0-x-0-d-0", "w-0-x-1-d-0"]);
    expect(world.condition("PodCliqueSet", "w", "Ready")).toBe("True/ReplicasAvailable");
  });

  test("keeps its budget, if its new replica can start", () => {
    expect(scaledInMidStep(2).settle().podsAt(undefined)).toContain("w-0-x-0-d-0");
  });

  test("keeps its budget, if its new replica waits for a role outside the step", () => {
    const world = scaledInMidStep(2).turn("pending", "w-0-c-0").settle();
    expect(world.podsAt(undefined)).toContain("w-0-x-0-d-0");
  });
});

test("a group replica that awaits adoption does not pass for one of the new version", () => {
  const world = slow(layouts[1].template(3, 1));
  world.patch("Pod", "w-0-x-0-p-0", { metadata: { ownerReferences: null } });
  world.edit("2", "p", "d").stepUntil(
    () => world.get("PodCliqueScalingGroup", "w-0-x").status.updateProgress,
    (action) => action.target?.type !== "pod",
  );
  world.remove("PodClique", "w-0-x-0-p");
  const later = world.now + 5000;
  world.stepUntil(
    () => world.now > later,
    (action) => action.target?.type !== "pod",
  );
  expect(world.names("PodGang")).not.toContain("w-0-step1");
  expect(world.settle().podsAt("2")).toEqual(["w-0-x-0-p-0", "w-0-y-0-d-0"]);
});
