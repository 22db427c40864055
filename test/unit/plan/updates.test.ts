import { describe, expect, test } from "vitest";
import { clique, setOf, workload } from "../../support/cluster-sets.ts";
import { World } from "../../support/plan-world.ts";

/** Replacements stay in their startup probe, so each row shows one move of the update. */
function slow(set) {
  const world = World.running(set);
  world.newPods = "starting";
  return world;
}
const single = (options = {}, replicas = 1) =>
  slow(setOf("w", { cliques: [clique("a", 3, { minAvailable: 1, ...options })] }, replicas));
const progress = (world: World) => world.get("PodCliqueSet").status.updateProgress;

describe("which pods go next", () => {
  test.each([
    {
      rule: "ready pods go one at a time",
      given: () => single().edit("2", "a"),
      gone: ["w-0-a-0"],
    },
    {
      rule: "failing pods go at once, and ready ones wait for them",
      given: () => single().turn("crashing", "w-0-a-1", "w-0-a-2").edit("2", "a"),
      gone: ["w-0-a-1", "w-0-a-2"],
    },
    {
      rule: "a starting pod of an abandoned update goes first",
      given: () => single().edit("2", "a").settle().forget().edit("3", "a"),
      gone: ["w-0-a-0"],
    },
    {
      rule: "maxUnavailable widens the move",
      given: () => single({ rollingUpdate: { maxUnavailable: "67%" } }).edit("2", "a"),
      gone: ["w-0-a-0", "w-0-a-1"],
    },
    {
      rule: "with surge and no unavailability, nothing goes before the surge is ready",
      given: () => single({ rollingUpdate: { maxUnavailable: 0, maxSurge: 1 } }).edit("2", "a"),
      gone: [],
    },
    {
      rule: "set replicas take turns",
      given: () => single({}, 3).edit("2", "a"),
      gone: ["w-0-a-0"],
    },
    {
      rule: "a broken set replica goes first",
      given: () => single({ minAvailable: 3 }, 3).turn("crashing", "w-2-a-1").edit("2", "a"),
      gone: ["w-2-a-1"],
    },
    {
      rule: "a bad template stops at one replica even when all are broken",
      given: () => single({}, 2).turn("crashing", "w-0-a-0", "w-1-a-0").edit("2", "a"),
      gone: ["w-0-a-0"],
    },
    {
      rule: "a second edit does not start a second replica",
      given: () => single({}, 2).edit("2", "a").settle().forget().edit("3", "a"),
      gone: ["w-0-a-0"],
    },
    {
      rule: "a partition spares the replicas below it",
      given: () =>
        single({}, 3)
          .setSpec({ updateStrategy: { partition: 2 } })
          .edit("2", "a"),
      gone: ["w-2-a-0"],
    },
    {
      rule: "a group replica goes whole, unchanged members too",
      given: () => slow(workload("strict")).edit("2", "b"),
      gone: ["w-0-x-0-b-0", "w-0-x-0-c-0", "w-0-x-0-c-1", "w-0-x-0-c-2"],
    },
    {
      rule: "OnDelete takes nothing down",
      given: () => slow(workload("manual")).edit("2", "a", "b"),
      gone: [],
    },
  ])("$rule", ({ given, gone }) => {
    expect(given().settle().wrote("delete Pod")).toEqual(gone);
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
    const world = slow(setOf("w", sized(2)))
      .edit("2", "a")
      .settle();
    world.turn("ready", first).setSpec({ template: sized(4) });
    expect(world.edit("2", "a").forget().settle().wrote("delete Pod")).toEqual([]);
    expect(world.podsAt("2")).toHaveLength(3);
  });

  test("a group replica whose pods await adoption is not taken for broken", () => {
    const podCliqueScalingGroups = [{ name: "x", cliqueNames: ["a"], replicas: 2 }];
    const world = slow(setOf("w", { cliques: [clique("a")], podCliqueScalingGroups }));
    world.edit("2", "a").settle().forget();
    world.patch("Pod", "w-0-x-1-a-0", { metadata: { ownerReferences: null } }).settle();
    expect(world.wrote("patch Pod")).toEqual(["w-0-x-1-a-0"]);
    expect(world.wrote("delete Pod")).toEqual([]);
  });

  test.each([
    { kind: "Pod", name: "w-1-b-0" },
    { kind: "PodClique", name: "w-1-b" },
    { kind: "PodCliqueScalingGroup", name: "w-1-x" },
  ])("a set replica is not taken for down while its $kind awaits adoption", ({ kind, name }) => {
    const cliques = [clique("a", 2), clique("b", 1), clique("c", 1)];
    const podCliqueScalingGroups = [{ name: "x", cliqueNames: ["c"], replicas: 1 }];
    const world = slow(setOf("w", { cliques, podCliqueScalingGroups }, 2)).edit("2", "a");
    for (const pod of ["w-0-a-0", "w-0-a-1"]) world.settle().turn("ready", pod);
    world.settle().turn("starting", "w-0-b-0").turn("ready", "w-1-a-0").settle().forget();
    world.patch(kind, name, { metadata: { ownerReferences: null } }).settle();
    expect(world.wrote(`patch ${kind}`)).toEqual([name]);
    expect(world.wrote("delete Pod")).toEqual([]);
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

  test("a group's record of an edit waits for the pods of replicas that were scaled away", () => {
    const podCliqueScalingGroups = [{ name: "x", cliqueNames: ["a"], replicas: 1 }];
    const world = slow(setOf("w", { cliques: [clique("a", 1)], podCliqueScalingGroups }));
    const group = () => world.get("PodCliqueScalingGroup", "w-0-x").status;
    world.hold("PodClique", "w-0-x-0-a");
    world.scale("PodCliqueScalingGroup", "w-0-x", 0).edit("2", "a").settle();
    expect([world.names("Pod").length, group().updateProgress]).toEqual([1, undefined]);
    world.remove("PodClique", "w-0-x-0-a").settle();
    expect([world.names("Pod"), group().updateProgress.updateEndedAt]).toEqual([
      [],
      expect.any(String),
    ]);
  });

  test("but not for those that the edit leaves as they are", () => {
    const podCliqueScalingGroups = [{ name: "x", cliqueNames: ["b"], replicas: 2 }];
    const cliques = [clique("a", 1), clique("b", 1)];
    const world = World.running(setOf("w", { cliques, podCliqueScalingGroups }));
    world.hold("PodClique", "w-0-x-1-b").scale("PodCliqueScalingGroup", "w-0-x", 1).settle();
    const { status } = world.edit("2", "a").settle().get("PodCliqueScalingGroup", "w-0-x");
    expect(status.currentPodCliqueSetGenerationHash).toBe(
      world.get("PodCliqueSet").status.currentGenerationHash,
    );
  });
});

describe("what a lost pod is replaced with", () => {
  const paused = { updateStrategy: { paused: true } };
  test.each([
    { rule: "a standalone pod keeps its template", spec: {}, lost: "w-1-a-1", revision: undefined },
    {
      rule: "a member matches its group replica",
      spec: {},
      lost: "w-1-x-0-c-1",
      revision: undefined,
    },
    { rule: "a pause keeps the old template", spec: paused, lost: "w-1-a-1", revision: undefined },
  ])("$rule", ({ spec, lost, revision }) => {
    const world = World.running(workload("strict")).setSpec({ replicas: 2 }).settle();
    world.newPods = "starting";
    world.edit("2", "a", "c").settle().setSpec(spec).settle().remove("Pod", lost).settle();
    expect(world.podsAt(revision)).toContain(lost);
  });
});

describe("the end of an update", () => {
  test("comes only when the last replacement is ready", () => {
    const world = slow(setOf("w", { cliques: [clique("a")] }))
      .edit("2", "a")
      .settle()
      .edit("3", "a")
      .settle();
    expect(progress(world)).toMatchObject({ podCliquesUpdateProgress: "0/1" });
    expect(progress(world).updateEndedAt).toBeUndefined();
    world.turn("ready", "w-0-a-0").settle();
    expect(progress(world)).toMatchObject({
      podCliquesUpdateProgress: "1/1",
      updateEndedAt: expect.any(String),
    });
    expect(world.podsAt("3")).toEqual(["w-0-a-0"]);
  });

  test("leaves no surge and no gap", () => {
    const rollingUpdate = { maxUnavailable: 0, maxSurge: 2 };
    const world = World.running(setOf("w", { cliques: [clique("a", 3, { rollingUpdate })] }));
    const sizes = new Set();
    world.edit("2", "a").settle(5, () => sizes.add(world.names("Pod").length));
    expect([Math.min(...sizes), Math.max(...sizes)]).toEqual([3, 5]);
    expect(world.podsAt("2")).toEqual(["w-0-a-0", "w-0-a-1", "w-0-a-2"]);
  });

  test("closes the gaps that a scale-in left, if it surges", () => {
    const rollingUpdate = { maxUnavailable: 0, maxSurge: 1 };
    const world = World.running(
      setOf("w", { cliques: [clique("a", 6, { minAvailable: 1, rollingUpdate })] }),
    );
    world.turn("pending", "w-0-a-0", "w-0-a-1", "w-0-a-2").scale("PodClique", "w-0-a", 3).settle();
    expect(world.edit("2", "a").settle().names("Pod")).toEqual(["w-0-a-0", "w-0-a-1", "w-0-a-2"]);
    expect(progress(world).updateEndedAt).toBeDefined();
  });

  test("repeats a takedown that timed out only while the budget still allows it", () => {
    const doubting = () => {
      const world = single().edit("2", "a").settle().forget();
      return world.turn("ready", "w-0-a-0").doubt("Pod", "w-0-a-1");
    };
    expect(doubting().settle().wrote("delete Pod")).toEqual(["w-0-a-1"]);
    expect(doubting().turn("crashing", "w-0-a-0").settle().wrote("delete Pod")).toEqual([]);
  });

  test.each([1, 3])("holds such a repeat to the set's budget, at minimum %i", (minimum) => {
    const doubting = () => {
      const world = single({ minAvailable: minimum }, 2).edit("2", "a").settle().forget();
      return world.turn("ready", "w-0-a-0").doubt("Pod", "w-0-a-1");
    };
    expect(doubting().settle().wrote("delete Pod")).toEqual(["w-0-a-1"]);
    expect(doubting().setSpec({ replicas: 3 }).settle().wrote("delete Pod")).toEqual([]);
  });

  test("is not marked ended while the set's latest template can't be acted on", () => {
    const world = slow(setOf("w", { cliques: [clique("a")] }))
      .edit("2", "a")
      .settle();
    world.setSpec({ template: { cliques: [clique("a"), clique("a")] } });
    world.turn("ready", "w-0-a-0").settle();
    expect(world.get("PodClique", "w-0-a").status.updateProgress.updateEndedAt).toBeUndefined();
    expect(progress(world).updateEndedAt).toBeUndefined();
  });

  test("keeps a surge that its revision doesn't record, through an invalid edit", () => {
    const world = single({});
    world.newPods = "starting";
    const [edited] = world.edit("2", "a").settle().get("PodCliqueSet").spec.template.cliques;
    const surging = { ...edited, rollingUpdate: { maxSurge: 1 } };
    const pods = world
      .setSpec({ template: { cliques: [surging] } })
      .settle()
      .names("Pod");
    world.setSpec({ template: { cliques: [surging, surging] } }).settle();
    expect(world.condition("PodCliqueSet", "w", "Ready")).toBe("False/Invalid");
    expect(world.names("Pod")).toEqual(pods);
  });

  test("does not replace a surge pod that a second edit has outdated", () => {
    const world = single({ rollingUpdate: { maxUnavailable: 0, maxSurge: 1 } });
    world.settle().edit("2", "a").settle().turn("ready", "w-0-a-3").settle();
    world.newPods = "ready";
    world.turn("ready", "w-0-a-0").forget().edit("3", "a").settle();
    expect(world.wrote("create Pod").sort()).toEqual(["w-0-a-0", "w-0-a-1", "w-0-a-2"]);
  });

  test("waits for minReadySeconds between pods", () => {
    const world = World.running(
      setOf("w", { cliques: [clique("a", 2, { rollingUpdate: { minReadySeconds: 60 } })] }),
    );
    expect(world.settle(70).edit("2", "a").settle(59).podsAt("2")).toHaveLength(1);
    expect(world.message("PodCliqueSet", "w", "UpdateInProgress")).toMatch(/minReadySeconds/);
    expect(world.settle(5).podsAt("2")).toHaveLength(2);
  });

  test("holds a second edit to minReadySeconds too", () => {
    const rollingUpdate = { minReadySeconds: 60 };
    const world = World.running(setOf("w", { cliques: [clique("a", 2, { rollingUpdate })] }));
    world.settle(70).edit("2", "a").settle().edit("3", "a").settle(30);
    expect(world.podsAt(undefined)).toEqual(["w-0-a-1"]);
  });

  test("needs no restart for a member that is idle", () => {
    const world = World.running(workload("strict")).scale("PodClique", "w-0-x-0-b", 0).settle();
    const gone = world.forget().edit("2", "b").settle().wrote("delete Pod");
    expect(gone.filter((name) => name.startsWith("w-0-x-0"))).toEqual([]);
    expect(progress(world).updateEndedAt).toBeDefined();
  });

  test("is reported late by the deadline, which names the pod", () => {
    const world = single({ rollingUpdate: { progressDeadline: "1m" } })
      .edit("2", "a")
      .settle(59);
    expect(world.condition("PodCliqueSet", "w", "UpdateInProgress")).toBe("True/Progressing");
    expect(world.settle().get("PodCliqueSet").status.conditions).toContainEqual(
      expect.objectContaining({
        reason: "ProgressDeadlineExceeded",
        message: expect.stringMatching(/pod w-0-a-\d+ is still starting/),
      }),
    );
  });
});

describe("revisions", () => {
  const podSpec = (resources) => ({ containers: [{ name: "c", image: "i", resources }] });
  const sized = (resources) => ({ cliques: [clique("a", 1, { podSpec: podSpec(resources) })] });

  test("hashes are pinned, since stored objects carry them", () => {
    const world = World.running(setOf("w", sized({ requests: { cpu: "500m" } })));
    expect(world.get("Pod", "w-0-a-0").metadata.labels["grove.io/pod-template-hash"]).toBe(
      "888e7fdd5623c2b3",
    );
    expect(world.names("ControllerRevision")).toEqual(["w-4843b70989647d91"]);
  });

  test("a template that is only spelt differently rolls nothing", () => {
    const world = World.running(setOf("w", sized({ requests: { cpu: "500m" } })));
    world.setSpec({ template: sized({ requests: { cpu: 0.5 }, limits: {} }) }).settle();
    expect(world.writes).toEqual(["report PodCliqueSet w"]);
  });

  test.for(["2", "3"])(
    "of two revisions recorded under one number, the template's (%s) moves up",
    (version) => {
      const world = single().edit("2", "a").settle().edit("3", "a").settle();
      const numberOf = (name) => world.get("ControllerRevision", name).revision;
      const { updateRevision: third } = world.get("PodCliqueSet").status;
      world.patch("ControllerRevision", third, { revision: 2 }).edit(version, "a").settle();
      expect(numberOf(world.get("PodCliqueSet").status.updateRevision)).toBe(3);
      expect(world.names("ControllerRevision").map(numberOf).sort()).toEqual([1, 2, 3]);
    },
  );

  test("history is bounded, but keeps what a pod still runs", () => {
    const world = single().setSpec({
      revisionHistoryLimit: 1,
      updateStrategy: { type: "OnDelete" },
    });
    const [original] = world.names("ControllerRevision");
    for (const revision of ["2", "3", "4", "5"]) world.edit(revision, "a").settle();
    expect(world.names("ControllerRevision")).toHaveLength(3);
    expect(world.names("ControllerRevision")).toContain(original);
  });
});
