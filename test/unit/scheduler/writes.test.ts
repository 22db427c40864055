import { describe, expect, test } from "vitest";
import { Label } from "../../../src/api/labels.ts";
import { nominationsToTend, tend } from "../../../src/scheduler/nominations.ts";
import { stillStands } from "../../../src/scheduler/queue.ts";
import { writesOf } from "../../../src/scheduler/writes.ts";
import { describeWrite, rounds } from "./describe.ts";
import { batch, type Given, nodes, urgent, withVolume } from "./fixtures.ts";

type Row = readonly [rule: string, given: Given, rounds: readonly string[]];

function table(title: string, rows: readonly Row[]): void {
  describe(title, () => {
    test.each(rows)("%s", (_, given, expected) => expect(rounds(given)).toEqual(expected));
  });
}

const [one, two] = [nodes("a"), nodes("a b")];
const both = (write: string) => ["g-0", "g-1"].map((pod) => write.replace("*", pod)).join(", ");
const [nominate, record, release] = [both("nominate *"), "record g", both("release *")];
const running = two.gang("g", 2, { on: "a b" });

table("a gang that fits", [
  ["is nominated, recorded, and only then released", two.gang("g", 2), [nominate, record, release]],
  [
    "is not released while a nomination is missing",
    two.gang("g", 2).wrote(1),
    ["nominate g-1", record, release],
  ],
  [
    "gets its required domain with its release",
    nodes("r0.a r0.b").gang("g", 2, { required: "rack" }),
    [nominate, record, both("release * to rack=r0")],
  ],
  [
    "is not nominated where kube-scheduler can't go wrong",
    one.gang("g", 2, { gpus: 0 }),
    [record, release],
  ],
  [
    "but is where the room would not do for all gangs that wait",
    one.gang("g", 2, { gpus: 0 }).gang("h", 63, { gpus: 0, heldBack: true }),
    [nominate, record, release],
  ],
  ["needs no record for one pod", one.gang("g", 1), ["nominate g-0", "release g-0"]],
  ["or for a repair", running.replaced("g-1").gone("g-1"), ["nominate g-1'", "release g-1'"]],
  [
    "has its minimum released before its extra pods",
    two.gang("g", 2, { minimum: 1 }),
    [nominate, "release g-0", "release g-1"],
  ],
  [
    "has its scaled gang nominated, but not released",
    two.gang("g", 1).gang("s", 1, { base: "g" }),
    ["nominate g-0, nominate s-0", "release g-0"],
  ],
  [
    "which follows once the base is bound",
    two.gang("g", 1).gang("s", 1, { base: "g" }).settled().bound("g-0"),
    ["release s-0"],
  ],
  [
    "carries on after a restart between two releases",
    two.gang("g", 2).wrote().wrote().wrote(1).restarted(),
    ["release g-1"],
  ],
  ["gets no write while the planner holds it back", two.gang("g", 2, { heldBack: true }), []],
]);

test("a release waits for a write of its gang that is in flight", () => {
  const after = ["g", expect.stringMatching(/PodGang\/g$/)];
  expect(one.gang("g", 1).wrote().build().round()).toMatchObject([{ after }]);
});

const preempting = two.pods("x@a y@b", batch).gang("g", 2);
const [mark, remove] = ["mark x as a victim, mark y as a victim", "delete x, delete y"];

table("a gang that preempts", [
  ["is nominated, then marks its victims, then deletes them", preempting, [nominate, mark, remove]],
  [
    "marks nobody while a nomination is missing",
    preempting.wrote(1),
    ["nominate g-1", mark, remove],
  ],
  ["is not released while a victim terminates", preempting.settled().gone("x"), []],
  ["is released when all are gone", preempting.settled().gone("x y"), [record, release]],
  [
    "spares its victims if room comes free first",
    preempting.wrote().nodes("c d").after(1),
    [nominate, record, release],
  ],
]);

const half = { gpus: 4 };
const sharing = one
  .pods("x@a", { ...batch, ...half })
  .gang("h", 1, { ...half, age: 5 })
  .gang("g", 1, half);
const goesAhead = ["nominate g-0", "mark x as a victim", "delete x"];

table("a preemption on a node to which another pod is on its way", [
  ["lets that pod go first", sharing, ["nominate h-0", "release h-0"]],
  ["begins once it is bound", sharing.settled().bound("h-0").after(1), goesAhead],
  ["or refused", sharing.settled().refused("h-0").after(1), goesAhead],
  ["or after ten seconds", sharing.settled().after(5).settled().after(5), goesAhead],
]);

test("a victim waits for the next cycle if its node has changed, or its gang", () => {
  const world = preempting.wrote().build();
  world.cycle();
  world.cache.nodeChanged("a");
  const [gang] = world.queue.all();
  const writes = writesOf(gang, { cache: world.cache, now: world.now, viewOf: () => undefined });
  expect([...writes].map(describeWrite)).toEqual(["mark y as a victim"]);

  const emptied = gang.request.groups.map((group) => ({ ...group, pending: () => [] }));
  expect(stillStands(gang, { ...gang.request })).toBe(true);
  expect(stillStands(gang, { ...gang.request, groups: emptied })).toBe(false);
});

test("a victim waits for the writes to its preemptors that are in flight", () => {
  const after = ["g-0", "g-1"];
  expect(preempting.wrote().build().round()).toMatchObject([{ after }, { after }]);
});

test("a victim has Kubernetes' condition, and an event that names the gang", () => {
  const world = preempting.build();
  const deletion = world
    .settle()
    .flat()
    .find((it) => describeWrite(it) === "delete x");
  expect(world.pod("x").status?.conditions).toMatchObject([
    { type: "DisruptionTarget", status: "True", reason: "PreemptionByScheduler" },
  ]);
  expect(deletion).toMatchObject({
    target: { uid: "x" },
    event: { on: { uid: "x" }, reason: "Preempted", message: expect.stringContaining("test/g") },
  });
});

const unschedulable = both("mark * Unschedulable");
const marked = one.gang("g", 2).settled();
const zoned = nodes("r0.a").gang("g", 2, { required: "zone" });
const passed = two.gang("g", 2).after(1).pods("x@a").settled();

table("a gang that does not fit", [
  [
    "has its whole minimum marked for autoscalers, and no extra pod",
    one.gang("g", 3, { minimum: 2 }),
    [unschedulable],
  ],
  ["is not marked again after a restart", marked.restarted(), []],
  ["gets its domain before its mark", zoned, [both("confine * to zone=r0"), unschedulable]],
  ["runs there when a node comes", zoned.settled().nodes("r0.b"), [nominate, record, release]],
  [
    "gets new pods if it fits in another domain",
    zoned.settled().nodes("r1.a r1.b"),
    [both("delete *")],
  ],
  [
    "is not marked for a volume, which no node would bring",
    one.claim("data", "Pending").gang("g", 2, { ...withVolume, gpus: 1 }),
    [],
  ],
  [
    "has its marks reset before release, even with no nomination",
    nodes("").gang("g", 2, { gpus: 0 }).settled().nodes("a"),
    [both("reset *"), record, release],
  ],
  ["is nominated once it has been passed for a minute", passed.after(60), [nominate]],
  ["and marked again while it lets go", passed.after(60).settled().after(240), [unschedulable]],
]);

test.each([
  { state: "nominated", given: marked.nodes("b").wrote(), node: "a", reason: "SchedulingGated" },
  {
    state: "marked",
    given: passed.after(60).settled().after(240).settled(),
    reason: "Unschedulable",
  },
])("a pod that is $state is no longer the other", ({ given, node, reason }) => {
  const { status } = given.build().pod("g-0");
  expect(status?.nominatedNodeName).toBe(node);
  expect(status?.conditions).toMatchObject([{ type: "PodScheduled", status: "False", reason }]);
});

const released = two.gang("g", 2).settled();
const halfBound = released.bound("g-0").refused("g-1").settled();
const repaired = running.replaced("g-1").gone("g-1").settled();

table("a placement that kube-scheduler refuses", [
  ["is left alone at first", halfBound.after(9), []],
  ["then loses the nomination that hides it from autoscalers", halfBound.after(59), ["reset g-1"]],
  [
    "is deleted whole after a minute, its bound pods first",
    halfBound.after(59).settled().after(1),
    ["delete g-0", "delete g-1"],
  ],
  [
    "also by an operator that took over",
    halfBound.restarted().settled().after(59).settled().after(1),
    ["delete g-0", "delete g-1"],
  ],
  ["stays if it is bound in time", halfBound.after(5).bound("g-1").after(60), []],
  [
    "stays if it holds no node",
    released.refused("g-0 g-1").settled().after(600),
    [both("reset *")],
  ],
  ["stays if it is a repair", repaired.refused("g-1'").settled().after(600), ["reset g-1'"]],
  [
    "is not one that kube-scheduler is only slow with",
    released.bound("g-0").settled().after(600),
    [],
  ],
]);

const contested = running.pending("x", batch);
const guarded = ["create g-1-placeholder", "nominate g-1-placeholder", "delete g-1"];

describe("a placeholder", () => {
  test.each([
    ["is not needed while nobody waits", running, ["delete g-1"]],
    ["keeps the room from a lower priority", contested, guarded],
    ["and from an equal one", running.pending("x"), guarded],
    ["and from another gang", running.gang("h", 1).settled(), guarded],
    ["is of no use against a higher priority", running.pending("x", urgent), ["delete g-1"]],
    [
      "is not needed against a pod that can't use the node",
      running.pending("x", { spec: { nodeSelector: { rack: "a" } } }),
      ["delete g-1"],
    ],
  ])("%s", (_, given, writes) => {
    expect(given.build().replace("g-1").map(describeWrite)).toEqual(writes);
  });

  const besideReleased = one
    .gang("g", 1, { ...half, on: "a" })
    .gang("h", 1, half)
    .settled()
    .pending("y", { ...batch, ...half })
    .updated("g-0");

  test.each([
    ["waits for a pod that is on its way to its node", besideReleased.after(1), []],
    [
      "until that is bound",
      besideReleased.bound("h-0"),
      ["nominate g-0-placeholder", "delete g-0"],
    ],
    ["or for ten seconds", besideReleased.after(10), ["nominate g-0-placeholder", "delete g-0"]],
  ])("%s", (_, given, writes) => {
    expect(given.build().replace("g-0").map(describeWrite)).toEqual(writes);
  });

  test("is as large as the pod, on its node, gated, and has no label of the set", () => {
    const world = contested.updated("g-1").build();
    const { metadata, spec, status } = world.pod("g-1-placeholder");
    expect(Object.keys(metadata.labels)).toEqual([Label.placeholder]);
    expect(metadata.ownerReferences).toMatchObject([{ kind: "PodClique" }]);
    expect(spec.containers).toEqual(world.pod("g-1").spec.containers);
    expect(spec.schedulingGates).toHaveLength(1);
    expect(status.nominatedNodeName).toBe("b");
  });

  test("that the API server refuses does not hold up the update", () => {
    const world = contested.build();
    world.nextToReplace("g-1").onRefused();
    expect(describeWrite(world.nextToReplace("g-1"))).toBe("delete g-1");
  });

  test("goes after the replacement is nominated, and before it is released", () => {
    const given = contested.updated("g-1").succeeded("g-1").gone("g-1");
    expect(rounds(given)).toEqual(["nominate g-1'", "delete g-1-placeholder", "release g-1'"]);
  });

  test("does not stay for a pod of its set that preempts on the same node", () => {
    const given = one
      .pods("x@a", { ...batch, ...half })
      .gang("g", 1, { ...half, on: "a" })
      .pending("y", { ...batch, ...half })
      .updated("g-0")
      .succeeded("g-0")
      .gone("g-0")
      .gang("s", 1, { ...half, base: "g", ownBase: true });
    expect(rounds(given)).toEqual(["nominate g-0'", "delete g-0-placeholder", "release g-0'"]);
  });

  test("keeps the room from an older gang across a restart", () => {
    const given = running.gang("h", 1, { age: 30 }).settled().updated("g-1").gone("g-1");
    expect(rounds(given.restarted())).toEqual([]);
  });
});

const waiting = running.replaced("g-1").settled();

test.each([
  ["a fresh nomination is left alone", waiting.pending("x"), []],
  [
    "it is written again every few seconds while others wait",
    waiting.pending("x").after(3),
    ["g-1'"],
  ],
  ["but seldom while nobody does", waiting.after(30), []],
  ["a placeholder stays while it alone keeps the room", contested.updated("g-1").settled(), []],
  [
    "it is due once the replacement is nominated",
    contested.updated("g-1").succeeded("g-1").settled(),
    ["g-1-placeholder"],
  ],
])("%s", (_, given, due) => {
  const { cache, now } = given.build();
  expect([...nominationsToTend(cache, now).values()].map((pod) => pod.name)).toEqual(due);
});

test("a fresh placeholder that is needed again by its set's turn is left alone", () => {
  const { cache, now } = contested.updated("g-1").settled().build();
  const placeholders = [...cache.placeholders.values()];
  expect([placeholders.length, [...tend(placeholders, cache, now)]]).toEqual([1, []]);
});
