import { describe, expect, test } from "vitest";
import { clique } from "../../../support/cluster-sets.ts";
import {
  hasEnded,
  layouts,
  paces,
  progress,
  slow,
  stuckUpdate,
  threePods,
} from "../../../support/plan-fixtures.ts";
import type { World } from "../../../support/plan-world.ts";

test("an update ends only when the last replacement is Ready", () => {
  const world = slow({ cliques: [clique("a")] })
    .edit("2", "a")
    .settle()
    .edit("3", "a")
    .settle();
  expect(progress(world)).toMatchObject({ podCliquesUpdateProgress: "0/1" });
  expect(progress(world).updateEndedAt).toBeUndefined();
  world.turn("ready", "w-0-a-0").settle();
  expect(progress(world)).toMatchObject({
    podCliquesUpdateProgress: "1/1",
    updateEndedAt: expect.any(String),
  });
  expect(world.podsAt("3")).toEqual(["w-0-a-0"]);
});

describe("the progress deadline", () => {
  test("names the pod that is late", () => {
    const world = threePods({ rollingUpdate: { progressDeadline: "1m" } })
      .edit("2", "a")
      .settle(59);
    expect(world.condition("PodCliqueSet", "w", "UpdateInProgress")).toBe("True/Progressing");
    expect(world.settle().get("PodCliqueSet").status.conditions).toContainEqual(
      expect.objectContaining({
        reason: "ProgressDeadlineExceeded",
        message: expect.stringMatching(/pod w-0-a-\d+ is still starting/),
      }),
    );
  });

  describe.each(layouts)("in a $kind", (layout) => {
    test.each(paces)("is an hour by default, under $pace", (pace) => {
      const late = (world: World) => world.condition("PodCliqueSet", "w", "UpdateInProgress");
      const world = stuckUpdate(layout, pace);
      expect(late(world.settle(3590))).toBe("True/Progressing");
      expect(late(world.settle(20))).toBe("Unknown/ProgressDeadlineExceeded");
    });
  });

  test("runs for an update that the set's budget holds from its start", () => {
    const world = slow({ cliques: [clique("a"), clique("b")] }, 3);
    world.turn("crashing", "w-1-b-0", "w-2-b-0");
    world.newPods = "ready";
    world.edit("2", "a").settle(3700);
    expect(world.condition("PodCliqueSet", "w", "UpdateInProgress")).toMatch(/DeadlineExceeded/);
    expect(world.message("PodCliqueSet", "w", "UpdateInProgress")).toMatch(/pod w-1-b-\d+/);
  });

  test("does not run for a replica that waits for its turn", () => {
    const world = slow(layouts[0].template(3, { progressDeadline: "1m" }, 3), 4);
    world.turn("crashing", ...[0, 1, 2, 3].map((it) => `w-${it}-a-0`)).edit("2", "a");
    for (let round = 0; round < 10; round++) {
      world.settle(40);
      expect(world.condition("PodCliqueSet", "w", "UpdateInProgress")).not.toMatch(/Deadline/);
      world.turn("ready", ...world.podsAt("2"));
    }
    expect(hasEnded(world.settle())).toBe(true);
  });
});
