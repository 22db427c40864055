import { describe, expect, test } from "vitest";
import {
  Annotation,
  deletionCostAnnotation,
  Label,
  restartRequest,
} from "../../../../src/api/labels.ts";
import { clique, setOf } from "../../../support/cluster-sets.ts";
import { hasEnded } from "../../../support/plan-fixtures.ts";
import { type PodState, World } from "../../../support/plan-world.ts";
import { onPodRestart, restartContainer } from "../../../support/restarts.ts";

const cliques = [clique("a"), clique("b")];

/** Replicas of two cliques with one pod each. */
const levels = [
  {
    level: "set",
    kind: "PodCliqueSet",
    parent: "w",
    label: Label.replicaIndex,
    manifest: (replicas: number) => setOf("w", { cliques }, replicas),
  },
  {
    level: "group",
    kind: "PodCliqueScalingGroup",
    parent: "w-0-x",
    label: Label.groupReplicaIndex,
    manifest: (replicas: number) =>
      setOf("w", {
        cliques,
        podCliqueScalingGroups: [{ name: "x", cliqueNames: ["a", "b"], replicas, minAvailable: 1 }],
      }),
  },
];

const costs = (world: World, pod: string, cost: string) =>
  world.patch("Pod", pod, { metadata: { annotations: { [deletionCostAnnotation]: cost } } });

describe.each(levels)("a $level", ({ kind, parent, label, manifest }) => {
  const pod = (index: number, role = "a") => `${parent}-${index}-${role}-0`;
  const indices = (world: World) => [
    ...new Set(world.names("Pod").map((it) => Number(world.get("Pod", it).metadata.labels[label]))),
  ];
  const record = (world: World) =>
    world.get(kind, parent).metadata.annotations?.[Annotation.replicaIndices];
  const annotate = (world: World, value: string | null) =>
    world.patch(kind, parent, {
      metadata: { annotations: { [Annotation.replicaIndices]: value } },
    });
  const running = (replicas: number) => World.running(manifest(replicas));
  /** It holds 0 and 2. */
  const withGap = () =>
    running(3).turn("crashing", pod(1)).scale(kind, parent, 2).settle().forget();

  test.each<{ states: PodState[]; order: number[] }>([
    { states: ["crashing", "ready"], order: [0] },
    { states: ["ready", "ready", "ready"], order: [2, 1] },
    { states: ["unschedulable", "crashing", "starting", "ready"], order: [0, 1, 2] },
    { states: ["unready", "crashing", "ready"], order: [1, 0] },
  ])("of $states loses $order, in that order", ({ states, order }) => {
    const world = new World(manifest(states.length));
    world.newPods = "starting";
    world.settle();
    for (const [index, state] of states.entries())
      world.turn("ready", pod(index, "b")).turn(state, pod(index));
    const lost = order.map((_, step) => {
      const before = indices(world);
      const after = indices(world.scale(kind, parent, before.length - 1).settle());
      expect(after).toHaveLength(states.length - step - 1);
      return before.find((index) => !after.includes(index));
    });
    expect(lost).toEqual(order);
  });

  test("goes by the lowest deletion cost among equals, and by health before that", () => {
    const world = running(4).turn("crashing", pod(2));
    costs(world, pod(2), "100");
    costs(world, pod(2, "b"), "100");
    costs(world, pod(0, "b"), "-1");
    costs(world, pod(1), "cheap");
    expect(indices(world.scale(kind, parent, 3).settle())).toEqual([0, 1, 3]);
    expect(indices(world.scale(kind, parent, 2).settle())).toEqual([1, 3]);
  });

  test("loses a Ready replica that has spent its restart budget before a sound one", () => {
    const template = { ...onPodRestart, maxGroupRestarts: 0 };
    const world = running(2).setSpec({ template }).settle();
    restartContainer(world, pod(0)).settle();
    expect(indices(world.scale(kind, parent, 1).settle())).toEqual([1]);
  });

  test("loses a replica that is about to be restarted before a sound one", () => {
    const world = running(2).setSpec({ template: onPodRestart }).settle();
    restartContainer(world, pod(0)).scale(kind, parent, 1);
    world.step((it) => it.reason.startsWith("scale-in"));
    expect(indices(world.settle())).toEqual([1]);
  });

  test("loses a replica whose restart was asked for before a sound one", () => {
    const metadata = { annotations: { [restartRequest]: "now" } };
    const world = running(2).patch("PodClique", `${parent}-0-a`, { metadata });
    expect(indices(world.scale(kind, parent, 1).settle())).toEqual([1]);
  });

  test("loses a replica whose restart is in flight before a sound one", () => {
    const world = running(2).note("PodClique", `${parent}-0-a`, { disrupted: true });
    expect(indices(world.scale(kind, parent, 1).settle())).toEqual([1]);
  });

  test("reports its size with gaps, and fills the lowest first", () => {
    const world = running(5).turn("crashing", pod(1), pod(3)).scale(kind, parent, 3).settle();
    expect(record(world)).toBe("0,2,4");
    expect(world.get(kind, parent).status).toMatchObject({ replicas: 3, availableReplicas: 3 });
    expect(world.condition("PodCliqueSet", "w", "Ready")).toBe("True/ReplicasAvailable");
    expect(indices(world.forget().scale(kind, parent, 4).settle())).toEqual([0, 1, 2, 4]);
    expect(indices(world.scale(kind, parent, 6).settle())).toEqual([0, 1, 2, 3, 4, 5]);
    expect(world.wrote("delete Pod")).toEqual([]);
    expect(record(world)).toBeUndefined();
  });

  test("deletes nothing before its choice is stored", () => {
    const world = running(2).turn("crashing", pod(0)).scale(kind, parent, 1);
    for (let second = 0; second < 5; second++, world.now += 1000)
      world.step((it) => !it.reason.startsWith("scale-in"));
    expect(indices(world)).toEqual([0, 1]);
    expect(indices(world.restart().settle())).toEqual([1]);
  });

  test.each([0, 1])("keeps to its choice when health changes, with %i of it deleted", (deleted) => {
    const world = running(3).turn("crashing", pod(1)).scale(kind, parent, 2);
    world.step((it) => it.reason.startsWith("scale-in"));
    if (deleted) world.remove("PodClique", `${parent}-1-b`);
    world.turn("ready", pod(1)).turn("unschedulable", pod(0)).restart().settle();
    expect(indices(world)).toEqual([0, 2]);
  });

  test("scaled out again at once, it loses no other replica", () => {
    const world = running(3).turn("crashing", pod(1)).scale(kind, parent, 2);
    world.step((it) => it.reason.startsWith("scale-in"));
    world.remove("PodClique", `${parent}-1-a`).scale(kind, parent, 3).settle();
    expect(world.wrote("create Pod")).toEqual([pod(1)]);
    expect(world.wrote("delete PodClique")).toEqual([]);
  });

  test("brings a replica that was deleted by hand back at its index", () => {
    const world = withGap();
    for (const role of ["a", "b"]) world.remove("PodClique", `${parent}-2-${role}`);
    if (parent === "w") world.remove("Service", "w-2");
    expect(indices(world.restart().settle())).toEqual([0, 2]);
  });

  test.each([null, "0-1", "1,7", "0-99999999999", "x"])(
    "restarts nothing when its annotation becomes %s",
    (value) => {
      const world = annotate(withGap(), value).settle();
      expect(world.writes).toEqual([`patch ${kind} ${parent}`]);
      expect(record(world)).toBe("0,2");
    },
  );

  test("judges replicas by the cliques that they have, while a new one is held back", () => {
    const { template } = manifest(3).spec;
    const podCliqueScalingGroups = template.podCliqueScalingGroups?.map((it) => ({
      ...it,
      cliqueNames: ["a", "b", "c"],
    }));
    const world = running(3).setSpec({
      updateStrategy: { paused: true },
      template: { cliques: [...cliques, clique("c")], podCliqueScalingGroups },
    });
    world.settle().turn("crashing", pod(0)).scale(kind, parent, 2);
    expect(indices(world.settle())).toEqual([1, 2]);
  });

  test("loses no replica to an update before its choice is stored", () => {
    const world = running(2).edit("2", "a").scale(kind, parent, 1).forget();
    for (let second = 0; second < 10; second++, world.now += 1000)
      world.step((it) => !it.reason.startsWith("scale-in"));
    expect(world.wrote("delete Pod")).toEqual([]);
    expect(world.settle(30).podsAt("2")).toEqual([pod(0)]);
  });

  test("is updated with its gaps", () => {
    const world = withGap().edit("2", "a").settle(30);
    expect(world.podsAt("2")).toEqual([pod(0), pod(2)]);
    expect(hasEnded(world)).toBe(true);
  });

  test("starts again from 0 after it was idle", () => {
    const world = withGap().scale(kind, parent, 0).settle();
    expect(indices(world.scale(kind, parent, 2).settle())).toEqual([0, 1]);
  });
});

test("a set's partition holds back its lowest replicas, whatever their indices", () => {
  const world = World.running(setOf("w", { cliques: [clique("a")] }, 3));
  world.turn("crashing", "w-0-a-0").setSpec({ replicas: 2, updateStrategy: { partition: 1 } });
  expect(world.settle().edit("2", "a").settle(30).podsAt("2")).toEqual(["w-2-a-0"]);
});

test("a set replica that serves while its new role lacks room outlasts one that fails", () => {
  const world = World.running(setOf("w", { cliques: [clique("a")] }, 2));
  world.newPods = "unschedulable";
  world.setSpec({ template: { cliques } }).settle();
  const [growing, other] = world.get("Pod", "w-0-b-0") ? [0, 1] : [1, 0];
  world.turn("crashing", `w-${other}-a-0`).setSpec({ replicas: 1 }).settle();
  expect(world.names("Pod")).toEqual([`w-${growing}-a-0`, `w-${growing}-b-0`]);
});

test("a set replica fails with a role that an earlier revision lacked", () => {
  const world = World.running(setOf("w", { cliques: [clique("a")] }, 2));
  world.setSpec({ template: { cliques } }).settle(30);
  world.turn("crashing", "w-0-b-0").setSpec({ replicas: 1 }).settle();
  expect(world.names("Pod")).toEqual(["w-1-a-0", "w-1-b-0"]);
});

test("a set replica that is held back fails with a role that the template has lost", () => {
  const world = World.running(setOf("w", { cliques }, 2));
  world.setSpec({ updateStrategy: { paused: true }, template: { cliques: [clique("a")] } });
  world.settle().turn("crashing", "w-0-b-0").setSpec({ replicas: 1 }).settle();
  expect(world.names("Pod")).toEqual(["w-1-a-0", "w-1-b-0"]);
});

test("a set replica goes first once its restart is ordered, before its cliques record that", () => {
  const group = { name: "x", cliqueNames: ["a", "b"] };
  const world = World.running(setOf("w", { cliques, podCliqueScalingGroups: [group] }, 2));
  const annotations = { [Annotation.incarnation]: String(world.now) };
  world.patch("PodCliqueScalingGroup", "w-0-x", { metadata: { annotations } });
  world.setSpec({ replicas: 1 }).step((it) => it.reason.startsWith("scale-in"));
  expect(world.settle().names("Pod")).toEqual(["w-1-x-0-a-0", "w-1-x-0-b-0"]);
});

test("a set replica that serves through its surge outlasts one that fails", () => {
  const rollingUpdate = { maxSurge: 1, maxUnavailable: 0 };
  const podCliqueScalingGroups = [{ name: "x", cliqueNames: ["a"], rollingUpdate }];
  const world = World.running(setOf("w", { cliques: [clique("a")], podCliqueScalingGroups }, 2));
  world.newPods = "starting";
  world
    .setSpec({ updateStrategy: { partition: 1 } })
    .edit("2", "a")
    .settle();
  world.turn("ready", "w-1-x-1-a-0").settle().turn("crashing", "w-0-x-0-a-0", "w-1-x-0-a-0");
  world.setSpec({ replicas: 1, updateStrategy: { partition: 0 } }).settle();
  expect(world.names("PodCliqueScalingGroup")).toEqual(["w-1-x"]);
});

test("a set without spec.replicas does not count its gaps", () => {
  const world = World.running(setOf("w", { cliques: [clique("a")] }, 3));
  world.turn("crashing", "w-0-a-0").setSpec({ replicas: 2 }).settle();
  expect(world.setSpec({ replicas: null }).settle().names("Pod")).toEqual(["w-1-a-0", "w-2-a-0"]);
});

test("a group's surge takes a gap, and gives it back", () => {
  const rollingUpdate = { maxSurge: 1, maxUnavailable: 0 };
  const group = { name: "x", cliqueNames: ["a"], replicas: 3, minAvailable: 1, rollingUpdate };
  const world = World.running(
    setOf("w", { cliques: [clique("a")], podCliqueScalingGroups: [group] }),
  );
  world
    .turn("crashing", "w-0-x-0-a-0")
    .scale("PodCliqueScalingGroup", "w-0-x", 2)
    .settle()
    .forget();
  world.edit("2", "a").settle(30);
  expect(world.wrote("create Pod")[0]).toBe("w-0-x-0-a-0");
  expect(world.podsAt("2")).toEqual(["w-0-x-1-a-0", "w-0-x-2-a-0"]);
  expect(hasEnded(world)).toBe(true);
});

test("a standalone clique drops the least healthy pod, then the cheapest, then the highest", () => {
  const world = World.running(setOf("w", { cliques: [clique("a", 5, { minAvailable: 1 })] }));
  costs(world, "w-0-a-0", "-5");
  costs(world, "w-0-a-4", "5");
  costs(world, "w-0-a-1", "9").turn("crashing", "w-0-a-1");
  world.scale("PodClique", "w-0-a", 2).settle();
  expect(world.wrote("delete Pod")).toEqual(["w-0-a-1", "w-0-a-0", "w-0-a-3"]);
});

describe("a member", () => {
  const member = () =>
    World.running(
      setOf("w", {
        cliques: [clique("a", 3, { minAvailable: 1 })],
        podCliqueScalingGroups: [{ name: "x", cliqueNames: ["a"] }],
      }),
    );
  const lowest = ["w-0-x-0-a-0", "w-0-x-0-a-1"];

  test("keeps its lowest pods, however they are doing", () => {
    const world = costs(member(), "w-0-x-0-a-2", "9").turn("crashing", "w-0-x-0-a-1");
    expect(world.scale("PodClique", "w-0-x-0-a", 2).settle().names("Pod")).toEqual(lowest);
  });

  test("that lacks a pod as it is scaled in is left with no gap", () => {
    const world = member().remove("Pod", "w-0-x-0-a-1").scale("PodClique", "w-0-x-0-a", 2);
    world.stepUntil(
      () => world.get("PodClique", "w-0-x-0-a").status.observedGeneration === 2,
      (it) => it.verb === "patch",
    );
    expect(world.restart().settle().names("Pod")).toEqual(lowest);
    expect(world.get("PodClique", "w-0-x-0-a").status.scaledReplicas).toBe(2);
  });
});

test("a set loses the replica whose restart was asked of its group", () => {
  const podCliqueScalingGroups = [{ name: "x", cliqueNames: ["a", "b"] }];
  const world = World.running(setOf("w", { cliques, podCliqueScalingGroups }, 2));
  const metadata = { annotations: { [restartRequest]: "now" } };
  world.patch("PodCliqueScalingGroup", "w-0-x", { metadata }).setSpec({ replicas: 1 }).settle();
  expect(world.names("PodCliqueScalingGroup")).toEqual(["w-1-x"]);
});
