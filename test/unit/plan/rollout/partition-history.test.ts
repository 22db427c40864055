import { expect, test } from "vitest";
import { clique, setOf } from "../../../support/cluster-sets.ts";
import { World } from "../../../support/plan-world.ts";

test("the revision that a new group last reached is kept, for a partition that comes later", () => {
  const [a, b] = [clique("a", 1), clique("b", 1)];
  const world = World.running(setOf("w", { cliques: [a] })).setSpec({ revisionHistoryLimit: 0 });
  const podCliqueScalingGroups = [{ name: "x", cliqueNames: ["b"], replicas: 2 }];
  const ready = (...pods: string[]) => world.turn("ready", ...pods).settle();
  const members = ["w-0-x-0-b-0", "w-0-x-1-b-0"];
  // `a` never becomes Ready, so the set's current revision stays the one without the group.
  world.newPods = "starting";
  world.setSpec({ template: { cliques: [a, b], podCliqueScalingGroups } });
  world.edit("2", "a").settle();
  ready(...members);
  const reached = world.get("PodCliqueSet").status.updateRevision;

  world.edit("3", "b").settle();
  ready(...world.podsAt("3"));
  expect(world.podsAt("3")).toEqual(members);
  expect(world.names("ControllerRevision")).toContain(reached);
  ready(...members);
  expect(world.names("ControllerRevision")).not.toContain(reached);
});

test("a partition holds a new clique that was edited before its first status", () => {
  const [a, b] = [clique("a", 1), clique("b", 2)];
  const world = World.running(setOf("w", { cliques: [a] }));
  world.setSpec({ template: { cliques: [a, b] } });
  world.stepUntil(
    () => world.names("Pod").length === 3,
    (it) => it.verb !== "patch" || it.target.name !== "w-0-b",
  );
  world.setSpec({ template: { cliques: [a, { ...b, rollingUpdate: { partition: 1 } }] } });
  expect(world.edit("2", "b").settle(30).podsAt("2")).toEqual(["w-0-b-1"]);
});

test.for(["RollingRecreate", "Coherent"])(
  "under %s, a partition holds a new group that was edited before its first status",
  (type) => {
    const cliques = [clique("a", 1), clique("b", 1)];
    const group = { name: "x", cliqueNames: ["b"], replicas: 3, minAvailable: 1 };
    const world = World.running(setOf("w", { cliques: cliques.slice(0, 1) }));
    world.setSpec({ updateStrategy: { type } }).settle();
    world.setSpec({ template: { cliques, podCliqueScalingGroups: [group] } });
    world.stepUntil(
      () => world.names("Pod").length === 4,
      (it) => it.verb !== "patch" || it.target.name !== "w-0-x",
    );
    const held = { ...group, rollingUpdate: { partition: 2 } };
    world.setSpec({ template: { podCliqueScalingGroups: [held] } });
    expect(world.edit("2", "b").settle(30).podsAt("2")).toEqual(["w-0-x-2-b-0"]);

    world.setSpec({ template: { podCliqueScalingGroups: [group] } });
    expect(world.settle(30).podsAt("2")).toHaveLength(3);
  },
);

test.for(["clique", "group"])(
  "a partition ends a %s's surge only once the held units are available",
  (kind) => {
    const template = (partition: number) => {
      const rollingUpdate = { maxSurge: 1, maxUnavailable: 0, minReadySeconds: 60, partition };
      const group = { name: "x", cliqueNames: ["a"], replicas: 2, minAvailable: 1, rollingUpdate };
      return kind === "group"
        ? { cliques: [clique("a", 1)], podCliqueScalingGroups: [group] }
        : { cliques: [{ ...clique("a", 2, { minAvailable: 1 }), rollingUpdate }] };
    };
    const world = World.running(setOf("w", template(0))).settle(70);
    world.edit("2", "a").settle(70);
    // The surge is available, and the first replacement is only Ready.
    expect(world.podsAt("2")).toHaveLength(2);
    world.setSpec({ template: template(2) }).edit("3", "a");
    expect(world.settle().names("Pod")).toHaveLength(3);
    expect(world.settle(70).names("Pod")).toHaveLength(2);
  },
);
