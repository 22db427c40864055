import { expect, test } from "vitest";
import { controllerRevisions } from "../../../../src/api/kubernetes/index.ts";
import { decodeRecord, encodeRecord } from "../../../../src/plan/snapshot/record.ts";
import { clique, setOf, workload } from "../../../support/cluster-sets.ts";
import { layouts, threePods } from "../../../support/plan-fixtures.ts";
import { World } from "../../../support/plan-world.ts";

test.for(["2", "3"])(
  "of two revisions recorded under one number, the template's (%s) moves up",
  (version) => {
    const world = threePods().edit("2", "a").settle().edit("3", "a").settle();
    const numberOf = (name) => world.get("ControllerRevision", name).revision;
    const { updateRevision: third } = world.get("PodCliqueSet").status;
    world.patch("ControllerRevision", third, { revision: 2 }).edit(version, "a").settle();
    expect(numberOf(world.get("PodCliqueSet").status.updateRevision)).toBe(3);
    expect(world.names("ControllerRevision").map(numberOf).sort()).toEqual([1, 2, 3]);
  },
);

test("history is bounded, but keeps what a pod still runs", () => {
  const world = threePods().setSpec({
    revisionHistoryLimit: 1,
    updateStrategy: { type: "OnDelete" },
  });
  const [original] = world.names("ControllerRevision");
  for (const revision of ["2", "3", "4", "5"]) world.edit(revision, "a").settle();
  expect(world.names("ControllerRevision")).toHaveLength(3);
  expect(world.names("ControllerRevision")).toContain(original);
});

test("a role's revision is kept even if a newer one gives another role that hash", () => {
  const world = World.running(setOf("w", { cliques: [clique("a", 1), clique("b", 1)] }));
  world.setSpec({ revisionHistoryLimit: 0, updateStrategy: { type: "OnDelete" } });
  world.edit("2", "a", "b").settle().remove("Pod", "w-0-a-0").settle();
  const names = world.names("ControllerRevision");
  world.edit("3", "a").settle();
  expect(world.names("ControllerRevision")).toEqual(expect.arrayContaining(names));
});

test("an old revision gets back a label that it lost", () => {
  const world = World.running(workload("strict"));
  const { metadata } = world.get("ControllerRevision", world.names("ControllerRevision")[0]);
  const labels = { "app.kubernetes.io/managed-by": "other" };
  world.edit("v2", "a").settle();
  world.patch("ControllerRevision", metadata.name, { metadata: { labels } }).settle();
  expect(world.get("ControllerRevision", metadata.name).metadata.labels).toEqual(metadata.labels);
});

test("a revision is kept while a group that may run it awaits adoption", () => {
  const world = World.running(setOf("w", layouts[1].template(2)));
  const [original] = world.names("ControllerRevision");
  world
    .setSpec({ updateStrategy: { type: "OnDelete" } })
    .edit("2", "a")
    .settle();
  // A set that takes over from its namesake has no status to name that revision.
  world.patch("PodCliqueSet", "w", { status: null });
  world.patch("PodCliqueScalingGroup", "w-0-x", { metadata: { ownerReferences: null } });
  world.setSpec({ revisionHistoryLimit: 0 }).settle();
  expect(world.names("ControllerRevision")).toContain(original);
});

test("a deleted namesake's revision that lingers does not say which members a new group has", () => {
  const withMembers = (cliqueNames: string[]) =>
    setOf("w", {
      cliques: cliqueNames.map((name) => clique(name)),
      podCliqueScalingGroups: [{ name: "x", cliqueNames }],
    });
  const namesake = World.running(withMembers(["a"]));
  const left = namesake.get("ControllerRevision", namesake.names("ControllerRevision")[0]);
  const world = new World(withMembers(["a", "b"]));
  const ownerReferences = [{ ...left.metadata.ownerReferences[0], uid: "gone" }];
  world.create(controllerRevisions, {
    ...left,
    metadata: { ...left.metadata, ownerReferences },
    data: encodeRecord({ ...decodeRecord(left.data), setUid: "gone" }),
  });
  for (let second = 0; second < 10; second++, world.now += 1000)
    world.step((it) => it.verb !== "delete" || it.target.name !== left.metadata.name);
  expect(world.names("PodClique")).toEqual(["w-0-x-0-a", "w-0-x-0-b"]);
  expect(world.wrote("delete PodClique")).toEqual([]);
});
