import { expect } from "vitest";
import { podCliqueScalingGroups } from "../../../src/api/index.ts";
import { type Pod, podDisruptionBudgets, pods } from "../../../src/api/kubernetes/index.ts";
import type { KubeApi } from "../../../src/kube/api.ts";
import { hasStatus } from "../../../src/kube/errors.ts";
import { namesOf, type TestNamespace } from "../../support/cluster.ts";
import { clique } from "../../support/cluster-sets.ts";
import {
  failsBy,
  keepsStarting,
  startsIn,
  toVersion,
  withTemplate,
} from "../../support/scenario/edits.ts";
import { type Scenario, scenarioTest as test } from "../../support/scenario/scenario.ts";
import { groupSet } from "../../support/scenario/sets.ts";
import { isStarting, labelOf, readyIn } from "../../support/scenario/world.ts";

const budget = withTemplate({ disruptionBudget: { maxUnavailable: 1 } });

/** Whether the eviction API lets the pod go. */
async function evict(api: KubeApi, w: Scenario, pod: Pod): Promise<boolean> {
  const { name, namespace } = pod.metadata;
  const eviction = { apiVersion: "policy/v1", kind: "Eviction", metadata: { name, namespace } };
  w.blameTest(pod);
  try {
    await api.create(pods, eviction, { subresource: "eviction" });
    return true;
  } catch (error) {
    if (hasStatus(error, 429)) return false;
    throw error;
  }
}

const allowances = (ns: TestNamespace, expected: Record<string, number>) =>
  ns.eventually(async () => {
    const budgets = await ns.list(podDisruptionBudgets);
    const allowed = budgets.map((it) => [it.metadata.name, it.status?.disruptionsAllowed]);
    expect(Object.fromEntries(allowed)).toEqual(expected);
    return budgets;
  });

test("a drain breaks one group replica at a time, and finishes", async ({ cluster, ns, w }) => {
  const nodes = await ns.privateNodes(2, { open: 1, resources: { pods: "20" } });
  const slow = toVersion("a b c", "v1", startsIn(0.3));
  const beside = withTemplate({ cliques: [clique("a", 2), clique("b"), clique("c")] });
  await w.start(groupSet(2), 6, beside, budget, slow);
  const budgets = await allowances(ns, { "w-0-a": 1, "w-0-x": 1 });
  for (const pod of w.pods()) {
    const covering = budgets.filter(({ spec }) =>
      Object.entries(spec?.selector?.matchLabels ?? {}).every(
        ([key, it]) => labelOf(pod, key) === it,
      ),
    );
    expect(covering, pod.metadata.name).toHaveLength(1);
  }

  const [drained] = nodes.names;
  await nodes.open();
  await nodes.close([`${drained}`]);
  await ns.eventually(async () => {
    const left = w.pods().filter((pod) => pod.spec?.nodeName === drained);
    await Promise.all(left.map((pod) => evict(cluster.api, w, pod).catch(() => false)));
    return left.length === 0;
  }, 200);
  await w.running(6);
  const whole = w.trace((it) => Math.max(readyIn(it, "w-0-x-0"), readyIn(it, "w-0-x-1")));
  expect(Math.min(...whole)).toBe(2);
  expect(Math.min(...w.trace((it) => readyIn(it, "w-0-a")))).toBe(1);
  expect(w.removed()).toHaveLength(6);
});

test("a pod that is gone and not yet replaced still uses up its group's budget", async ({
  cluster,
  ns,
  w,
}) => {
  const status = async () => (await ns.get(podDisruptionBudgets, "w-0-x")).status;
  const counts = (currentHealthy, disruptionsAllowed) =>
    ns.eventually(async () =>
      expect(await status()).toMatchObject({ currentHealthy, disruptionsAllowed }),
    );
  await w.start(groupSet(2), 4, budget);
  await counts(4, 1);
  await ns.kubectl(["create", "quota", "full", "--hard=pods=0"]);
  await ns.kubectl(["wait", "quota/full", "--for=jsonpath={.status.hard.pods}=0"]);

  expect(await evict(cluster.api, w, w.pod("w-0-x-0-b-0"))).toBe(true);
  await w.running(3);
  await ns.eventually(async () => expect((await status()).expectedPods).toBe(3));
  expect(await evict(cluster.api, w, w.pod("w-0-x-1-b-0"))).toBe(false);

  await ns.kubectl(["delete", "quota", "full"]);
  await ns.scale(podCliqueScalingGroups, "w-0-x", 3);
  await counts(6, 1);
  await ns.scale(podCliqueScalingGroups, "w-0-x", 1);
  await counts(2, 1);
});

test("the unready peers of an evicted pod may follow it, and other replicas may not", async ({
  cluster,
  ns,
  w,
}) => {
  await w.create(groupSet(2), budget, toVersion("b", "v1", keepsStarting));
  await w.until(() => w.pods().filter(isStarting).length === 2);
  await w.finishStarting(w.pods());
  await allowances(ns, { "w-0-x": 1 });
  expect(await evict(cluster.api, w, w.pod("w-0-x-0-b-0"))).toBe(true);
  await w.annotate([w.pod("w-0-x-0-c-0")], failsBy("unready"));
  await w.running(2, 4);
  expect(await evict(cluster.api, w, w.pod("w-0-x-1-b-0"))).toBe(false);
  expect(await evict(cluster.api, w, w.pod("w-0-x-0-c-0"))).toBe(true);

  await w.edit(withTemplate({ disruptionBudget: undefined }));
  await ns.eventually(async () => expect(namesOf(await ns.list(podDisruptionBudgets))).toEqual([]));
  expect(await evict(cluster.api, w, w.pod("w-0-x-1-b-0"))).toBe(true);
});
