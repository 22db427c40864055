import { expect } from "vitest";
import { podCliqueScalingGroups, podCliques } from "../../../src/api/index.ts";
import { type ControllerRevision, controllerRevisions } from "../../../src/api/kubernetes/index.ts";
import { decodeRecord } from "../../../src/plan/snapshot/record.ts";
import { uidsOf } from "../../support/cluster.ts";
import type { Recording } from "../../support/cluster-recorder.ts";
import { clique, setOf } from "../../support/cluster-sets.ts";
import {
  briefDelay,
  failsBy,
  keepsStarting,
  toVersion,
  withSpec,
  withStrategy,
} from "../../support/scenario/edits.ts";
import { scenarioTest as test } from "../../support/scenario/scenario.ts";
import { cliqueSet, components } from "../../support/scenario/sets.ts";
import { isStarting, replicaOf, versionsOf } from "../../support/scenario/world.ts";
import { replaced } from "../recovery/main-paths.ts";

/** Two pods a replica: one standalone, one in a group. */
const pair = (replicas: number) => {
  const podCliqueScalingGroups = [{ name: "x", cliqueNames: ["b"], replicas: 1 }];
  return setOf("w", { cliques: [clique("a"), clique("b")], podCliqueScalingGroups }, replicas);
};

test("an edit to a paused set moves nothing, while repair and scaling go on", async ({ ns, w }) => {
  await w.start(pair(1), 2);
  await w.edit(withStrategy({ paused: true }), toVersion("a b", "v2"));
  await w.rest();
  expect(w.removed()).toEqual([]);
  await w.until(() =>
    expect(w.condition("w", "UpdateInProgress")).toMatchObject({
      status: "False",
      reason: "Paused",
    }),
  );

  for (const pod of w.pods()) await w.deletePod(pod);
  await ns.scale(podCliqueScalingGroups, "w-0-x", 2);
  await w.edit(withSpec({ replicas: 2 }));
  await w.running(5);
  expect(versionsOf(w.pods())).toEqual(Array(5).fill("v1"));
  await w.edit(withStrategy({ paused: false }));
  await w.finished(5);
});

test.for(components)(
  "a pause in mid-rollout holds a $kind where it is, with no deadline running",
  async ({ build, name, role, unitPods }, { ns, w }) => {
    await w.start(build(3, { rollingUpdate: { progressDeadline: "2s" } }), 3 * unitPods);
    await w.edit(toVersion(role, "v2", keepsStarting));
    await w.until(() => w.pods().some(isStarting));
    await w.edit(withStrategy({ paused: true }));
    await w.observed();
    await w.finishStarting(w.pods().filter(isStarting));
    await w.running(3 * unitPods);
    await ns.stays(() => w.removed().length === unitPods, 3);
    for (const it of ["w", name])
      expect(w.condition(it, "UpdateInProgress")?.reason).toBe("Paused");
    await w.edit(withStrategy({ paused: false }), toVersion(role, "v1"));
    await w.finished(3 * unitPods);
    expect(w.removed()).toHaveLength(2 * unitPods);
  },
);

test.for(["RollingRecreate", "Coherent"] as const)(
  "under %s, replicas below the partition keep the old template, whatever replaces their pods",
  async (type, { ns, w }) => {
    await w.start(pair(3), 6, withStrategy({ type }));
    const versions = () =>
      [0, 1, 2].map((index) => [...new Set(versionsOf(w.pods(`w-${index}`)))].join());
    const settlesOn = async (expected: string[], count: number) => {
      await w.observed();
      await w.until(() => {
        expect(versions()).toEqual(expected);
        expect(w.condition("w", "UpdateInProgress")?.reason).toBe("Partitioned");
        expect(w.condition("w", "Ready")?.status).toBe("True");
      });
      await w.running(count);
    };
    await w.edit(withStrategy({ partition: 2 }), toVersion("a b", "v2"));
    await settlesOn(["v1", "v1", "v2"], 6);
    await w.edit(toVersion("a b", "v3"));
    await settlesOn(["v1", "v1", "v3"], 6);
    expect(w.removed().map(replicaOf)).toEqual([2, 2, 2, 2]);

    for (const pod of w.pods("w-0")) await w.deletePod(pod);
    await ns.scale(podCliques, "w-0-a", 2);
    await ns.scale(podCliqueScalingGroups, "w-0-x", 2);
    const terminated = w.pods("w-1");
    await w.annotate([w.pod("w-1-a-0")], failsBy("crash"));
    await w.running(7, 8);
    await w.edit(briefDelay);
    await replaced(w, "w-1", terminated);
    await settlesOn(["v1", "v1", "v3"], 8);

    await w.edit(withStrategy({ partition: 0 }));
    await w.finished(8);
  },
);

test("reverting a canary restores it and touches no other replica", async ({ w }) => {
  await w.start(pair(2), 4);
  const spared = uidsOf(w.pods("w-0"));
  await w.edit(withStrategy({ partition: 1 }), toVersion("a b", "bad", failsBy("crash")));
  await w.until(() => expect(versionsOf(w.pods("w-1"))).toEqual(["bad", "bad"]));
  // Reverted between two writes of the set's status, the update would never be on record.
  await w.observed();
  await w.edit(toVersion("a b", "v1"));
  await w.finished(4);
  expect(uidsOf(w.pods("w-0"))).toEqual(spared);
});

/** The versions on record, oldest first. */
function history(revisions: Recording<ControllerRevision>): string[] {
  return revisions
    .current()
    .sort((a, b) => a.revision - b.revision)
    .map(({ data }) => /"(v\d+)"/.exec(JSON.stringify(decodeRecord(data)))?.[1] ?? "v1");
}

test("history is bounded, and never drops a revision in use", async ({ ns, w }) => {
  const recorded = await ns.record(controllerRevisions);
  const manual = [withStrategy({ type: "OnDelete" }), withSpec({ revisionHistoryLimit: 1 })];
  await w.start(cliqueSet(2, { minAvailable: 1 }), 2, ...manual);
  for (const version of ["v2", "v3", "v4", "v5"]) {
    await w.edit(toVersion("a", version));
    await ns.eventually(() => history(recorded).at(-1) === version);
    if (version !== "v2") continue;
    await w.observed();
    await w.deletePod(w.pod("w-0-a-0"));
    await w.running(2);
  }
  const becomes = (expected: string[]) =>
    ns.eventually(() => expect(history(recorded)).toEqual(expected));
  await becomes(["v1", "v2", "v4", "v5"]);

  // An undo takes up the old record, so the pod that still runs it stays.
  const spared = uidsOf([w.pod("w-0-a-0")]);
  await w.edit(toVersion("a", "v2"), withStrategy({ type: "RollingRecreate" }));
  await w.finished(2);
  expect(uidsOf([w.pod("w-0-a-0")])).toEqual(spared);
  await becomes(["v5", "v2"]);
});

test("by default, history keeps ten revisions besides the current one", async ({ ns, w }) => {
  await w.create(cliqueSet(1), withSpec({ replicas: 0 }));
  const recorded = await ns.record(controllerRevisions);
  for (let version = 2; version <= 14; version++) {
    await w.edit(toVersion("a", `v${version}`));
    await ns.eventually(() => history(recorded).at(-1) === `v${version}`);
  }
  const kept = Array.from({ length: 11 }, (_, age) => `v${4 + age}`);
  await ns.eventually(() => expect(history(recorded)).toEqual(kept));
});
