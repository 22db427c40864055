import { expect, test } from "vitest";
import { clique, setOf } from "../../../support/cluster-sets.ts";
import { World } from "../../../support/plan-world.ts";

test("a clique that spans subtrees rolls oldest first, then by index, down to its partition", () => {
  const rollingUpdate = { partition: 18 };
  const world = World.running(
    setOf("w", { cliques: [clique("a", 36, { minAvailable: 1, rollingUpdate })] }),
  );
  const pods = (indices: number[]) => indices.map((index) => `w-0-a-${index}`);
  for (const pod of pods([33, 3, 18])) world.remove("Pod", pod).settle();
  const untouched = [19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32, 34, 35];
  world.forget().edit("2", "a").settle(60);
  expect(world.wrote("delete Pod")).toEqual(pods([...untouched, 33, 18]));
});
