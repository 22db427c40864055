import { expect } from "vitest";
import { clique, setOf } from "../../support/cluster-sets.ts";
import {
  failsBy,
  keepsStarting,
  startsIn,
  toVersion,
  withCliques,
  withStrategy,
} from "../../support/scenario/edits.ts";
import type { scenarioTest } from "../../support/scenario/scenario.ts";
import { cliqueSet, components, groupSet } from "../../support/scenario/sets.ts";
import { isStarting, readyIn, servingReplicasOf, versionOf } from "../../support/scenario/world.ts";

const rollouts = [
  { what: "a clique", set: cliqueSet(4, { minAvailable: 1 }), role: "a", pods: 4, kept: 3 },
  { what: "a group", set: groupSet(3), role: "b c", pods: 6, kept: 4 },
  {
    what: "a surge",
    set: cliqueSet(3, { rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } }),
    role: "a",
    pods: 3,
    kept: 3,
  },
];

/** Small troubles in an update stay small, with gang placement and without. */
export function stuckUpdates(test: typeof scenarioTest): void {
  test.for(rollouts)(
    "in a stuck rollout of $what, old pods outlast a blip, a crash and a drain",
    async ({ set, role, pods, kept }, { w }) => {
      await w.start(set, pods);
      await w.edit(toVersion(role, "bad", keepsStarting));
      await w.until(() => w.pods().some(isStarting));
      const old = () => w.pods().filter((pod) => versionOf(pod) === "v1");
      await w.until(() => old().length === kept);
      const survivors = old();

      for (const fault of ["unready", "crash"]) {
        await w.annotate(survivors, failsBy(fault));
        await w.until(() =>
          expect(w.condition("w", "UpdateInProgress")?.message).toMatch(/not Ready but kept/),
        );
        await w.until(() => readyIn(w.now) === 0);
        await w.rest();
        await w.annotate(survivors, failsBy(""));
        await w.until(() => readyIn(w.now) === kept);
      }
      expect(w.removed()).toHaveLength(pods - kept);

      await Promise.all(survivors.map((pod) => w.deletePod(pod)));
      await w.until(() => expect([readyIn(w.now), old().length]).toEqual([kept, kept]));
      await w.edit(toVersion(role, "fixed"));
      await w.finished(pods);
    },
  );

  test.for(components)(
    "a $kind of four on room for three is updated, and keeps two serving",
    async ({ build, role, unitPods }, { ns, w }) => {
      await ns.privateNodes(3 * unitPods);
      await w.start(build(3, { minAvailable: 1 }), 3 * unitPods);
      await w.edit(() => build(4, { minAvailable: 1 }));
      await w.running(3 * unitPods, 4 * unitPods);
      await w.rest();
      await w.edit(toVersion(role, "v2", startsIn(0.2)));
      await w.observed();
      await w.until(() => w.now.sets[0]?.status?.updateProgress?.updateEndedAt !== undefined);
      await w.running(3 * unitPods, 4 * unitPods);
      expect(w.pods().filter((pod) => versionOf(pod) === "v2")).toHaveLength(4);
      expect(Math.min(...w.trace(readyIn))).toBe(2 * unitPods);
    },
  );

  test.for(components)(
    "a fix reaches every crash-looping unit of a $kind at once",
    async ({ build, role, unitPods }, { w }) => {
      const broken = await w.start(build(3), 3 * unitPods);
      await w.annotate(broken, failsBy("crash"));
      await w.running(0, 3 * unitPods);
      await w.edit(toVersion(role, "v2", keepsStarting));
      await w.until(() => w.pods().filter((pod) => versionOf(pod) === "v2").length === 3);
      await w.until(() => expect(w.removed()).toHaveLength(3 * unitPods));
    },
  );

  test("a member's new size is held by a pause, and then comes one replica at a time", async ({
    w,
  }) => {
    const podCliqueScalingGroups = [{ name: "x", cliqueNames: ["b", "c"], replicas: 3 }];
    const cliques = [clique("b"), clique("c", 3)];
    await w.start(setOf("w", { cliques, podCliqueScalingGroups }), 12);
    const oneWorker = withCliques("c", (it) => ({ ...it, spec: { ...it.spec, replicas: 1 } }));
    await w.edit(withStrategy({ paused: true }), oneWorker, toVersion("c", "v2", startsIn(0.2)));
    await w.rest();
    expect(w.removed()).toEqual([]);
    await w.edit(withStrategy({ paused: false }));
    await w.finished(6);
    const whole = w.trace((world) => servingReplicasOf(world, world.groups[0]).length);
    expect(Math.min(...whole)).toBe(2);
  });
}
