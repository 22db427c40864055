import { expect } from "vitest";
import { podCliqueScalingGroups, podCliqueSets, podCliques } from "../../../src/api/index.ts";
import { conditionOf, clusterTest as test, uidsOf } from "../../support/cluster.ts";
import { workload } from "../../support/cluster-sets.ts";

// No webhook sees `/scale`.

test("two billion replicas are refused at every level", async ({ ns }) => {
  await ns.apply(workload("mixed"));
  await ns.ready("w");
  for (const [resource, name] of [
    [podCliqueSets, "w"],
    [podCliqueScalingGroups, "w-0-x"],
    [podCliques, "w-0-a"],
  ] as const) {
    await expect(ns.scale(resource, name, 2_000_000_000)).rejects.toThrow("100000");
  }
});

test("a set scaled past the limit on pods says so, and keeps what it runs", async ({ ns }) => {
  await ns.apply(workload("mixed"));
  const before = await ns.readyPods(10);
  await ns.scale(podCliqueSets, "w", 100_000);
  await ns.eventually(async () =>
    expect(conditionOf(await ns.get(podCliqueSets, "w"), "Ready")).toMatchObject({
      reason: "Invalid",
      message: expect.stringMatching(/200,?000/),
    }),
  );
  await ns.scale(podCliqueSets, "w", 1);
  await ns.ready("w");
  expect(uidsOf(await ns.pods())).toEqual(uidsOf(before));
});

test("a group scaled past the limit on pods says so, and keeps its size", async ({ ns }) => {
  await ns.apply(workload("mixed"));
  const before = await ns.readyPods(10);
  await ns.scale(podCliqueScalingGroups, "w-0-x", 100_000);
  await ns.eventually(async () => {
    const { status } = await ns.get(podCliqueScalingGroups, "w-0-x");
    expect(JSON.stringify(status)).toMatch(/200,?000/);
    expect(status?.replicas).toBe(2);
  }, 30);
  expect(uidsOf(await ns.pods())).toEqual(uidsOf(before));
});
