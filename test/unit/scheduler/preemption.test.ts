import { beforeAll, describe, expect, test } from "vitest";
import { randomPreemption } from "./brute-force.ts";
import { afterCycle, rounds } from "./describe.ts";
import { batch, type Given, nodes, urgent } from "./fixtures.ts";

type Row = readonly [rule: string, given: Given, victims: string];

/** Of the gang `g`, or else the types of its outcomes. */
function victims(given: Given): string {
  const { outcomes } = afterCycle(given).gangs.g;
  const names = outcomes.flatMap((it) => it.victims ?? []).map((pod) => pod.name);
  return names.sort().join(" ") || outcomes.map((it) => it.type).join(" ");
}

function table(title: string, rows: readonly Row[]): void {
  describe(title, () => {
    test.each(rows)("%s", (_, given, expected) => expect(victims(given)).toBe(expected));
  });
}

const [one, two, three] = [nodes("a"), nodes("a b"), nodes("a b c")];
const racks = nodes("r0.a r0.b r1.a r1.b");
const never = { spec: { preemptionPolicy: "Never" } };
const lowest = { priority: -20 };
const [half, quarter] = [4, 2].map((gpus) => ({ ...batch, gpus }));

table("who may preempt", [
  ["a higher priority", one.pods("x@a").gang("g", 1, { priority: 1 }), "x"],
  ["not an equal one", one.pods("x@a").gang("g", 1), "Unschedulable"],
  ["not a lower one", one.pods("x@a", urgent).gang("g", 1), "Unschedulable"],
  [
    "not a pod whose policy is Never",
    one.pods("x@a").gang("g", 1, { ...urgent, ...never }),
    "Unschedulable",
  ],
  ["though such a pod can be a victim", one.pods("x@a", never).gang("g", 1, urgent), "x"],
  ["not a gang that fits in free room", two.pods("x@a", batch).gang("g", 1), "Fits"],
  [
    "or in room that is about to be free",
    two.pods("x@a y@b", batch).terminating("y").gang("g", 1),
    "Waits",
  ],
  [
    "not a gang that the planner holds back",
    one.pods("x@a", batch).gang("g", 1, { heldBack: true }),
    "Held",
  ],
  [
    "not a scaled gang before its base is bound",
    two.pods("x@a", batch).gang("base", 1).gang("g", 1, { base: "base" }),
    "Unschedulable",
  ],
  ["an extra pod", two.pods("x@b", batch).gang("g", 2, { minimum: 1, on: "a" }), "x"],
  [
    "not against its own set",
    one.gang("base", 1, { on: "a" }).gang("g", 1, { ...urgent, base: "base" }),
    "Unschedulable",
  ],
]);

table("all or nothing", [
  [
    "a gang of 4 kills nobody on 3 nodes",
    three.pods("x@a y@b z@c", batch).gang("g", 4),
    "Unschedulable",
  ],
  [
    "or where one pod in its way may stay",
    two.pods("x@a", batch).pods("y@b").gang("g", 2),
    "Unschedulable",
  ],
  [
    "or where its nodes are in two racks",
    nodes("r0.a r1.a").pods("x@r0.a y@r1.a", batch).gang("g", 2, { required: "rack" }),
    "Unschedulable",
  ],
  [
    "or where only one of its cliques would fit",
    two.pods("x@a y@b", batch).gang("g", 2, { second: [1] }),
    "Unschedulable",
  ],
  [
    "a gang of 3 on 4 nodes leaves the oldest pod",
    nodes("a b c d")
      .pods("w@b", { ...batch, age: 60 })
      .pods("x@a y@c z@d", batch)
      .gang("g", 3),
    "x y z",
  ],
]);

const guarded = { ...lowest, labels: { app: "db" } };

table("disruption budgets", [
  [
    "count before priority",
    two.pods("x@a", guarded).pods("y@b", batch).budget("db", 0).gang("g", 1),
    "y",
  ],
  [
    "don't protect what they allow",
    two.pods("x@a", guarded).pods("y@b", batch).budget("db", 1).gang("g", 1),
    "x",
  ],
  [
    "or what they don't select",
    two.pods("x@a", guarded).pods("y@b", batch).budget("web", 0).gang("g", 1),
    "x",
  ],
  [
    "are used up across nodes",
    three
      .pods("x@a", guarded)
      .pods("y@b", { ...guarded, age: 60 })
      .pods("z@c", batch)
      .budget("db", 1)
      .gang("g", 2),
    "x z",
  ],
  [
    "count within a node",
    one
      .pods("x@a", { ...guarded, gpus: 4 })
      .pods("y@a", half)
      .budget("db", 0)
      .gang("g", 1, { gpus: 4 }),
    "y",
  ],
  [
    "are broken if there is no other way",
    one.pods("x@a", guarded).budget("db", 0).gang("g", 1),
    "x",
  ],
]);

table("the cheapest victims", [
  ["have the lowest priority", two.pods("x@a", batch).pods("y@b", lowest).gang("g", 1), "y"],
  [
    "even if they are more",
    two
      .pods("x@a", batch)
      .pods("y@b z@b", { ...lowest, gpus: 4 })
      .gang("g", 1),
    "y z",
  ],
  ["are the fewest", two.pods("x@a y@a", half).pods("z@b", batch).gang("g", 1), "z"],
  [
    "leave what fits beside the gang",
    one
      .pods("x@a", { ...batch, gpus: 6 })
      .pods("y@a", quarter)
      .gang("g", 1, { gpus: 4 }),
    "x",
  ],
  [
    "make room for two pods at once",
    three
      .pods("x@a y@b", half)
      .pods("p@a q@b", { gpus: 4 })
      .pods("z@c", batch)
      .gang("g", 2, { gpus: 4 }),
    "z",
  ],
  ["only add to the free room", two.pods("x@a", batch).gang("g", 2), "x"],
  [
    "started last",
    two
      .pods("x@a", { ...batch, age: 60 })
      .pods("y@b", batch)
      .gang("g", 1),
    "y",
  ],
]);

table("victims in gangs", [
  [
    "an extra pod goes before a minimum",
    three
      .gang("m", 1, { ...batch, on: "a" })
      .gang("e", 2, { ...batch, minimum: 1, on: "b c", age: 60 })
      .gang("g", 1, { spec: { affinity: notOn("b") } }),
    "e-1",
  ],
  [
    "and before an ordinary pod",
    three
      .pods("x@a", batch)
      .gang("e", 2, { ...batch, minimum: 1, on: "b c", age: 60 })
      .gang("g", 1, { spec: { affinity: notOn("b") } }),
    "e-1",
  ],
  [
    "but not before a lower priority",
    three
      .pods("x@a", lowest)
      .gang("e", 2, { ...batch, minimum: 1, on: "b c" })
      .gang("g", 1),
    "x",
  ],
  [
    "a gang of 3 counts as more than 2 pods",
    nodes("a b c d")
      .gang("v", 3, { ...batch, on: "a b c" })
      .pods("x@d y@d", half)
      .gang("g", 1),
    "x y",
  ],
  [
    "the smaller gang goes",
    nodes("a b c d e")
      .gang("v", 3, { ...batch, on: "a b c" })
      .gang("w", 2, { ...batch, on: "d e" })
      .gang("g", 2),
    "w-0 w-1",
  ],
  [
    "one gang is broken, not two",
    nodes("a b c d")
      .gang("v", 2, { ...batch, on: "a c" })
      .gang("w", 2, { ...batch, on: "b d", age: 60 })
      .gang("g", 2),
    "v-0 v-1",
  ],
  [
    "the rest of a broken gang is not deleted",
    two.gang("v", 2, { ...batch, on: "a b" }).gang("g", 1, { spec: { affinity: notOn("a") } }),
    "v-1",
  ],
]);

table("with a required domain", [
  [
    "all victims are in one",
    racks
      .pods("w@r0.a y@r1.a", lowest)
      .pods("x@r0.b", { priority: -1 })
      .pods("z@r1.b", batch)
      .gang("g", 2, { required: "rack" }),
    "y z",
  ],
  [
    "the one that needs the fewest",
    racks.pods("x@r0.a y@r0.b z@r1.a", batch).gang("g", 2, { required: "rack" }),
    "z",
  ],
  [
    "or that of its placed pods",
    racks
      .pods("x@r0.a y@r0.b", lowest)
      .pods("z@r1.b", batch)
      .gang("g", 2, { required: "rack", on: "r1.a" }),
    "z",
  ],
]);

table("with pods of two sizes", [
  ["each gets its own room", two.pods("x@a y@b", batch).gang("g", 1, { second: [4] }), "x y"],
  [
    "they share a node if they can",
    two
      .pods("x@a", batch)
      .pods("y@b", lowest)
      .gang("g", 1, { gpus: 6, second: [2] }),
    "y",
  ],
  [
    "the small one takes no more than it needs",
    two
      .pods("x@a", batch)
      .pods("y@b", { ...batch, gpus: 6 })
      .pods("z@b", { ...lowest, gpus: 2 })
      .gang("g", 1, { second: [2] }),
    "x z",
  ],
]);

describe("after a crash, with cheaper victims in sight", () => {
  const nominated = two.pods("x@a y@b", batch).gang("g", 2).wrote();
  const resumed = (given: Given) => rounds(given.nodes("c d").pods("p@c q@d", lowest).restarted());

  test.each([
    [
      "the nominations stand",
      nominated,
      ["mark x as a victim, mark y as a victim", "delete x, delete y"],
    ],
    [
      "a marked victim is not traded",
      nominated.wrote(1),
      ["delete x, mark y as a victim", "delete y"],
    ],
    ["nobody is deleted twice", nominated.wrote().wrote(1), ["delete y"]],
    ["nobody else dies while the victims terminate", nominated.settled(), []],
    ["or when some are gone", nominated.settled().gone("x"), []],
  ])("%s", (_, given, writes) => expect(resumed(given)).toEqual(writes));
});

describe("against brute force", () => {
  const seeds = Array.from({ length: 200 }, (_, seed) => seed);
  const seedsWhere = (holds: (it: ReturnType<typeof randomPreemption>) => boolean) =>
    seeds.filter((seed) => holds(cases[seed]));
  let cases: ReturnType<typeof randomPreemption>[];

  beforeAll(() => {
    cases = seeds.map(randomPreemption);
  });

  test("victims are found whenever some would do", () => {
    expect(seedsWhere((it) => it.isPlaced !== it.fitsWithout(it.eligible))).toEqual([]);
    expect(seedsWhere((it) => it.victims.length > 0).length).toBeGreaterThan(100);
  });

  test("they have a lower priority, and are enough", () => {
    expect(seedsWhere((it) => it.victims.some((pod) => !it.eligible.includes(pod)))).toEqual([]);
    expect(seedsWhere((it) => it.isPlaced !== it.fitsWithout(it.victims))).toEqual([]);
  });

  test("none would fit beside the pods that come to its node", () => {
    expect(seedsWhere((it) => it.victims.some((pod) => pod.gpus <= it.leftOn(pod.node)))).toEqual(
      [],
    );
  });

  // A known fault: the gang's nodes are chosen before any victim is spared.
  test("none could be spared by choosing other nodes", () => {
    const hasSpare = ({ victims, fitsWithout }) =>
      victims.some((pod) => fitsWithout(victims.filter((it) => it !== pod)));
    expect(seedsWhere(hasSpare)).toEqual([]);
  });
});

// A known fault: among equals, size does not count in who is spared first.
test("one large victim goes in place of two small ones on its node", () => {
  const given = one.pods("x@a", half).pods("y@a z@a", quarter).gang("g", 1, { gpus: 4 });
  expect(victims(given)).toBe("x");
});

// A known fault: a victim is taken only if that makes room for one more pod of some size.
test("a small victim goes so that pods of two sizes can share its node", () => {
  const given = two
    .pods("x@a", batch)
    .pods("y@b", half)
    .pods("z@b", { ...batch, gpus: 1 });
  expect(victims(given.pods("k@b", { gpus: 1 }).gang("g", 3, { gpus: 4, second: [3] }))).toBe(
    "x y z",
  );
});

function notOn(node: string) {
  const matchExpressions = [{ key: "kubernetes.io/hostname", operator: "NotIn", values: [node] }];
  const required = { nodeSelectorTerms: [{ matchExpressions }] };
  return { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: required } };
}

describe("a stranger takes the room that a gang waits for, just after another's pod has gone", () => {
  const crowded = one
    .pods("x@a", { ...urgent, gpus: 4 })
    .gang("g", 1, { gpus: 2, on: "a" })
    .gang("h", 1, { gpus: 2, on: "a" })
    .replaced("g-0")
    .settled()
    .gone("g-0 h-0")
    .pods("y@a", quarter);

  test("it is spared while that pod may have gone for good", () =>
    expect(victims(crowded)).toBe("Waits"));

  test("and preempted once that pod turns out to be wanted", () =>
    expect(victims(crowded.settled().after(4))).toBe("y"));
});

test("a base gang and its follower keep the nodes and victims that they have chosen", () => {
  const world = nodes("a b")
    .pods("x@a y@b", batch)
    .gang("base", 1)
    .gang("g", 1, { base: "base", ownBase: true })
    .build();
  const choices = Array.from({ length: 4 }, () => {
    world.queue.activate(world.queue.all());
    world.cycle();
    return [...world.cache.reservations.all()].map((it) => `${it.gang} ${it.node}`).sort();
  });
  expect(choices[0]).toHaveLength(2);
  expect(choices).toEqual(Array(4).fill(choices[0]));
});
