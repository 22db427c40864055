import { expect, test } from "vitest";
import { podCliqueSets, podCliques } from "../../../../src/api/index.ts";
import { Annotation, Label } from "../../../../src/api/labels.ts";
import { cliqueAddress } from "../../../../src/plan/snapshot/address.ts";
import { locateGang } from "../../../../src/plan/snapshot/shape.ts";
import { clique, setOf } from "../../../support/cluster-sets.ts";
import { World } from "../../../support/plan-world.ts";

const standalone = { [Label.component]: "pcs-podclique", [Label.replicaIndex]: "7" };
const member = {
  [Label.component]: "pcsg-podclique",
  [Label.replicaIndex]: "7",
  [Label.group]: "w-7-x",
  [Label.groupReplicaIndex]: "3",
};

test.each([
  {
    rule: "labels place a standalone clique, with no template at hand",
    name: "w-7-a",
    labels: standalone,
    address: { replica: 7, clique: "a" },
  },
  {
    rule: "labels place a member, with no template at hand",
    name: "w-7-x-3-b",
    labels: member,
    address: { replica: 7, group: "x", groupReplica: 3, clique: "b" },
  },
  {
    rule: "a role may be named like a member",
    name: "w-7-x-3-b",
    labels: standalone,
    address: { replica: 7, clique: "x-3-b" },
  },
  {
    rule: "an edited replica index is not believed",
    name: "w-7-a",
    labels: { ...standalone, [Label.replicaIndex]: "0" },
  },
  {
    rule: "an edited group replica index is not believed",
    name: "w-7-x-3-b",
    labels: { ...member, [Label.groupReplicaIndex]: "0" },
  },
  {
    rule: "a member that lost its group's label does not pass for standalone",
    name: "w-7-x-3-b",
    labels: { ...member, [Label.group]: undefined },
  },
])("$rule", ({ name, labels, address }) => {
  expect(cliqueAddress("w", name, labels)).toEqual(address);
});

const epoch = "1790000000000000000";
const shape = { set: "w", standalone: [], groups: [{ name: "x", firstScaled: 2 }] };

test.each([
  { rule: "a base gang sits with its set replica", gang: "w-7" },
  { rule: "so does the gang of a coherent step", gang: "w-7-step1" },
  { rule: "so does the gang of a group that the set lacks", gang: "w-7-y-0" },
  { rule: "so does an anchor of Grove's", gang: `w-7-${epoch}` },
  { rule: "scaled gangs count from minAvailable", gang: "w-7-x-0", group: "x", groupReplica: 2 },
  { rule: "a lower replica's has its index", gang: "w-7-x-r1", group: "x", groupReplica: 1 },
  { rule: "so has one after an epoch", gang: `w-7-${epoch}-x-2`, group: "x", groupReplica: 2 },
])("$rule", ({ rule: _, ...address }) => {
  expect(locateGang(shape, address.gang)).toEqual({ replica: 7, ...address });
});

const set = () =>
  setOf(
    "w",
    {
      cliques: [clique("a", 1), clique("b", 1)],
      podCliqueScalingGroups: [{ name: "x", cliqueNames: ["b"], replicas: 3 }],
    },
    3,
  );

test("replicas keep their indices across a gap", () => {
  const world = World.running(set());
  for (const kind of ["PodClique", "PodCliqueScalingGroup", "PodGang", "Service"]) {
    for (const name of world.names(kind)) {
      if (/^w-1\b|^w-2-x-(1-b|0)$/.test(name) && world.get(kind, name)) world.remove(kind, name);
    }
  }
  const { replicas } = world.snapshot().tree;
  expect([...replicas.vacancies(3)]).toEqual([1]);
  expect([...replicas.get(2).groups.get("x").replicas.vacancies(3)]).toEqual([1]);
});

test("a clique whose role is not in the revision is filed, and goes with its replica", () => {
  const world = World.running(set());
  const { metadata, ...rest } = world.get("PodClique", "w-2-a");
  world.create(podCliques, { ...rest, metadata: { ...metadata, name: "w-2-old" } });
  expect([...world.snapshot().tree.replicas.get(2).cliques.keys()]).toEqual(["a", "old"]);
  expect(world.setSpec({ replicas: 2 }).settle().wrote("delete PodClique")).toContain("w-2-old");
});

test.each(["Pod w-2-x-1-b-0", "PodClique w-2-x-1-b", "PodCliqueScalingGroup w-2-x"])(
  "%s gets its index labels back, and nothing restarts",
  (object) => {
    const [kind, name] = object.split(" ");
    const world = World.running(set());
    const { labels } = world.get(kind, name).metadata;
    world.patch(kind, name, { metadata: { labels: { [Label.replicaIndex]: "0" } } }).settle();
    expect(world.writes).toEqual([`patch ${object}`]);
    expect(world.get(kind, name).metadata.labels).toEqual(labels);
  },
);

test.each(["Pod w-2-x-1-b-0", "PodClique w-2-x-1-b"])(
  "%s is still a member when its labels make it out to be standalone",
  (object) => {
    const [kind, name] = object.split(" ");
    const labels = { [Label.group]: null, [Label.component]: "pcs-podclique" };
    const world = World.running(set()).patch(kind, name, { metadata: { labels } }).settle();
    expect([...world.wrote("create"), ...world.wrote("delete")]).toEqual([]);
  },
);

test.each([
  ["w-2-a", "w-2-old"],
  ["w-2-x-0-b", "w-2-x-0-old"],
])("a copy of %s whose role no revision has goes, and restarts nothing", (original, name) => {
  const world = World.running(set());
  const { metadata, ...rest } = world.get("PodClique", original);
  const annotations = { [Annotation.incarnation]: "5" };
  world.create(podCliques, { ...rest, metadata: { ...metadata, name, annotations } });
  expect(world.settle().writes).toEqual([`delete PodClique ${name}`]);
});

test("a set that adopts its revisions finds the gangs of a group that only they have", () => {
  const [a, b] = [clique("a", 1), clique("b", 1)];
  const world = World.running(setOf("w", { cliques: [a] }));
  const podCliqueScalingGroups = [{ name: "x", cliqueNames: ["b"], replicas: 2 }];
  world.setSpec({ template: { cliques: [a, b], podCliqueScalingGroups } }).settle();
  const orphaned = { metadata: { ownerReferences: null } };
  for (const kind of ["ControllerRevision", "PodClique", "PodCliqueScalingGroup", "PodGang"])
    for (const name of world.names(kind)) world.patch(kind, name, orphaned);
  world.remove("PodCliqueSet", "w");
  const set = setOf("w", { cliques: [a] });
  world.create(podCliqueSets, { ...set, metadata: { ...set.metadata, namespace: "test" } });
  world
    .setSpec({ updateStrategy: { paused: true } })
    .forget()
    .settle();
  expect(world.wrote("create PodGang")).toEqual([]);
  expect(world.wrote("patch PodGang")).toContain("w-0-x-0");
});
