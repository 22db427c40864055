import { expect, test } from "vitest";
import { clique, setOf, workload } from "../../../support/cluster-sets.ts";
import { oldPods } from "../../../support/plan-fixtures.ts";
import { World } from "../../../support/plan-world.ts";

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

const paused = { updateStrategy: { paused: true } };

test.each([
  { rule: "a standalone pod keeps its template", spec: {}, lost: "w-1-a-1" },
  { rule: "a member matches its group replica", spec: {}, lost: "w-1-x-0-c-1" },
  { rule: "a pause keeps the old template", spec: paused, lost: "w-1-a-1" },
])("in a set replica that waits for its turn, $rule", ({ spec, lost }) => {
  const world = World.running(workload("strict")).setSpec({ replicas: 2 }).settle();
  world.newPods = "starting";
  world.edit("2", "a", "c").settle().setSpec(spec).settle().remove("Pod", lost).settle();
  expect(oldPods(world)).toContain(lost);
});
