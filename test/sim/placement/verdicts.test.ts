import { expect, test } from "vitest";
import { podGangs } from "../../../src/api/index.ts";
import { pods } from "../../../src/api/kubernetes/index.ts";
import { conditionOf } from "../../../src/plan/data/conditions.ts";
import { clique, setOf } from "../../support/cluster-sets.ts";
import { packed } from "../../support/packing.ts";
import { Rig } from "./rig.ts";

const scheduled = (rig: Rig, gang: string) =>
  conditionOf(rig.find(podGangs, gang)?.status, "Scheduled");

test("a gang says why its extra pods wait, until they no longer do", async () => {
  const rig = new Rig(3);
  rig.cordon([2]);
  rig.apply(setOf("w", { cliques: [clique("a", 3, { minAvailable: 1 })] }));
  await rig.wait(20);
  expect(scheduled(rig, "w-0")).toMatchObject({
    status: "True",
    message: expect.stringMatching(/^its minimum is scheduled, but a pod of a waits: needs room/),
  });
  rig.cordon([2], false);
  await rig.wait(20);
  expect(scheduled(rig, "w-0")?.message).toBe("every podgroup has its minimum scheduled");
});

test("the score of a large gang counts every pod", async () => {
  const rig = new Rig(8, 0, 20);
  rig.apply(setOf("w", { cliques: [clique("a", 100)], ...packed({ preferred: "rack" }) }));
  await rig.wait(20);
  const inFirstRack = rig.running().filter(({ spec }) => (spec.nodeName ?? "") < "node-4").length;
  const largest = Math.max(inFirstRack, 100 - inFirstRack);
  expect(rig.find(podGangs, "w-0")?.status?.placementScore).toBe(largest / 100);
});

test("a gang is not refused for what repels its like in another namespace", async () => {
  const rig = new Rig(1, 0, 3);
  const term = { topologyKey: "kubernetes.io/hostname", labelSelector: {} };
  const affinity = { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } };
  const containers = [{ name: "main", image: "app" }];
  rig.create(pods, {
    metadata: { name: "loner" },
    spec: { containers, affinity, nodeName: "node-0" },
  });
  rig.apply(setOf("w", { cliques: [clique("a")] }));
  await rig.wait(10);
  const other = setOf("other", { cliques: [clique("a")] });
  rig.apply({ ...other, metadata: { name: "other", namespace: "elsewhere" } });
  await rig.wait(10);
  expect(rig.running().map(({ spec }) => spec.hostname)).toEqual(["other-0-a-0"]);
});
