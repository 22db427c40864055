import { describe, expect, test } from "vitest";
import { clique, setOf } from "../../../support/cluster-sets.ts";
import {
  hasEnded,
  layouts,
  oldPods,
  paces,
  slow,
  stuckUpdate,
} from "../../../support/plan-fixtures.ts";
import { World } from "../../../support/plan-world.ts";

describe.each(layouts)("in a $kind", (layout) => {
  const { size, template } = layout;

  describe.each(paces)("stuck under $pace", (pace) => {
    const { kept } = pace;
    const stuck = () => stuckUpdate(layout, pace);

    test.each(["unready", "crashing"] as const)(
      "old pods that are %s for a while stay",
      (state) => {
        const world = stuck();
        world.turn(state, ...oldPods(world)).settle(590);
        expect([world.wrote("delete Pod"), oldPods(world).length]).toEqual([[], kept * size]);
        expect(world.message("PodCliqueSet", "w", "UpdateInProgress")).toMatch(
          new RegExp(`is still starting; ${kept} old \\w+ are not Ready but kept`),
        );
      },
    );

    test("old pods go once they have been down for ten minutes", () => {
      const world = stuck();
      expect(oldPods(world.turn("unready", ...oldPods(world)).settle(605))).toEqual([]);
    });

    test("a second edit replaces the starting pods at once, and nothing else", () => {
      const world = stuck();
      world.turn("unready", ...oldPods(world)).edit("3", "a");
      expect(world.settle().podsAt("bad")).toEqual([]);
      expect(oldPods(world)).toHaveLength(kept * size);
    });
  });

  describe.each(paces)("under $pace", ({ type, rollingUpdate }) => {
    test.each([1, 3])("a fix reaches all that crash-loops at once, in %i set replicas", (sets) => {
      const world = slow(template(4, rollingUpdate), sets, { type });
      world.turn("crashing", ...world.names("Pod")).edit("fix", "a");
      expect(oldPods(world.settle())).toEqual([]);
    });

    test("a fix reaches all that has never been Ready at once", () => {
      const world = new World(setOf("w", template(4, rollingUpdate)));
      world.newPods = "starting";
      world.setSpec({ updateStrategy: { type } }).settle().edit("fix", "a");
      expect(oldPods(world.settle())).toEqual([]);
    });
  });

  test("an edit of another role is no reason to give up a stuck one's old pods", () => {
    const { cliques, ...rest } = template(4);
    const world = slow({ ...rest, cliques: [...cliques, clique("b")] }, 2).edit("bad", "a");
    const old = oldPods(world.settle()).filter((pod) => pod.includes("-a-"));
    world
      .turn("crashing", ...old)
      .settle()
      .edit("2", "b");
    expect(oldPods(world.settle(60))).toEqual(expect.arrayContaining(old));
  });
});

describe("an engine of standalone cliques, Ready only when all run one version", () => {
  const engine = (type: string) =>
    slow({ cliques: [clique("l"), clique("k", 3)] }, 1, { type }).edit("2", "l", "k");

  test.each([false, true])("is replaced whole after a minute (edited again: %s)", (again) => {
    const world = engine("RollingRecreate").settle();
    world.turn("unready", ...oldPods(world)).settle(20);
    if (again) world.edit("3", "l", "k");
    expect(oldPods(world.settle(35))).toHaveLength(2);
    expect(oldPods(world.settle(10))).toEqual([]);
    expect(hasEnded(world.turn("ready", ...world.names("Pod")).settle())).toBe(true);
  });

  test("but a drained pod that is loading the old version gets its ten minutes", () => {
    const world = engine("RollingRecreate").settle();
    for (const pod of oldPods(world)) world.remove("Pod", pod);
    expect(oldPods(world.settle(500))).toHaveLength(2);
    world.patch("Pod", "w-0-k-2", { status: { containerStatuses: [{ started: true }] } });
    expect(oldPods(world.settle())).toHaveLength(2);
  });
});
