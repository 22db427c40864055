import { describe, expect, test } from "vitest";
import { setOf } from "../../../support/cluster-sets.ts";
import { layouts, oldPods, slow } from "../../../support/plan-fixtures.ts";
import { World } from "../../../support/plan-world.ts";

describe("a lost pod of a standalone clique", () => {
  const halfway = () => slow(layouts[0].template(4)).edit("2", "a").settle();

  test("gets the new template once that has served", () => {
    const world = halfway().turn("ready", "w-0-a-0").settle().turn("unready", "w-0-a-0");
    expect(world.remove("Pod", "w-0-a-3").settle().podsAt("2")).toContain("w-0-a-3");
  });

  test("keeps its own of two older templates", () => {
    const world = halfway().turn("ready", "w-0-a-0").settle().edit("3", "a").settle();
    world.remove("Pod", "w-0-a-0", true).remove("Pod", "w-0-a-3", true).settle();
    expect([world.podsAt("2"), oldPods(world)]).toEqual([["w-0-a-0"], ["w-0-a-2", "w-0-a-3"]]);
  });

  test("does not get a template that its clique began with, if that never served", () => {
    const world = new World(setOf("w", layouts[0].template(2))).edit("bad", "a");
    world.newPods = "starting";
    world.settle().edit("2", "a").settle().turn("ready", "w-0-a-1").settle();
    world.edit("bad", "a").settle().remove("Pod", "w-0-a-1");
    expect(world.settle().podsAt("2")).toEqual(["w-0-a-1"]);
  });

  test.each(["w-0-a", "w-1-a"])(
    "stays old in %s, if it turned Ready as it was about to go",
    (name) => {
      const world = slow(layouts[0].template(2), 2);
      world.turn("crashing", ...world.names("Pod")).edit("bad", "a");
      world.stepUntil(
        () => world.get("PodClique", name).status.retained?.replicas === 0,
        (action) => action.verb !== "delete",
      );
      world.turn("ready", `${name}-0`).settle().remove("Pod", `${name}-0`);
      expect(oldPods(world.settle())).toEqual([`${name}-0`]);
    },
  );

  test("is still owed while a former surge has its place", () => {
    const template = (maxSurge: number) => layouts[0].template(3, { maxSurge, maxUnavailable: 1 });
    const world = slow(template(1)).edit("bad", "a").settle();
    world.setSpec({ template: template(0) }).edit("bad", "a");
    world.remove("Pod", "w-0-a-2").settle();
    expect(oldPods(world)).toHaveLength(1);
    expect(oldPods(world.remove("Pod", "w-0-a-3").settle())).toHaveLength(2);
  });

  test("gets the new one under OnDelete", () => {
    const world = slow(layouts[0].template(4), 1, { type: "OnDelete" }).edit("2", "a").settle();
    expect(world.remove("Pod", "w-0-a-3").settle().podsAt("2")).toEqual(["w-0-a-3"]);
  });

  test("is no excuse to hold back a fix, if its old template is refused", () => {
    const world = slow(layouts[0].template(2));
    world.refuses = (pod) => pod.metadata.annotations?.revision === undefined;
    world.newPods = "ready";
    world.remove("Pod", "w-0-a-0").remove("Pod", "w-0-a-1").edit("2", "a");
    expect(world.settle().podsAt("2")).toHaveLength(2);
  });
});
