/** What every gang scheduler must carry: the gang-scheduling scenarios, and rollouts. */
import { expect } from "vitest";
import { type PodCliqueSet, podCliqueSets, podCliques } from "../../src/api/index.ts";
import type { Pod } from "../../src/api/kubernetes/index.ts";
import { Label } from "../../src/api/labels.ts";
import { conditionOf, isReady, type TestNamespace, uidsOf } from "../support/cluster.ts";
import { workload } from "../support/cluster-sets.ts";
import { expectCleanDeletion, gangScenarios, playGangScenario } from "../support/gang-scenarios.ts";
import type { Peer, testWith } from "./peers.ts";

/** KAI tells PodGroups apart by name alone, so each test's set takes its namespace's name. */
export function adapt(
  set: PodCliqueSet,
  { scheduler }: Peer,
  ns: TestNamespace,
  queue?: string,
): PodCliqueSet {
  const cliques = set.spec.template.cliques.map((clique) => {
    // Volcano backfills pods without requests, outside their gang.
    const resources = { requests: { cpu: "1" } };
    const containers = clique.spec.podSpec.containers.map((container) => ({
      ...container,
      resources,
    }));
    const podSpec = { ...clique.spec.podSpec, containers, schedulerName: scheduler };
    return { ...clique, spec: { ...clique.spec, podSpec } };
  });
  return {
    metadata: {
      name: ns.name,
      labels: { "kai.scheduler/queue": queue ?? "default-queue" },
      annotations: { "scheduling.grove.io/volcano-queue": queue ?? "default" },
    },
    spec: { ...set.spec, template: { ...set.spec.template, cliques } },
  };
}

const edit = { annotations: { revision: "2" } };
const isEdited = (pod: Pod) => pod.metadata.annotations?.revision === "2";

export function defineScenarios(test: ReturnType<typeof testWith>, peer: Peer): void {
  test.for(gangScenarios)("$name", async (scenario, { cluster, ns }) => {
    await peer.setQueue(cluster, ns.name, "Open");
    await playGangScenario(scenario, {
      ns,
      adapt: (set) => adapt(set, peer, ns, ns.name),
      refused: (gang) =>
        ns.eventually(async () => {
          const reasons = (await ns.pods(`${Label.gang}=${gang}`)).map(
            (pod) => conditionOf(pod, "PodScheduled")?.reason,
          );
          expect(reasons).toContain("Unschedulable");
        }),
      // Neither keeps a node for a minimum that needs two: seen alone, it would go to an extra pod.
      async atOnce(change) {
        await peer.setQueue(cluster, ns.name, "Closed");
        await change();
        await peer.setQueue(cluster, ns.name, "Open");
      },
    });
  });

  async function start(ns: TestNamespace) {
    const pool = await ns.privateNodes(10);
    await ns.apply(adapt(workload("strict"), peer, ns));
    return { pool, before: await ns.readyPods(10) };
  }

  async function finished(ns: TestNamespace): Promise<Pod[]> {
    const { status } = await ns.ready(ns.name, 180);
    expect(status?.updateProgress?.updateEndedAt).toBeDefined();
    return ns.readyPods(10);
  }

  test.for([
    { name: "a standalone clique rolls on a full cluster", clique: "a", edited: 2, kept: 8 },
    { name: "a group rolls on a full cluster", clique: "b", edited: 2, kept: 2 },
  ])("$name", async ({ clique, edited, kept }, { ns }) => {
    const { before } = await start(ns);
    await ns.apply(adapt(workload("strict", { [clique]: edit }), peer, ns));
    const after = await finished(ns);
    expect(after.filter(isEdited)).toHaveLength(edited);
    expect(uidsOf(after).filter((uid) => uidsOf(before).includes(uid))).toHaveLength(kept);
    await expectCleanDeletion(ns, ns.name);
  });

  test("without capacity the roll stops at one pod", async ({ ns }) => {
    const { pool } = await start(ns);
    await pool.close();
    await ns.apply(adapt(workload("strict", { a: edit }), peer, ns));
    await ns.readyPods(9, 10);
    await ns.stays(async () => (await ns.pods()).filter(isReady).length === 9);
    await pool.open();
    expect((await finished(ns)).filter(isEdited)).toHaveLength(2);
  });

  test("the set replica being updated is scaled away", async ({ ns }) => {
    await ns.privateNodes(30);
    await ns.apply(adapt(workload("strict"), peer, ns));
    await ns.scale(podCliqueSets, ns.name, 2);
    await ns.readyPods(20);
    const edited = adapt(workload("strict", { each: edit }), peer, ns);
    await ns.apply({ ...edited, spec: { ...edited.spec, replicas: 2 } });
    await ns.eventually(async () => (await ns.pods(`${Label.replicaIndex}=1`)).some(isEdited), 180);
    await ns.scale(podCliqueSets, ns.name, 1);
    expect((await finished(ns)).filter(isEdited)).toHaveLength(10);
  });

  test("a clique grows while it rolls", async ({ ns }) => {
    await ns.privateNodes(12);
    await ns.apply(adapt(workload("strict"), peer, ns));
    await ns.readyPods(10);
    await ns.apply(adapt(workload("strict", { each: edit }), peer, ns));
    await ns.scale(podCliques, `${ns.name}-0-a`, 4);
    await ns.ready(ns.name, 180);
    expect((await ns.readyPods(12)).filter(isEdited)).toHaveLength(12);
  });
}
