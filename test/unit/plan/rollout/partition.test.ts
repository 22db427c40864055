import { describe, expect, test } from "vitest";
import { Label } from "../../../../src/api/labels.ts";
import { clique, setOf } from "../../../support/cluster-sets.ts";
import { hasEnded, layouts, paces, progress, restarts } from "../../../support/plan-fixtures.ts";
import { World } from "../../../support/plan-world.ts";

/** Sets the partition of these cliques and groups. */
function withPartition(world: World, partition: number | undefined, ...names: string[]): World {
  const { cliques, podCliqueScalingGroups } = world.get("PodCliqueSet").spec.template;
  const change = (it) =>
    names.includes(it.name) ? { ...it, rollingUpdate: { ...it.rollingUpdate, partition } } : it;
  const template = {
    cliques: cliques.map(change),
    podCliqueScalingGroups: podCliqueScalingGroups?.map(change) ?? null,
  };
  return world.setSpec({ template });
}

const update = (world: World) => world.condition("PodCliqueSet", "w", "UpdateInProgress");

describe.each(layouts)("in a $kind", ({ kind, size, template }) => {
  const [child, role] = kind === "group" ? ["PodCliqueScalingGroup", "x"] : ["PodClique", "a"];
  const podOf = (unit: number, replica = 0) =>
    kind === "group" ? `w-${replica}-x-${unit}-a-0` : `w-${replica}-a-${unit}`;
  /** The revision of each unit, by index. */
  const units = (world: World, replica = 0) =>
    [0, 1, 2, 3, 4, 5, 6]
      .flatMap((unit) => world.get("Pod", podOf(unit, replica)) ?? [])
      .map(({ metadata }) => metadata.annotations?.revision ?? "1")
      .join("");
  const setPartition = (world: World, partition: number) => withPartition(world, partition, role);
  const scale = (world: World, replicas: number) => world.scale(child, `w-0-${role}`, replicas);

  describe.each(paces)("under $pace", ({ type, rollingUpdate }) => {
    const running = (partition: number, replicas = 1, options = {}) =>
      World.running(
        setOf("w", { ...template(4, { ...rollingUpdate, partition }), ...options }, replicas),
      ).setSpec({ updateStrategy: { type } });
    const canary = (partition = 3, replicas = 1, options = {}) =>
      running(partition, replicas, options).edit("2", "a").settle(30).forget();

    test("the update comes to rest at the partition, Ready and without a deadline", () => {
      const world = canary();
      const { currentRevision, updateRevision } = world.get("PodCliqueSet").status;
      expect(units(world)).toBe("1112");
      expect(currentRevision).not.toBe(updateRevision);
      expect(world.settle(7200).writes).toEqual([]);
      expect(update(world)).toBe("False/Partitioned");
      expect(world.condition(child, `w-0-${role}`, "UpdateInProgress")).toBe("False/Partitioned");
      expect(world.condition("PodCliqueSet", "w", "Ready")).toBe("True/ReplicasAvailable");
      expect(hasEnded(world)).toBe(false);
    });

    test("lowering it goes on, raising it takes nothing back, and 0 ends the update", () => {
      const world = canary();
      expect(restarts(setPartition(world, 1), 30)).toBeLessThanOrEqual(3 * size);
      expect(units(world)).toBe("1222");
      expect(restarts(setPartition(world, 3), 30)).toBe(0);
      expect(units(setPartition(world, 0).settle(30))).toBe("2222");
      const { currentRevision, updateRevision } = world.get("PodCliqueSet").status;
      expect([hasEnded(world), currentRevision]).toEqual([true, updateRevision]);
    });

    test.each([4, 9])("a partition of %i holds back all four", (partition) => {
      const world = running(partition).edit("2", "a").settle(7200);
      expect([units(world), update(world)]).toEqual(["1111", "False/Partitioned"]);
      expect(units(world.remove("Pod", podOf(3)).settle())).toBe("1111");
    });

    test("lost pods come back as they were, even if the operator was away", () => {
      const world = canary();
      for (const pod of world.names("Pod")) world.remove("Pod", pod);
      expect(restarts(world.restart(), 30)).toBe(0);
      expect(units(world)).toBe("1112");
    });

    test("so do those of a PodClique that was deleted", () => {
      const world = canary().remove("PodClique", podOf(1).replace(/-\d$/, ""));
      expect(units(world.settle(30))).toBe("1112");
    });

    test("a gang termination updates no held unit", () => {
      const world = canary(3, 1, { terminationDelay: "1m" });
      world.turn("crashing", ...world.names("Pod"));
      expect(restarts(world, 120)).toBe(4 * size);
      expect(units(world)).toBe("1112");
    });

    test("nor does a restart of the set replica", () => {
      const world = canary(3, 1, { restartPolicy: "RecreateGroupOnPodRestart" });
      expect(restarts(world.turn("failed", podOf(0)), 120)).toBeGreaterThanOrEqual(4 * size - 1);
      expect(units(world)).toBe("1112");
    });

    test("a held unit stays old however long it is down", () => {
      const world = running(2).turn("crashing", podOf(0)).edit("2", "a").settle(1200);
      expect(units(world)).toMatch(/^11/);
      expect(world.wrote("delete Pod")).not.toContain(podOf(0));
    });

    test("scale-out adds new units, and scale-in drops them first", () => {
      const world = canary();
      expect(restarts(scale(world, 6), 30)).toBe(0);
      expect(units(world)).toBe("111222");
      // Coherent leaves each version a pod of every standalone clique.
      const left = type === "Coherent" && kind === "clique" ? "12" : "11";
      expect(units(scale(world, 2).settle(30))).toBe(left);
      expect([...units(scale(world, 4).settle(30))].sort().join("")).toBe("1112");
    });

    test("a second edit replaces only the canary", () => {
      expect(units(canary().edit("3", "a").settle(30))).toBe("1113");
    });

    test("an undo takes back every updated unit, whatever the partition", () => {
      const world = running(1);
      const { template: before } = world.get("PodCliqueSet").spec;
      world.edit("2", "a").settle(30).setSpec({ template: before });
      expect(units(setPartition(world, 4).settle(30))).toBe("1111");
      expect(hasEnded(world)).toBe(true);
    });

    test("a bad canary stops the update, and a fix replaces it", () => {
      const world = running(2, 2);
      world.newPods = "crashing";
      world.edit("x", "a").settle(3700);
      expect(update(world)).toBe("Unknown/ProgressDeadlineExceeded");
      expect(units(world, 1)).toBe("1111");
      world.newPods = "ready";
      world.edit("3", "a").settle(60);
      expect([units(world), units(world, 1)]).toEqual(["1133", "1133"]);
    });

    test("each set replica gets its turn, and a new one is made the same", () => {
      const world = canary(3, 2).setSpec({ replicas: 3 }).settle(30);
      expect([0, 1, 2].map((replica) => units(world, replica))).toEqual(["1112", "1112", "1112"]);
      expect(progress(world).currentlyUpdating).toBeUndefined();
    });

    test("with the set's own partition, both hold", () => {
      const world = running(3, 2).setSpec({ updateStrategy: { partition: 1 } });
      world.edit("2", "a").settle(30);
      expect([units(world), units(world, 1)]).toEqual(["1111", "1112"]);
    });

    test("lowering it under a pause waits for the resume", () => {
      const world = canary().setSpec({ updateStrategy: { paused: true } });
      expect(units(setPartition(world, 1).settle(30))).toBe("1112");
      expect(units(world.setSpec({ updateStrategy: { paused: false } }).settle(30))).toBe("1222");
    });
  });

  test("set in the middle of an update, it holds the units that are still old", () => {
    const world = World.running(setOf("w", template(4))).edit("2", "a");
    world.stepUntil(() => units(world) === "2111");
    expect(units(setPartition(world, 2).settle(30))).toBe("2112");
  });

  test("it holds the last revision that its own role reached, while another role's lags", () => {
    const { cliques, ...rest } = template(2);
    const other = clique("b", 2, { rollingUpdate: { partition: 1 } });
    const world = World.running(setOf("w", { ...rest, cliques: [...cliques, other] }));
    world.setSpec({ revisionHistoryLimit: 0 }).edit("2", "a", "b").settle(30);
    setPartition(world, 1).edit("3", "a").settle(30);
    world.remove("Pod", podOf(0));
    if (kind === "group") world.remove("PodClique", "w-0-x-0-a");
    expect(units(world.settle(30))).toBe("23");
  });
});

test("a clique with a gap in its indices keeps the same pods held", () => {
  const world = World.running(setOf("w", layouts[0].template(4, { partition: 2 })));
  world.turn("crashing", "w-0-a-1").scale("PodClique", "w-0-a", 3).settle().forget();
  world.edit("2", "a").settle(30).edit("3", "a").settle(30);
  expect(world.wrote("delete Pod")).toEqual(["w-0-a-3", "w-0-a-1"]);
  expect(world.remove("Pod", "w-0-a-2").settle().podsAt(undefined)).toEqual(["w-0-a-0", "w-0-a-2"]);
});

test("scale-in drops a held pod that is broken before a canary that serves", () => {
  const world = World.running(setOf("w", layouts[0].template(2, { partition: 1 })));
  world.edit("2", "a").settle().turn("crashing", "w-0-a-0").scale("PodClique", "w-0-a", 1);
  expect(world.settle().names("Pod")).toEqual(["w-0-a-1"]);
});

describe("under Coherent", () => {
  const updated = (partitions: Record<string, number>) => {
    const cliques = ["a", "b"].map((name) => clique(name, 4, { minAvailable: 1 }));
    const world = World.running(setOf("w", { cliques }));
    for (const [name, count] of Object.entries(partitions)) withPartition(world, count, name);
    world.setSpec({ updateStrategy: { type: "Coherent" } });
    const pods = world.edit("2", "a", "b").settle(60).podsAt("2");
    return ["a", "b"].map((name) => pods.filter((it) => it.includes(name)).length);
  };

  test.each([
    { rule: "each role stops at its own partition", partitions: { a: 3, b: 2 }, pods: [1, 2] },
    { rule: "a role without one keeps its minimum old", partitions: { a: 3 }, pods: [1, 3] },
    { rule: "unless it asks for 0", partitions: { a: 3, b: 0 }, pods: [1, 4] },
    { rule: "a role that is held whole holds the others", partitions: { a: 4 }, pods: [0, 0] },
  ])("$rule", ({ partitions, pods }) => {
    expect(updated(partitions)).toEqual(pods);
  });

  test.each([
    { rule: "one that grows past its partition holds no other", from: 1, to: 2, holds: false },
    { rule: "one that shrinks to its partition holds the others", from: 2, to: 1, holds: true },
  ])("even before its size is stored, $rule", ({ from, to, holds }) => {
    const template = (replicas: number) => ({
      cliques: [clique("a"), clique("b", 4, { minAvailable: 1 })],
      podCliqueScalingGroups: [
        { name: "x", cliqueNames: ["a"], replicas, rollingUpdate: { partition: 1 } },
      ],
    });
    const world = World.running(setOf("w", template(from)));
    world.setSpec({ updateStrategy: { type: "Coherent" }, template: template(to) });
    world.edit("2", "a", "b");
    for (let second = 0; second < 5; second++, world.now += 1000)
      world.step((it) => it.verb !== "patch" || it.target.name !== "w-0-x");
    expect(world.condition("PodClique", "w-0-b", "UpdateInProgress")).toBe(
      holds ? "False/Partitioned" : "True/Progressing",
    );
  });

  test("a group does not rest at its partition while it is about to add an old replica", () => {
    const group = { name: "x", cliqueNames: ["a"], replicas: 1, rollingUpdate: { partition: 1 } };
    const template = { cliques: [clique("a")], podCliqueScalingGroups: [group] };
    const world = World.running(setOf("w", template));
    world.setSpec({ updateStrategy: { type: "Coherent" } }).edit("2", "a");
    world.scale("PodCliqueScalingGroup", "w-0-x", 2);
    for (let second = 0; second < 5; second++, world.now += 1000)
      world.step((it) => !it.reason.includes("its set declares it"));
    expect(world.names("PodClique")).toEqual(["w-0-x-0-a"]);
    expect(update(world)).toBe("True/Progressing");
    expect(world.settle(30).podsAt("2")).toEqual(["w-0-x-1-a-0"]);
    expect(update(world)).toBe("False/Partitioned");
  });
});

describe("in a group of three with a partition of 2", () => {
  const template = (cliqueNames: string[], more = {}) => ({
    cliques: cliqueNames.map((name) => clique(name)),
    podCliqueScalingGroups: [
      { name: "x", cliqueNames, replicas: 3, rollingUpdate: { partition: 2 }, ...more },
    ],
  });
  const podsOf = (world: World) => world.names("Pod").map((it) => it.slice(6, -2));

  test("a held replica that its policy restarts stays old", () => {
    const restartPolicy = "RecreateGroupOnPodRestart";
    const world = World.running(setOf("w", template(["a", "b"], { restartPolicy })));
    world.edit("2", "a").settle(30).forget().turn("failed", "w-0-x-0-a-0").settle(120);
    expect(world.wrote("delete Pod")).toContain("w-0-x-0-b-0");
    expect(world.podsAt("2")).toEqual(["w-0-x-2-a-0"]);
  });

  test("filling a gap updates no held replica", () => {
    const world = World.running(setOf("w", template(["a"])));
    world.turn("crashing", "w-0-x-0-a-0").scale("PodCliqueScalingGroup", "w-0-x", 2).settle(30);
    world.edit("2", "a").settle(30);
    expect(restarts(world.scale("PodCliqueScalingGroup", "w-0-x", 3), 30)).toBe(0);
    expect([podsOf(world), world.podsAt("2")]).toEqual([["0-a", "1-a", "2-a"], ["w-0-x-0-a-0"]]);
  });

  test.each([
    { change: "gains", from: ["a"], to: ["a", "b"], pods: ["0-a", "1-a", "2-a", "2-b"] },
    { change: "loses", from: ["a", "b"], to: ["a"], pods: ["0-a", "0-b", "1-a", "1-b", "2-a"] },
  ])("only the canary $change a member, also after a held one is lost", ({ from, to, pods }) => {
    const world = World.running(setOf("w", template(from)));
    world.setSpec({ template: template(to) }).settle(30);
    expect([podsOf(world), update(world)]).toEqual([pods, "False/Partitioned"]);
    for (const role of from) world.remove("PodClique", `w-0-x-0-${role}`);
    expect(podsOf(world.settle(30))).toEqual(pods);
    const routes = world
      .names("Pod")
      .map((it) => world.get("Pod", it).metadata.labels[Label.routingRevision]);
    const { currentGenerationHash } = world.get("PodCliqueSet").status;
    expect(routes.map((it) => it === currentGenerationHash)).toEqual(
      pods.map((it) => it.startsWith("2")),
    );
  });
});

test("a group that is held whole updates no replica while it scales in", () => {
  const world = World.running(setOf("w", layouts[1].template(3, { partition: 3 })));
  world.edit("2", "a").settle(30).turn("crashing", "w-0-x-2-a-0").settle(900).forget();
  world.scale("PodCliqueScalingGroup", "w-0-x", 2).settle(30);
  expect(world.wrote("patch PodClique")).toEqual([]);
  expect(world.podsAt("2")).toEqual([]);
});
