import { expect, test } from "vitest";
import { podCliqueScalingGroups, podCliqueSets } from "../../../src/api/index.ts";
import { persistentVolumeClaims, pods, storageClasses } from "../../../src/api/kubernetes/index.ts";
import { conditionOf } from "../../../src/plan/data/conditions.ts";
import { defaultStorageClass } from "../../../src/sandbox/storage.ts";
import { clique, setOf } from "../../support/cluster-sets.ts";
import { claimTemplate, cliqueWithClaims } from "../../support/volume-claims.ts";
import { atEveryWrite, Rig } from "./rig.ts";

const volumeClaimTemplates = [claimTemplate("data", { storageClassName: "default" })];
const role = (name: string, size: number, revision = "1") =>
  cliqueWithClaims(
    name,
    size,
    { whenScaled: "Delete" },
    { volumeClaimTemplates, annotations: { revision } },
  );

function rigOf(nodes: number, seed?: number): Rig {
  const rig = new Rig(nodes, seed);
  rig.create(storageClasses, defaultStorageClass);
  return rig;
}

test.for(["updated", "deleted"])(
  "a pod that is %s keeps its room from pods that arrive while it stops",
  async (how) => {
    const rig = rigOf(1);
    rig.stopMilliseconds = () => 20_000;
    rig.scheduleMilliseconds = 2;
    rig.apply(setOf("w", { cliques: [role("a", 1)] }));
    await rig.wait(10);
    if (how === "updated") rig.apply(setOf("w", { cliques: [role("a", 1, "2")] }));
    else rig.server.delete(rig.pod("w-0-a-0"), {}, "user");
    await rig.wait(10);
    rig.submit(1);
    await rig.wait(30);
    expect([rig.running().map(({ metadata }) => metadata.name), rig.faults]).toEqual([
      ["w-0-a-0"],
      [],
    ]);
  },
);

test("a scale-in deletes its claims and no others, wherever the operator is killed", () =>
  atEveryWrite(async (writes) => {
    const rig = rigOf(4, writes);
    const groups = [{ name: "x", cliqueNames: ["b"], replicas: 1 }];
    const template = { cliques: [role("a", 1), role("b", 1)], podCliqueScalingGroups: groups };
    rig.apply(setOf("w", template, 2));
    await rig.wait(10);
    const before = rig.server.storage.all(persistentVolumeClaims);
    rig.killAfter(writes - 1);
    rig.apply(setOf("w", template, 1));
    await rig.wait(60);
    expect(rig.server.storage.all(persistentVolumeClaims)).toEqual(
      before.filter(({ metadata }) => metadata.name.startsWith("data-w-0-")),
    );
    return rig;
  }));

test("a scale-in also deletes the claims that were still being made", async () => {
  const rig = rigOf(4);
  const groups = [{ name: "x", cliqueNames: ["b"], replicas: 1 }];
  const template = { cliques: [role("a", 1), role("b", 1)], podCliqueScalingGroups: groups };
  rig.slowDown(5, ({ verb, resource }) => verb === "create" && resource === persistentVolumeClaims);
  rig.apply(setOf("w", template, 1));
  await rig.wait(3);
  rig.apply(setOf("w", template, 0));
  await rig.wait(60);
  expect(rig.server.storage.all(persistentVolumeClaims).map((it) => it.metadata.name)).toEqual([]);
});

test("an operator that may not list claims runs other sets, and says what this one needs", async () => {
  const rig = rigOf(2);
  let isForbidden = true;
  rig.forbid(({ resource }) => isForbidden && resource === persistentVolumeClaims);
  rig.apply(setOf("w", { cliques: [role("a", 1)] }));
  rig.apply(setOf("plain", { cliques: [clique("a")] }));
  await rig.wait(20);
  expect(rig.running().map(({ spec }) => spec.hostname)).toEqual(["plain-0-a-0"]);
  expect(conditionOf(rig.find(podCliqueSets, "w")?.status, "Ready")).toMatchObject({
    reason: "Blocked",
    message: expect.stringContaining("persistentvolumeclaims"),
  });
  isForbidden = false;
  await rig.wait(20);
  expect(rig.running("w")).toHaveLength(1);
});

test("a pod that never stops holds up no other replica or role, though it is in the base gang", async () => {
  const rig = rigOf(6);
  const cliques = [clique("router"), role("a", 1)];
  rig.apply(
    setOf("w", {
      cliques,
      podCliqueScalingGroups: [{ name: "x", cliqueNames: ["a"], replicas: 2 }],
    }),
  );
  await rig.wait(10);
  const hostnames = () =>
    rig
      .running()
      .map(({ spec }) => spec.hostname)
      .sort();
  const healthy = rig.pod("w-0-x-1-a-0").metadata.uid;
  const stopTimes = [86_400_000];
  rig.stopMilliseconds = () => stopTimes.pop() ?? 1000;
  rig.drain("w-0-x-0-a-0");
  rig.server.delete(rig.pod("w-0-router-0"), {}, "user");
  rig.server.patch(rig.find(podCliqueScalingGroups, "w-0-x"), { spec: { replicas: 3 } }, "user");
  await rig.wait(80);
  expect(hostnames()).toEqual(["w-0-router-0", "w-0-x-1-a-0", "w-0-x-2-a-0"]);

  rig.server.delete(rig.find(pods, "w-0-x-0-a-0"), { gracePeriodSeconds: 0 }, "user");
  await rig.wait(20);
  expect(hostnames()).toContain("w-0-x-0-a-0");
  expect([rig.pod("w-0-x-1-a-0").metadata.uid, rig.faults]).toEqual([healthy, []]);
});
