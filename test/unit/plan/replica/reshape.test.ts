import { describe, expect, test } from "vitest";
import type { SetTemplate } from "../../../../src/api/index.ts";
import { Annotation, restartRequest } from "../../../../src/api/labels.ts";
import type { Action } from "../../../../src/plan/actions/actions.ts";
import { clique, setOf } from "../../../support/cluster-sets.ts";
import { hasEnded } from "../../../support/plan-fixtures.ts";
import { enforcedGangs, type PodState, World } from "../../../support/plan-world.ts";
import { restartContainer } from "../../../support/restarts.ts";

const group = (name: string, cliqueNames: string[], replicas = 2) => ({
  name,
  cliqueNames,
  replicas,
});
const [a, b, c] = [clique("a", 2), clique("b", 2), clique("c", 1)];
const running = (template: SetTemplate, replicas = 1) =>
  World.running(setOf("w", template, replicas), enforcedGangs);
const reshape = (world: World, template: object) =>
  world.forget().setSpec({ template: { podCliqueScalingGroups: null, ...template } });
const podgroups = (world: World, gang: string) =>
  world.get("PodGang", gang).spec.podgroups.map((it) => `${it.name}:${it.minReplicas}`);
const gangOf = (world: World, pod: string) =>
  world.get("Pod", pod).metadata.labels["grove.io/podgang"];
const available = (world: World) => world.get("PodCliqueSet").status.availableReplicas;

describe("a new role", () => {
  test("starts as a gang of its own, one set replica at a time, and restarts nothing", () => {
    const world = running({ cliques: [a] }, 2);
    world.newPods = "starting";
    reshape(world, { cliques: [a, b, c], podCliqueScalingGroups: [group("x", ["c"])] }).settle();
    expect(world.names("PodClique").filter((it) => it.startsWith("w-1"))).toEqual(["w-1-a"]);
    expect(podgroups(world, "w-0")).toEqual(["w-0-a:2"]);
    expect(podgroups(world, gangOf(world, "w-0-b-0"))).toEqual(["w-0-b:2", "w-0-x-0-c:1"]);
    expect(available(world)).toBe(2);

    world.newPods = "ready";
    world.turn("ready", ...world.names("Pod")).settle();
    expect(world.names("Pod")).toHaveLength(12);
    expect([hasEnded(world), world.wrote("delete Pod")]).toEqual([true, []]);
  });

  test("without room leaves the rest serving, repaired and unterminated", () => {
    const template = { cliques: [a, c], podCliqueScalingGroups: [group("x", ["c"])] };
    const world = running({ ...template, terminationDelay: "10s" });
    world.newPods = "unschedulable";
    reshape(world, { ...template, cliques: [a, b, c] }).settle(600);
    expect([available(world), world.wrote("delete Pod")]).toEqual([1, []]);
    expect(world.message("PodCliqueSet", "w", "UpdateInProgress")).toContain("the new role b");

    world.newPods = "ready";
    world.remove("Pod", "w-0-a-0").remove("Pod", "w-0-x-1-c-0").settle();
    for (const pod of ["w-0-a-0", "w-0-x-1-c-0"])
      expect(world.get("Pod", pod).status.phase).toBe("Running");
  });

  test("is not used to order a restart again whose write is still under way", () => {
    const world = running({ cliques: [b], restartPolicy: "RecreateGroupOnPodRestart" });
    reshape(world, { cliques: [a, b] }).settle();
    world.remove("Pod", "w-0-b-0").note("PodClique", "w-0-b", { disrupted: true }).forget();
    world.step((it) => it.restarts !== undefined);
    expect(world.wrote("patch PodClique")).toEqual(["w-0-b"]);
  });

  test("that crashes restarts only itself", () => {
    const world = running({ cliques: [a], terminationDelay: "10s" });
    world.newPods = "crashing";
    reshape(world, { cliques: [a, b] }).settle(30);
    expect(new Set(world.wrote("delete Pod"))).toEqual(new Set(["w-0-b-0", "w-0-b-1"]));
  });
});

describe("a removed role", () => {
  test("leaves nothing behind", () => {
    const scaling = { maxReplicas: 4 };
    const shared = { disruptionBudget: { maxUnavailable: 1 } };
    const kinds = ["PodClique", "PodCliqueScalingGroup", "Pod", "PodGang", "PodDisruptionBudget"];
    const all = (world: World) =>
      [...kinds, "HorizontalPodAutoscaler", "Secret", "Role", "ServiceAccount"].map((kind) =>
        world.names(kind),
      );
    const cliques = [a, clique("b", 2, { autoScalingConfig: scaling, startsAfter: ["a"] }), c];
    const world = running({
      ...shared,
      cliques,
      cliqueStartupType: "CliqueStartupTypeExplicit",
      podCliqueScalingGroups: [{ ...group("x", ["c"]), scaleConfig: scaling }],
    });
    reshape(world, { cliques: [a] }).settle();
    expect(all(world)).toEqual(all(running({ ...shared, cliques: [a] })));
    expect([hasEnded(world), world.wrote("delete Pod")]).toEqual([true, []]);
  });

  describe.each([
    { kind: "clique", pods: ["w-1-c-0"], podCliqueScalingGroups: undefined },
    {
      kind: "group",
      pods: ["w-1-x-0-c-0", "w-1-x-1-c-0"],
      podCliqueScalingGroups: [group("x", ["c"])],
    },
  ])("a $kind that keeps a replica down while another has the turn", ({ pods, ...shape }) => {
    /** Replica 0 has replaced one pod of two, and replica 1 uses up the set's budget. */
    function blocked() {
      const { podCliqueScalingGroups } = shape;
      const world = running({ cliques: [a, c], podCliqueScalingGroups }, 2);
      world.newPods = "starting";
      reshape(world, { cliques: [a] }).edit("2", "a");
      world.settle().turn("crashing", ...pods);
      world.newPods = "ready";
      return world.turn("ready", ...world.podsAt("2")).settle(500);
    }

    test("is kept while it may recover", () => {
      const world = blocked();
      expect(world.podsAt("2")).toHaveLength(1);
      expect(world.names("Pod")).toEqual(expect.arrayContaining(pods));
    });

    test("goes out of turn once it has nothing to lose", () => {
      const world = blocked().settle(200);
      expect([hasEnded(world), world.names("PodClique")]).toEqual([true, ["w-0-a", "w-1-a"]]);
    });

    test("stays while only it records a restart", () => {
      const world = blocked();
      const [kind, name] = shape.podCliqueScalingGroups
        ? ["PodCliqueScalingGroup", "w-1-x"]
        : ["PodClique", "w-1-c"];
      world.stepUntil(() => world.get(kind, name).metadata.annotations[Annotation.layout]);
      const annotations = { [Annotation.incarnation]: String(world.now) };
      world.patch(kind, name, { metadata: { annotations } });
      world.step((it) => it.verb === "delete" && it.target.name === name);
      expect(world.names(kind)).toContain(name);
    });
  });

  describe("that has failed in part, out of turn,", () => {
    /** Replica 0 has the turn. In replica 1, one pod of `b` crashes and the other serves. */
    function renamed(newPods: PodState) {
      const world = running({ cliques: [a, b] }, 2);
      world.newPods = "starting";
      reshape(world, { cliques: [a, c] }).settle();
      world.newPods = newPods;
      return world.turn("crashing", "w-1-b-0");
    }

    test("keeps its Ready pods until its successor serves", () => {
      const world = renamed("crashing").settle(700);
      expect(world.names("Pod")).toEqual(expect.arrayContaining(["w-1-b-1", "w-1-c-0"]));
      expect(world.turn("ready", "w-1-c-0").settle().names("PodClique")).not.toContain("w-1-b");
    });

    test("frees its room for a successor that has none", () => {
      expect(renamed("unschedulable").settle(700).names("PodClique")).not.toContain("w-1-b");
    });
  });

  test("stays until the others have taken over a restart that only it records", () => {
    const world = running({ cliques: [a, b] });
    world.patch("PodClique", "w-0-b", { metadata: { annotations: { [restartRequest]: "1" } } });
    world.step();
    reshape(world, { cliques: [a] });
    for (let second = 0; second < 10; second++, world.now += 1000)
      world.step(
        (it) => it.verb !== "patch" || !JSON.stringify(it.patch()).includes("/incarnation"),
      );
    expect(world.names("PodClique")).toEqual(["w-0-a", "w-0-b"]);
    expect(world.settle().names("PodClique")).toEqual(["w-0-a"]);
  });

  test("is still repaired under a pause when the revision that has it is deleted", () => {
    const world = running({ cliques: [a, b] }).setSpec({ updateStrategy: { paused: true } });
    const [first] = world.names("ControllerRevision");
    const { data, revision } = world.get("ControllerRevision", first);
    reshape(world, { cliques: [a, c] }).settle();
    world.remove("ControllerRevision", first, true).settle();
    expect(world.get("ControllerRevision", first)).toMatchObject({ data, revision });
    const pods = world.names("Pod");
    expect(world.restart().remove("Pod", "w-0-b-0").settle().names("Pod")).toEqual(pods);
    expect(world.names("PodClique")).toEqual(["w-0-a", "w-0-b"]);
  });

  test("has its last restart policy, even in a replica that is held on an earlier layout", () => {
    const restartPolicy = "RecreateGroupOnPodRestart";
    const world = running({ cliques: [a, b], podCliqueScalingGroups: [group("x", ["b"])] });
    world.setSpec({ updateStrategy: { paused: true } });
    const podCliqueScalingGroups = [{ ...group("x", ["b"]), restartPolicy }];
    reshape(world, { cliques: [a, b, c], podCliqueScalingGroups }).settle();
    reshape(world, { cliques: [a, c], restartPolicy }).settle();
    world.remove("Pod", "w-0-x-1-b-0").settle();
    expect(world.wrote("delete Pod")).toEqual(["w-0-x-1-b-1"]);
  });

  test("that no revision has any more rests at the set's partition, without a stall", () => {
    const world = running({ cliques: [a, b] }).setSpec({ updateStrategy: { partition: 1 } });
    const [first] = world.names("ControllerRevision");
    world.settle().remove("ControllerRevision", first).restart();
    reshape(world, { cliques: [a] }).settle();
    expect(world.names("PodClique")).toEqual(["w-0-a", "w-0-b"]);
    expect(world.condition("PodCliqueSet", "w", "UpdateInProgress")).toBe("False/Partitioned");
    world.setSpec({ updateStrategy: { partition: 0 } }).settle();
    expect(world.names("PodClique")).toEqual(["w-0-a"]);
  });

  test("that has failed goes in its turn, though the others' update waits for a restart", () => {
    const world = running({ cliques: [a, c], restartPolicy: "RecreateGroupOnPodRestart" });
    restartContainer(world.settle(), "w-0-a-0").settle(3);
    // The second restart backs off.
    restartContainer(world, "w-0-a-0").settle(2).turn("crashing", "w-0-a-0", "w-0-c-0").settle(2);
    expect(world.get("PodClique", "w-0-a").status.restartBaseline.failure).toBeDefined();
    reshape(world, { cliques: [a] }).edit("2", "a");
    // The update takes the pod that crashes before any restart is sent.
    const isRestart = (it: Action) => it.verb === "patch" && it.disrupts === true;
    world.stepUntil(
      () => !world.names("Pod").includes("w-0-a-0"),
      (it) => !isRestart(it),
    );
    world.settle(30);
    expect([world.podsAt("2").length, world.names("PodClique")]).toEqual([2, ["w-0-a"]]);
  });

  test("that has failed is restarted by its policy while it is kept for its successor", () => {
    const world = running({ cliques: [a, b], restartPolicy: "RecreateGroupOnPodRestart" });
    restartContainer(world.settle(), "w-0-a-0").settle(3);
    // The second restart backs off.
    restartContainer(world, "w-0-b-0").settle(2).turn("crashing", "w-0-b-0").settle(2);
    world.newPods = "starting";
    reshape(world, { cliques: [a, c] }).settle(60);
    expect(world.names("PodClique")).toEqual(["w-0-a", "w-0-b", "w-0-c"]);
    expect(world.wrote("delete Pod")).toContain("w-0-b-0");
  });

  test("is no longer waited for, but pods that waited keep their token", () => {
    const world = running({ cliques: [a, b], cliqueStartupType: "CliqueStartupTypeInOrder" });
    reshape(world.setSpec({ revisionHistoryLimit: 0 }), { cliques: [b] }).settle();
    expect(world.get("PodClique", "w-0-b").spec.startsAfter).toBeUndefined();
    expect(world.names("Secret")).toEqual(["w-ic-sat"]);
    expect(world.edit("2", "b").settle(10).names("Secret")).toEqual([]);
  });
});

test.for([
  { order: "is reversed", cliques: [a, b, c], after: [undefined, ["w-0-x-0-a"]] },
  { order: "stays", cliques: [b, a, c], after: [["w-0-b"], undefined] },
])("a group replica held on its old members starts when the order $order", ({ cliques, after }) => {
  const cliqueStartupType = "CliqueStartupTypeInOrder";
  const x = { ...group("x", ["a"], 1), rollingUpdate: { partition: 1 } };
  const world = running({ cliques: [b, a], cliqueStartupType, podCliqueScalingGroups: [x] });
  reshape(world, { cliques, podCliqueScalingGroups: [{ ...x, cliqueNames: ["a", "c"] }] }).settle();
  expect(world.names("PodClique")).not.toContain("w-0-x-0-c");
  const startsAfter = (name: string) => world.get("PodClique", name).spec.startsAfter;
  expect(["w-0-x-0-a", "w-0-b"].map(startsAfter)).toEqual(after);
});

describe("a rename", () => {
  test("of a group has each side start after its own members, and the rest after the new", () => {
    const shape = (name: string): SetTemplate => ({
      cliques: [a, b, c],
      cliqueStartupType: "CliqueStartupTypeInOrder",
      podCliqueScalingGroups: [group(name, ["a", "b"], 1)],
    });
    const world = running(shape("x"));
    world.newPods = "starting";
    reshape(world, shape("y")).settle();
    const after = (name: string) => world.get("PodClique", name).spec.startsAfter;
    expect(["w-0-x-0-b", "w-0-y-0-b", "w-0-c"].map(after)).toEqual([
      ["w-0-x-0-a"],
      ["w-0-y-0-a"],
      ["w-0-y-0-b"],
    ]);
  });

  test("removes the old role once the new one serves", () => {
    const world = running({ cliques: [a] }, 2);
    world.newPods = "starting";
    reshape(world, { cliques: [b] }).settle(60);
    expect(world.names("PodClique")).toEqual(["w-0-a", "w-0-b", "w-1-a"]);
    world.turn("ready", "w-0-b-0", "w-0-b-1").settle();
    expect(world.names("PodClique")).toEqual(["w-0-b", "w-1-a", "w-1-b"]);
  });

  test.each([
    {
      loss: "a drain",
      lose: (it: World) => it.remove("Pod", "w-0-a-0").remove("Pod", "w-0-a-1"),
    },
    {
      loss: "a restart",
      lose: (it: World) =>
        it.patch("PodClique", "w-0-a", { metadata: { annotations: { [restartRequest]: "now" } } }),
    },
  ])("keeps the old role through $loss while the new one does not serve", ({ lose }) => {
    const world = running({ cliques: [a] });
    world.newPods = "starting";
    lose(
      reshape(world, { cliques: [b] })
        .settle(60)
        .forget(),
    ).settle(60);
    expect(world.wrote("create Pod")).toEqual(expect.arrayContaining(["w-0-a-0", "w-0-a-1"]));
    expect(world.names("PodClique")).toEqual(["w-0-a", "w-0-b"]);
  });

  test.each([
    { replicas: 1, left: ["w-0-a", "w-0-b"], serving: 1 },
    { replicas: 3, left: ["w-0-b", "w-1-a", "w-2-a"], serving: 2 },
  ])("without room, in $replicas replicas, keeps $serving", ({ replicas, left, serving }) => {
    const world = running({ cliques: [a] }, replicas);
    world.newPods = "unschedulable";
    reshape(world, { cliques: [b] }).settle(600);
    expect([world.names("PodClique"), available(world)]).toEqual([left, serving]);
  });

  test("that is undone half way restarts nothing", () => {
    const world = running({ cliques: [a] }, 2);
    world.newPods = "crashing";
    reshape(world, { cliques: [b] }).settle();
    reshape(world, { cliques: [a] }).settle();
    expect(world.names("PodClique")).toEqual(["w-0-a", "w-1-a"]);
    expect([hasEnded(world), world.wrote("create Pod")]).toEqual([true, []]);
  });
});

describe.each([
  { hold: "a pause", updateStrategy: { paused: true } },
  { hold: "a partition", updateStrategy: { partition: 2 } },
])("under $hold", ({ updateStrategy }) => {
  test("a replica keeps its roles at their sizes, also when they are lost or it is new", () => {
    const world = running({ cliques: [clique("a", 1)] });
    reshape(world, { cliques: [clique("a", 3)] }).settle();
    reshape(world.setSpec({ updateStrategy, revisionHistoryLimit: 0 }), { cliques: [b] }).settle();
    expect(world.names("Pod")).toEqual(["w-0-a-0", "w-0-a-1", "w-0-a-2"]);
    expect(podgroups(world, "w-0")).toEqual(["w-0-a:1"]);
    world.remove("PodClique", "w-0-a").setSpec({ replicas: 2 }).settle();
    expect(world.names("PodClique")).toEqual(["w-0-a", "w-1-a"]);
    world.setSpec({ updateStrategy: null }).settle(10);
    expect(world.names("PodClique")).toEqual(["w-0-b", "w-1-b"]);
  });

  test("a new minimum and startup order wait, and then restart nothing", () => {
    const cliqueStartupType = "CliqueStartupTypeExplicit";
    const world = running({ cliques: [a, b], cliqueStartupType }).setSpec({ updateStrategy });
    const edited = clique("b", 2, { minAvailable: 1, startsAfter: ["a"] });
    reshape(world, { cliques: [a, edited] }).settle();
    expect(world.wrote("patch PodClique")).toEqual([]);
    world.setSpec({ updateStrategy: null }).settle();
    const { spec } = world.get("PodClique", "w-0-b");
    expect(spec).toMatchObject({ minAvailable: 1, startsAfter: ["w-0-a"] });
    expect(podgroups(world, "w-0")).toEqual(["w-0-a:2", "w-0-b:1"]);
    expect([hasEnded(world), world.wrote("delete Pod")]).toEqual([true, []]);
  });
});

test("a higher minimum applies once it is met", () => {
  const world = running({ cliques: [a], terminationDelay: "10s" });
  world.newPods = "unschedulable";
  reshape(world, { cliques: [clique("a", 3, { minAvailable: 3 })] }).settle(600);
  expect([podgroups(world, "w-0"), available(world)]).toEqual([["w-0-a:2"], 1]);
  expect([hasEnded(world), world.wrote("delete Pod")]).toEqual([false, []]);
  world.turn("ready", "w-0-a-2").settle();
  expect([podgroups(world, "w-0"), hasEnded(world)]).toEqual([["w-0-a:3"], true]);
});

describe.each(["RollingRecreate", "Coherent"])("under %s, a group", (type) => {
  test.each([
    { change: "gains a member", before: [b], after: [b, c], pods: "3" },
    { change: "loses one", before: [b, c], after: [c], pods: "1" },
    { change: "swaps its only one", before: [b], after: [c], pods: "1" },
    { change: "reorders them", before: [b, c], after: [c, b], pods: "3" },
  ])("that $change rolls one replica at a time", ({ before, after, pods }) => {
    const names = (members: (typeof a)[]) => members.map(({ name }) => name);
    const template = (members: (typeof a)[]) => ({
      cliques: [a, ...members],
      podCliqueScalingGroups: [group("x", names(members), 3)],
    });
    const world = running(template(before)).setSpec({ updateStrategy: { type } });
    const uids = () => world.names("Pod").map((it) => [it, world.get("Pod", it).metadata.uid]);
    const first = Object.fromEntries(uids());
    const kept = () => uids().flatMap(([name, uid]) => (first[name] === uid ? name : []));
    world.newPods = "starting";
    reshape(world, template(after)).settle(60);
    const units = new Set(kept().flatMap((it) => /x-\d/.exec(it) ?? []));
    expect(units.size).toBe(2);

    world.newPods = "ready";
    world.turn("ready", ...world.names("Pod")).settle(20);
    expect([hasEnded(world), kept()]).toEqual([true, ["w-0-a-0", "w-0-a-1"]]);
    expect(world.names("PodClique")).toHaveLength(1 + 3 * after.length);
    const { env } = world.get("Pod", "w-0-x-2-c-0").spec.containers[0];
    expect(env).toContainEqual({ name: "GROVE_PCSG_TEMPLATE_NUM_PODS", value: pods });
  });
});

test("under OnDelete, roles come and go at once, and members change with a lost pod", () => {
  const template = (members: string[]) => [group("x", members)];
  const world = running({ cliques: [a, b], podCliqueScalingGroups: template(["b"]) });
  world.setSpec({ updateStrategy: { type: "OnDelete" } });
  reshape(world, { cliques: [clique("d"), b, c], podCliqueScalingGroups: template(["b", "c"]) });
  expect(world.settle().names("PodClique")).toEqual(["w-0-d", "w-0-x-0-b", "w-0-x-1-b"]);
  world.remove("Pod", "w-0-x-1-b-0").settle();
  expect(world.wrote("create PodClique")).toEqual(["w-0-d", "w-0-x-1-c"]);
});

test("under OnDelete, a member that is to go stays as it is, whatever the operator saw first", () => {
  const world = running({ cliques: [a, b], podCliqueScalingGroups: [group("x", ["a", "b"])] });
  world.setSpec({ updateStrategy: { type: "OnDelete" } });
  reshape(world, { cliques: [b, c], podCliqueScalingGroups: [group("x", ["c", "b"])] });
  const { writes } = world.settle().restart().settle();
  expect(writes.filter((it) => /^(create|patch|delete) PodClique /.test(it))).toEqual([]);
});

describe("a new topology constraint", () => {
  const topologyConstraint = { topologyName: "net", pack: { required: "rack" } };
  const binding = { metadata: { name: "net" }, spec: { levels: [{ domain: "rack", key: "r" }] } };
  const template = { cliques: [a, b], podCliqueScalingGroups: [group("x", ["b"])] };
  function constrained(edit: object): World {
    const settings = { ...enforcedGangs, schedulers: ["kai-scheduler"], topologyAware: true };
    const labels = { "kai.scheduler/queue": "q" };
    const set = { ...setOf("w", template, 2), metadata: { name: "w", labels } };
    const options = { ...settings, defaultScheduler: "kai-scheduler" };
    const world = new World(set, options, new Map([["net", binding]])).settle();
    world.newPods = "starting";
    return reshape(world, { ...template, ...edit }).settle(60);
  }
  const isPacked = (world: World, gang: string) =>
    JSON.stringify(world.get("PodGang", gang).spec).includes('"required":"r"');

  test.each([
    { of: "the set", edit: { topologyConstraint }, pods: 6, packed: ["w-0", "w-0-x-0"] },
    { of: "a clique", edit: { cliques: [{ ...a, topologyConstraint }, b] }, pods: 2 },
    {
      of: "a group",
      edit: { podCliqueScalingGroups: [{ ...group("x", ["b"]), topologyConstraint }] },
      pods: 2,
    },
  ])("of $of restarts together the pods that share a domain", ({ edit, pods, packed }) => {
    const world = constrained(edit);
    const gangs = world.names("PodGang").filter((it) => isPacked(world, it));
    expect(gangs).toEqual(packed ?? [gangOf(world, world.wrote("delete Pod")[0])]);
    expect(world.wrote("delete Pod")).toHaveLength(pods);

    world.newPods = "ready";
    world.turn("ready", ...world.names("Pod")).settle(20);
    const deleted = world.wrote("delete Pod");
    expect([hasEnded(world), new Set(deleted).size]).toEqual([true, deleted.length]);
    expect(isPacked(world, "w-1")).toBe(true);
  });
});
