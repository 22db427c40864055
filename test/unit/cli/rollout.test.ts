import { expect, test } from "vitest";
import { withDefaults } from "../../../src/api/defaults.ts";
import { Annotation } from "../../../src/api/labels.ts";
import { restorePatch, withMarksOf } from "../../../src/cli/rollout/patches.ts";
import { progressOf } from "../../../src/cli/rollout/progress.ts";
import { clique, setOf } from "../../support/cluster-sets.ts";
import { World } from "../../support/plan-world.ts";
import { loadedOf } from "./loaded.ts";

test("an undo past a restart touches only the cliques that were edited", () => {
  const annotations = { [Annotation.restartedAt]: "today" };
  const before = withDefaults(setOf("w", { cliques: [clique("a"), clique("b")] }));
  const cliques = [
    clique("a", 1, { annotations }),
    clique("b", 5, { annotations, labels: { v: "2" } }),
  ];
  const now = withDefaults(setOf("w", { cliques }));

  expect(restorePatch(now, withMarksOf(now.spec.template, before.spec.template))).toEqual([
    { op: "test", path: "/spec/template/cliques/1/name", value: "b" },
    { op: "remove", path: "/spec/template/cliques/1/labels" },
  ]);
});

test("a surge is no progress until an old pod has gone", () => {
  const rollingUpdate = { maxSurge: 2, maxUnavailable: 0 };
  const world = World.running(setOf("w", { cliques: [clique("a", 2, { rollingUpdate })] }));
  world.newPods = "starting";
  world.edit("2", "a").settle().turn("ready", "w-0-a-2", "w-0-a-3");
  expect(progressOf(loadedOf(world))).toMatchObject({
    outcome: "Waiting",
    roles: [{ name: "a", updatedPods: 0, desiredPods: 2 }],
  });
});
