import { describe, expect, test } from "vitest";
import { clique } from "../../../support/cluster-sets.ts";
import { layouts, oldPods, paces, slow, stuckUpdate } from "../../../support/plan-fixtures.ts";

describe.each(layouts)("in a $kind", (layout) => {
  const { size, template } = layout;

  describe.each(paces)("stuck under $pace", (pace) => {
    const { kept, rollingUpdate } = pace;
    const stuck = (options = {}) => stuckUpdate(layout, pace, options);

    test.each([true, false])("drained pods come back old (seen by the operator: %s)", (seen) => {
      const world = stuck();
      for (const pod of world.names("Pod")) world.remove("Pod", pod, seen);
      expect(oldPods(world.settle(300))).toHaveLength(kept * size);
      expect(world.podsAt("bad")).toHaveLength(size);
    });

    test("pods lost in a gang termination come back old", () => {
      const cliques = [...template(4, rollingUpdate).cliques, clique("b")];
      const world = stuck({ cliques, terminationDelay: "1m" });
      const old = oldPods(world);
      world.turn("crashing", "w-0-b-0").settle(70);
      expect(world.wrote("delete Pod")).toEqual(expect.arrayContaining(old));
      expect(oldPods(world)).toHaveLength(kept * size + 1);
    });

    test("pods lost under a pause come back old", () => {
      const world = stuck().setSpec({ updateStrategy: { paused: true } });
      for (const pod of oldPods(world.settle())) world.remove("Pod", pod);
      expect(oldPods(world.settle())).toHaveLength(kept * size);
    });
  });
});

test("a refusal of the new template does not keep drained pods from coming back old", () => {
  const world = slow(layouts[0].template(4));
  world.refuses = (pod) => pod.metadata.annotations?.revision === "bad";
  world.newPods = "ready";
  world.edit("bad", "a").settle(700);
  for (let drains = 0; drains < 3; drains++) {
    for (const pod of world.names("Pod")) world.remove("Pod", pod, true);
    expect(oldPods(world.settle())).toHaveLength(3);
  }
});
