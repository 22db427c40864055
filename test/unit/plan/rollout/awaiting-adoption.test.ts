import { expect, test } from "vitest";
import { clique, setOf } from "../../../support/cluster-sets.ts";
import { slow } from "../../../support/plan-fixtures.ts";
import { World } from "../../../support/plan-world.ts";

const orphaned = { metadata: { ownerReferences: null } };

test("a group replica whose pods await adoption is not taken for broken", () => {
  const podCliqueScalingGroups = [{ name: "x", cliqueNames: ["a"], replicas: 2 }];
  const world = slow({ cliques: [clique("a")], podCliqueScalingGroups });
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
  const world = slow({ cliques, podCliqueScalingGroups }, 2).edit("2", "a");
  for (const pod of ["w-0-a-0", "w-0-a-1"]) world.settle().turn("ready", pod);
  world.settle().turn("starting", "w-0-b-0").turn("ready", "w-1-a-0").settle().forget();
  world.patch(kind, name, { metadata: { ownerReferences: null } }).settle();
  expect(world.wrote(`patch ${kind}`)).toEqual([name]);
  expect(world.wrote("delete Pod")).toEqual([]);
});

// A clique at 0 replicas has no pods to show that its replica may be serving.
test("a group replica is not taken for broken while its idle member awaits adoption", () => {
  const podCliqueScalingGroups = [{ name: "x", cliqueNames: ["b", "c"], replicas: 3 }];
  const cliques = [clique("b", 1), clique("c", 1)];
  const world = World.running(setOf("w", { cliques, podCliqueScalingGroups }));
  const idle = ["w-0-x-0-c", "w-0-x-1-c", "w-0-x-2-c"];
  for (const name of idle) world.scale("PodClique", name, 0);
  world.settle().newPods = "starting";
  world.edit("2", "b").settle().forget();
  for (const name of idle) world.patch("PodClique", name, orphaned);
  expect(world.settle().wrote("delete Pod")).toEqual([]);
  expect(world.podsAt("2")).toHaveLength(1);
});

test("a set replica is not taken for down while its idle clique awaits adoption", () => {
  const cliques = [clique("a", 2), clique("b", 1), clique("z", 1)];
  const world = World.running(setOf("w", { cliques }, 2)).scale("PodClique", "w-1-z", 0);
  world.settle().newPods = "starting";
  world.edit("2", "a");
  for (const pod of ["w-0-a-0", "w-0-a-1"]) world.settle().turn("ready", pod);
  world.settle().turn("starting", "w-0-b-0").turn("ready", "w-1-a-0").settle().forget();
  world.patch("PodClique", "w-1-z", orphaned).settle();
  expect(world.wrote("patch PodClique")).toEqual(["w-1-z"]);
  expect(world.wrote("delete Pod")).toEqual([]);
});

test("a group replica whose cliques await adoption is not given the template's new member", () => {
  const template = (cliqueNames: string[]) => ({
    cliques: cliqueNames.map((name) => clique(name)),
    podCliqueScalingGroups: [{ name: "x", cliqueNames }],
  });
  const world = slow(template(["a"]), 1, { type: "OnDelete" });
  world.setSpec({ template: template(["a", "b"]) }).settle();
  world.patch("PodClique", "w-0-x-0-a", orphaned).forget().settle();
  expect(world.wrote("patch PodClique")).toEqual(["w-0-x-0-a"]);
  expect(world.wrote("create PodClique")).toEqual([]);
});

test("a group replica that awaits adoption does not give way to one that is half scaled away", () => {
  const podCliqueScalingGroups = [{ name: "x", cliqueNames: ["b", "c"], replicas: 2 }];
  const cliques = [clique("b", 1), clique("c", 1)];
  const world = World.running(setOf("w", { cliques, podCliqueScalingGroups }));
  for (const name of ["w-0-x-0-b", "w-0-x-0-c"]) world.patch("PodClique", name, orphaned);
  world.remove("PodClique", "w-0-x-1-b", true);
  world.patch("PodCliqueScalingGroup", "w-0-x", { spec: { replicas: 1 }, status: { replicas: 1 } });
  expect(world.settle().names("PodClique")).toEqual(["w-0-x-0-b", "w-0-x-0-c"]);
});
