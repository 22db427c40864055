import { expect, test } from "vitest";
import { clique, setOf } from "../../../support/cluster-sets.ts";
import { World } from "../../../support/plan-world.ts";

/** Its pods exist and are pending, and its first status is still to come. */
function unreported(replicas = 1) {
  const world = new World(setOf("w", { cliques: [clique("a", 1)] })).setSpec({ replicas });
  world.newPods = "pending";
  while (world.step());
  expect(world.names("Pod")).toHaveLength(replicas);
  expect(world.get("PodCliqueSet").status).toBeUndefined();
  world.newPods = "ready";
  return world;
}

test("an edit that comes before the first status is reported as an update", () => {
  const world = unreported().edit("2", "a").settle();
  expect(world.podsAt("2")).toEqual(["w-0-a-0"]);
  expect(world.get("PodCliqueSet").status.updateProgress.updateEndedAt).toBeDefined();
});

test.for([{ partition: 1 }, { paused: true }])(
  "an edit that comes before the first status is held back by %o",
  (updateStrategy) => {
    const world = unreported(2);
    const [first] = world.names("ControllerRevision");
    world.setSpec({ updateStrategy }).edit("2", "a").settle();
    world.remove("PodClique", "w-0-a").settle();
    expect(world.podsAt(undefined)).toContain("w-0-a-0");
    expect(world.get("PodCliqueSet").status.currentRevision).toBe(first);
  },
);

test("an edit is held back when the only status so far is another operator's", () => {
  const world = unreported(2);
  const status = { observedGeneration: 2, availableReplicas: 0, currentGenerationHash: "theirs" };
  world.patch("PodCliqueSet", "w", { status });
  world.setSpec({ updateStrategy: { partition: 1 } });
  world.edit("2", "a").settle().remove("PodClique", "w-0-a").settle();
  expect(world.podsAt("2")).toEqual(["w-1-a-0"]);
});

test("an edit does not wait for a status that can't be stored", () => {
  const world = unreported().edit("2", "a");
  const failure = { code: "ERR_PATCH_PODCLIQUESET", description: "dropped", observedAt: "" };
  world.note("PodCliqueSet", "w", { failure }).step();
  expect(world.names("ControllerRevision")).toHaveLength(2);
});

test("under OnDelete, a clique reports an edit that came before its first status", () => {
  const world = unreported().setSpec({ updateStrategy: { type: "OnDelete" } });
  world.edit("2", "a").settle();
  expect(world.get("PodClique", "w-0-a").status.updateProgress.updateEndedAt).toBeDefined();
});
