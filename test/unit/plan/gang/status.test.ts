import { expect, test } from "vitest";
import { clique, setOf } from "../../../support/cluster-sets.ts";
import { World } from "../../../support/plan-world.ts";

test("a gang has the condition ExtraPodsWaiting for as long as placement says so", () => {
  const world = World.running(setOf("w", { cliques: [clique("a", 2, { minAvailable: 1 })] }));
  const conditionAfter = (placement) => {
    world.note("PodGang", "w-0", { placement }).step();
    return world.message("PodGang", "w-0", "ExtraPodsWaiting");
  };
  const waiting = { reason: "ExtraPodsWaiting", message: "a pod of a needs 8 GPUs" };
  expect(conditionAfter({ waiting })).toBe(waiting.message);
  expect(conditionAfter({})).toBeUndefined();
});
