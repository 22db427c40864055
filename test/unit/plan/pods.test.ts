import { describe, expect, test } from "vitest";
import { clique, setOf, workload } from "../../support/cluster-sets.ts";
import { enforcedGangs, World } from "../../support/plan-world.ts";

const four = () => World.running(setOf("w", { cliques: [clique("a", 4, { minAvailable: 1 })] }));

describe("scale-in", () => {
  test.each([
    { rule: "equal pods go from the highest index", given: four, gone: ["w-0-a-3", "w-0-a-2"] },
    {
      rule: "a pod without a node goes before an unready one",
      given: () => four().turn("starting", "w-0-a-1").turn("pending", "w-0-a-0"),
      gone: ["w-0-a-0", "w-0-a-1"],
    },
    {
      rule: "outdated pods go before current ones",
      given: () =>
        four()
          .setSpec({ updateStrategy: { type: "OnDelete" } })
          .edit("2", "a")
          .settle()
          .remove("Pod", "w-0-a-3")
          .settle(),
      gone: ["w-0-a-2", "w-0-a-1"],
    },
  ])("$rule", ({ given, gone }) => {
    expect(given().scale("PodClique", "w-0-a", 2).settle().wrote("delete Pod")).toEqual(gone);
  });

  test("a terminating pod is never picked, and counts for nothing", () => {
    const world = four().turn("terminating", "w-0-a-3").scale("PodClique", "w-0-a", 3).settle();
    expect(world.wrote("delete Pod")).toEqual([]);
    expect(world.get("PodClique", "w-0-a").status).toMatchObject({ replicas: 3, readyReplicas: 3 });
  });
});

describe("replacement", () => {
  test.each(["failed", "terminating"] as const)("a %s pod's index is filled again", (state) => {
    expect(four().turn(state, "w-0-a-1").settle(0).wrote("create Pod")).toEqual(["w-0-a-1"]);
  });

  test("without its revision, a clique's template is what was copied to it, and no more", () => {
    const labelled = { ...clique("a"), labels: { ours: "1" } };
    const world = World.running(setOf("w", { cliques: [labelled] }));
    const [first] = world.names("ControllerRevision");
    world.patch("PodClique", "w-0-a", { metadata: { labels: { theirs: "1" } } });
    world
      .setSpec({ updateStrategy: { paused: true } })
      .edit("2", "a")
      .settle();
    world.remove("ControllerRevision", first).remove("Pod", "w-0-a-0").settle();
    const { labels } = world.get("Pod", "w-0-a-0").metadata;
    expect([labels.ours, labels.theirs]).toEqual(["1", undefined]);
    world.setSpec({ updateStrategy: { paused: false } }).settle();
    expect(world.get("PodClique", "w-0-a").metadata.labels.theirs).toBe("1");
  });

  test("a crashing pod is kept", () => {
    const world = four().turn("crashing", "w-0-a-1").settle();
    expect([...world.wrote("create Pod"), ...world.wrote("delete Pod")]).toEqual([]);
  });

  test("pods that stop at once are not replaced in a tight loop", () => {
    const world = new World(setOf("w", { cliques: [clique("a")] }));
    world.newPods = "failed";
    world.settle(2);
    expect(world.wrote("create Pod")).toHaveLength(1);
  });
});

describe("scaling", () => {
  const resize = (world: World, replicas: number) =>
    world.setSpec({ template: { cliques: [clique("a", replicas, { minAvailable: 1 })] } }).settle();

  test("a template's replicas resizes only the children that nobody has scaled", () => {
    const world = four().setSpec({ replicas: 2 }).settle().scale("PodClique", "w-1-a", 2);
    resize(world, 5);
    const sizes = ["w-0-a", "w-1-a"].map((name) => world.get("PodClique", name).spec.replicas);
    expect(sizes).toEqual([5, 2]);
  });

  test("a template's replicas, lowered and at once raised again, cost no pod", () => {
    const sized = (replicas: number) => ({
      cliques: [clique("a", replicas, { minAvailable: 1 }), clique("b")],
      podCliqueScalingGroups: [{ name: "x", cliqueNames: ["b"], replicas, minAvailable: 1 }],
    });
    const world = World.running(setOf("w", sized(2))).setSpec({ template: sized(1) });
    world.step();
    expect(world.get("PodClique", "w-0-a").spec.replicas).toBe(1);
    world.setSpec({ template: sized(3) }).settle();
    expect(world.writes.filter((write) => write.startsWith("delete"))).toEqual([]);
    expect(world.names("Pod")).toHaveLength(6);
  });

  test("no pod is made for a group replica that the template has just dropped", () => {
    const sized = (replicas: number) => ({
      cliques: [clique("b")],
      podCliqueScalingGroups: [{ name: "x", cliqueNames: ["b"], replicas }],
    });
    const world = World.running(setOf("w", sized(2))).remove("Pod", "w-0-x-1-b-0");
    expect(
      world
        .setSpec({ template: sized(1) })
        .settle()
        .wrote("create Pod"),
    ).toEqual([]);
  });

  test("an idle clique leaves its gang and is no breach", () => {
    const world = World.running(workload("strict")).scale("PodClique", "w-0-a", 0).settle();
    const podgroups = world.get("PodGang", "w-0").spec.podgroups.map((it) => it.name);
    expect(podgroups).toEqual(["w-0-x-0-b", "w-0-x-0-c", "w-0-x-1-b", "w-0-x-1-c"]);
    expect(world.condition("PodClique", "w-0-a", "MinAvailableBreached")).toBe(
      "False/SufficientReadyPods",
    );
    expect(world.condition("PodCliqueSet", "w", "Ready")).toBe("True/ReplicasAvailable");
  });

  test("scaling a member renumbers those after it, and restarts none", () => {
    const world = World.running(workload("elastic")).scale("PodClique", "w-0-x-0-b", 2).settle();
    const { labels } = world.get("Pod", "w-0-x-0-c-0").metadata;
    expect(labels["grove.io/podcliquescalinggroup-pod-index"]).toBe("2");
    expect(world.wrote("delete Pod")).toEqual([]);
  });

  test("a group scaled past the limits keeps its size, and says so", () => {
    const world = World.running(workload("elastic"));
    world.scale("PodCliqueScalingGroup", "w-0-x", 100_000).settle();
    expect(world.names("Pod")).toHaveLength(10);
    expect(world.get("PodCliqueScalingGroup", "w-0-x").status.lastErrors[0].description).toMatch(
      /spec.replicas/,
    );
  });

  test("nor does it take back a replica that is still terminating", () => {
    const podCliqueScalingGroups = [{ name: "x", cliqueNames: ["b"], replicas: 3 }];
    const world = World.running(setOf("w", { cliques: [clique("b", 1)], podCliqueScalingGroups }));
    world.hold("PodClique", "w-0-x-2-b").scale("PodCliqueScalingGroup", "w-0-x", 2).settle();
    world.scale("PodCliqueScalingGroup", "w-0-x", 1_000_000).settle();
    expect(world.get("PodCliqueScalingGroup", "w-0-x").status.replicas).toBe(2);
  });

  test("a set scaled to zero keeps only its revision", () => {
    const world = World.running(workload("elastic")).setSpec({ replicas: 0 }).settle();
    const kinds = ["Pod", "PodClique", "PodCliqueScalingGroup", "PodGang", "Service"];
    expect(kinds.flatMap((kind) => world.names(kind))).toEqual([]);
    expect(world.names("ControllerRevision")).toHaveLength(1);
  });
});

describe("gates", () => {
  const gated = (world: World) =>
    world.names("Pod").filter((it) => world.get("Pod", it).spec.schedulingGates);

  test("where nothing enforces gangs, only a scaled gang waits, and only for its base", () => {
    const world = new World(workload("elastic"));
    world.newPods = "pending";
    expect(gated(world.settle())).toEqual([
      "w-0-x-1-b-0",
      "w-0-x-1-c-0",
      "w-0-x-1-c-1",
      "w-0-x-1-c-2",
    ]);
    expect(gated(world.turn("starting", "w-0-a-0", "w-0-x-0-b-0", "w-0-x-0-c-0").settle())).toEqual(
      [],
    );
  });

  test("no gate lifts before the gang lists all of its minimum", () => {
    const world = new World(workload("strict"), enforcedGangs);
    const { writes } = world.settle();
    const firstLift = writes.findIndex((write) => write.startsWith("patch Pod "));
    expect(world.wrote("patch Pod")).toHaveLength(10);
    expect(firstLift).toBeGreaterThan(
      writes.findLastIndex((write) => write.startsWith("create Pod")),
    );
  });

  test("a gang is not released while the update replaces part of it", () => {
    const world = World.running(setOf("w", { cliques: [clique("p"), clique("d")] }), enforcedGangs);
    world.setSpec({ updateStrategy: { type: "Coherent" } }).edit("2", "p", "d");
    world.stepUntil(
      () => world.get("PodGang", "w-0-step1")?.spec.podgroups[0].podReferences.length,
    );
    world.forget().edit("3", "p").settle();
    expect(world.writes.filter((it) => it.endsWith("Pod w-0-p-0"))).toEqual(
      ["delete", "create", "patch"].map((verb) => `${verb} Pod w-0-p-0`),
    );
    expect(world.writes.indexOf("patch Pod w-0-d-0")).toBeGreaterThan(
      world.writes.indexOf("create Pod w-0-p-0"),
    );
  });

  test("a running gang that was made anew does not wait for the update that waits for it", () => {
    const podCliqueScalingGroups = [
      { name: "x", cliqueNames: ["a"], replicas: 2, minAvailable: 2 },
    ];
    const template = { cliques: [clique("a")], podCliqueScalingGroups };
    const world = World.running(setOf("w", template), enforcedGangs).edit("2", "a");
    world.stepUntil(() => world.get("PodCliqueScalingGroup", "w-0-x").status.updateProgress);
    world.remove("PodGang", "w-0").scale("PodClique", "w-0-x-1-a", 2).settle(60);
    expect(world.podsAt("2")).toHaveLength(3);
    expect(gated(world)).toEqual([]);
  });

  test("other controllers' gates stay", () => {
    const podSpec = {
      containers: [{ name: "c", image: "i" }],
      schedulingGates: [{ name: "example.com/quota" }],
    };
    const world = World.running(
      setOf("w", { cliques: [clique("a", 1, { podSpec })] }),
      enforcedGangs,
    );
    expect(world.get("Pod", "w-0-a-0").spec.schedulingGates).toEqual([
      { name: "example.com/quota" },
    ]);
  });
});

describe("repair", () => {
  test("an old revision gets back a label that it lost", () => {
    const world = World.running(workload("strict"));
    const { metadata } = world.get("ControllerRevision", world.names("ControllerRevision")[0]);
    const labels = { "app.kubernetes.io/managed-by": "other" };
    world.edit("v2", "a").settle();
    world.patch("ControllerRevision", metadata.name, { metadata: { labels } }).settle();
    expect(world.get("ControllerRevision", metadata.name).metadata.labels).toEqual(metadata.labels);
  });

  test("an edited clique is restored, and others' labels stay", () => {
    const world = World.running(workload("strict"));
    const before = world.get("PodClique", "w-0-x-0-b");
    const labels = { "grove.io/pod-template-hash": "junk", "example.com/team": "x" };
    const podSpec = { containers: [{ name: "main", image: "other" }] };
    const after = world
      .patch("PodClique", "w-0-x-0-b", { metadata: { labels }, spec: { podSpec } })
      .settle()
      .get("PodClique", "w-0-x-0-b");
    expect(after.spec).toEqual(before.spec);
    expect(after.metadata.labels).toEqual({ ...before.metadata.labels, "example.com/team": "x" });
    expect(world.wrote("delete Pod")).toEqual([]);
  });

  test("an invalid edit changes nothing, and lost pods still come back", () => {
    const world = World.running(workload("strict"));
    world.setSpec({ template: { cliques: [clique("a", 9, { minAvailable: 2 })] } }).settle();
    world.remove("Pod", "w-0-x-1-c-2").settle();
    expect(world.condition("PodCliqueSet", "w", "Ready")).toBe("False/Invalid");
    expect(world.names("Pod")).toHaveLength(10);
    expect(world.wrote("create Pod")).toEqual(["w-0-x-1-c-2"]);
  });
});
