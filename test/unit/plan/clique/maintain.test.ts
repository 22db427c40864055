import { expect, test } from "vitest";
import { clique } from "../../../support/cluster-sets.ts";
import { slow } from "../../../support/plan-fixtures.ts";

test("no surge is made for a size that the template has just lowered", () => {
  const rollingUpdate = { maxSurge: 1, maxUnavailable: 0 };
  const sized = (replicas: number) => ({
    cliques: [clique("a", replicas, { minAvailable: 1, rollingUpdate })],
  });
  const world = slow(sized(2)).edit("2", "a").settle().forget();
  for (const pod of world.names("Pod")) world.remove("Pod", pod);
  world.setSpec({ template: sized(0) }).edit("2", "a");
  expect(world.settle().wrote("create Pod")).toEqual([]);
  expect(world.get("PodClique", "w-0-a").spec.replicas).toBe(0);
});
