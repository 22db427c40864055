import { expect } from "vitest";
import { podCliqueScalingGroups, podCliques } from "../../../src/api/index.ts";
import { uidsOf } from "../../support/cluster.ts";
import { clique, setOf, workload } from "../../support/cluster-sets.ts";
import { briefDelay, failsBy, keepsStarting, toVersion } from "../../support/scenario/edits.ts";
import { scenarioTest as test } from "../../support/scenario/scenario.ts";
import { cliqueSet, components, groupSet } from "../../support/scenario/sets.ts";
import { incarnationOf, isStarting, versionOf } from "../../support/scenario/world.ts";
import { kill, mainPaths, nothingRestarts, replaced, toldOf } from "./main-paths.ts";

mainPaths(test);

test("losses are tolerated down to the minimum", async ({ ns, w }) => {
  const nodes = await ns.privateNodes(10);
  await w.start(workload("elastic"), 10, briefDelay);
  await kill(w, nodes, [w.pod("w-0-a-0")]);
  await w.running(9, 10);
  await nothingRestarts(ns, w, 3);
  const before = w.pods();
  await kill(w, nodes, [w.pod("w-0-a-1")]);
  await replaced(w, "w-0", before);
  await toldOf(ns, "AllScheduledReplicasLost");
  await nodes.open();
  await w.running(10);
});

test("a group below its minimum recycles its own set replica, which keeps its scale", async ({
  ns,
  w,
}) => {
  const group = { name: "x", cliqueNames: ["b"], replicas: 2, minAvailable: 2 };
  const cliques = [clique("a"), clique("b")];
  await w.start(setOf("w", { cliques, podCliqueScalingGroups: [group] }, 2), 6);
  await ns.scale(podCliques, "w-0-a", 2);
  await ns.scale(podCliqueScalingGroups, "w-0-x", 3);
  await w.running(8);
  await ns.scale(podCliques, "w-0-x-2-b", 2);
  await w.running(9);
  const [doomed, spared] = [w.pods("w-0"), uidsOf(w.pods("w-1"))];
  await w.annotate([w.pod("w-0-x-0-b-0"), w.pod("w-0-x-1-b-0")], failsBy("crash"));
  await w.until(() => w.condition("w-0-x", "MinAvailableBreached")?.status === "True");
  await w.edit(briefDelay);
  await replaced(w, "w-0", doomed);
  await w.running(9);
  expect(uidsOf(w.pods("w-1"))).toEqual(spared);
});

test("a breach that heals within the delay restarts nothing", async ({ ns, w }) => {
  await w.start(cliqueSet(2), 2);
  const breach = () => w.condition("w-0-a", "MinAvailableBreached");
  await w.annotate([w.pod("w-0-a-0")], failsBy("unready"));
  await w.until(() => breach()?.reason === "InsufficientReadyPods");
  await w.annotate([w.pod("w-0-a-0")], failsBy(""));
  await w.until(() => breach()?.status === "False");
  await w.edit(briefDelay);
  await nothingRestarts(ns, w, 3);
  expect(w.removed()).toEqual([]);
});

test("a gang that keeps failing is recycled with backoff", async ({ w }) => {
  await w.create(cliqueSet(1), briefDelay, toVersion("a", "bad", failsBy("crash")));
  await w.until(() => w.created().length === 4);
  const births = w.created().map(({ metadata }) => Date.parse(`${metadata.creationTimestamp}`));
  for (const [recycle, delay] of [1000, 2000, 4000].entries()) {
    expect(Number(births[recycle + 1]) - Number(births[recycle])).toBeGreaterThanOrEqual(delay);
  }
  await w.edit(toVersion("a", "v2"));
  await w.finished(1);
});

test("a gang that was never scheduled is left to wait", async ({ ns, w }) => {
  const nodes = await ns.privateNodes(4, { open: 0 });
  await w.create(groupSet(2), briefDelay);
  await w.until(() => w.condition("w-0-x", "MinAvailableBreached")?.status === "True");
  await w.running(0, 4);
  const before = w.pods();
  await w.edit(toVersion("b", "v2"));
  // The update replaces each group replica whole, so also the pods whose template is unchanged.
  await replaced(w, "w-0", before);
  expect(w.pods().filter((pod) => versionOf(pod) === "v2")).toHaveLength(2);
  await nothingRestarts(ns, w, 3);
  await nodes.open();
  await w.finished(4);
});

test.for(components)(
  "a replacement in a $kind that is slow to start never has its gang terminated",
  async ({ build, name, role, unitPods }, { ns, w }) => {
    const slow = toVersion(role, "v1", keepsStarting);
    await w.create(build(2, { minAvailable: 2 }), slow);
    await w.until(() => w.pods().filter(isStarting).length === 2);
    await w.finishStarting(w.pods());
    await w.running(2 * unitPods);
    await w.deletePod(w.pod(role === "a" ? "w-0-a-0" : "w-0-x-0-b-0"));
    await w.until(() => w.pods().some(isStarting));
    await w.rest();
    await w.until(() => expect(w.condition(name, "MinAvailableBreached")?.status).toBe("False"));
    await w.edit(briefDelay);
    await nothingRestarts(ns, w, 3);
    expect(w.removed()).toHaveLength(1);
  },
);

test("a stalled update does not shield the pods that it is not replacing", async ({ w }) => {
  await w.start(cliqueSet(3), 3, briefDelay);
  await w.edit(toVersion("a", "v2", failsBy("crash")));
  await w.until(() => w.created().length === 1);
  const untouched = w.pods().filter((pod) => versionOf(pod) === "v1");
  await w.annotate(untouched.slice(-1), failsBy("crash"));
  await w.until(() => w.pods().some((pod) => incarnationOf(pod) > 0));
  await w.edit(toVersion("a", "v3"));
  await w.finished(3);
});

test("a pod stuck on a dead node counts for nothing and blocks nothing", async ({ ns, w }) => {
  const nodes = await ns.privateNodes(3);
  await w.start(cliqueSet(2), 2);
  const stuck = w.pod("w-0-a-0");
  await nodes.kill(`${stuck.spec?.nodeName}`);
  await w.running(1, 2);
  await w.deletePod(stuck);
  await w.running(2, 2, 1);
  const counts = { replicas: 2, readyReplicas: 2, scheduledReplicas: 2, updatedReplicas: 2 };
  await w.edit(toVersion("a", "v2"));
  await w.observed();
  await w.until(() => {
    expect(w.condition("w", "Ready")?.status).toBe("True");
    expect(w.object("w-0-a")?.status).toMatchObject(counts);
  });
  expect(uidsOf(w.now.pods)).toContain(stuck.metadata.uid);

  // Nor does it hide a breach.
  await kill(w, nodes, [w.pod("w-0-a-1")]);
  await w.until(() => w.condition("w-0-a", "MinAvailableBreached")?.status === "True");
  await nodes.revive(`${stuck.spec?.nodeName}`);
  await w.finished(2);
});
