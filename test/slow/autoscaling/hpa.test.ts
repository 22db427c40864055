import { expect } from "vitest";
import { podCliqueScalingGroups, podCliqueSets } from "../../../src/api/index.ts";
import { horizontalPodAutoscalers, services } from "../../../src/api/kubernetes/index.ts";
import { parseQuantity } from "../../../src/api/kubernetes/quantity.ts";
import { Label } from "../../../src/api/labels.ts";
import { SandboxAnnotation } from "../../../src/sandbox/nodes/annotations.ts";
import { ownClusterTest } from "../../support/cluster.ts";
import { clique, setOf } from "../../support/cluster-sets.ts";

const flags = {
  "kube-controller-manager": [
    "--horizontal-pod-autoscaler-sync-period=1s",
    "--horizontal-pod-autoscaler-downscale-stabilization=0s",
  ],
};

const test = ownClusterTest({ traffic: true, flags, nodes: { count: 4 } });

/** What one replica should carry. */
const share = 1000;
const target = { type: "AverageValue", averageValue: String(share) };
const scaling = {
  minReplicas: 1,
  maxReplicas: 20,
  metrics: [{ type: "Resource", resource: { name: "memory", target } }],
};

const leader = clique("leader", 1, { labels: { role: "leader" } });
// Slower than the HPA's period, so that it always sees replicas that are partly Ready.
const workers = (count: number) =>
  clique("worker", count, {
    labels: { role: "worker" },
    annotations: { [SandboxAnnotation.startSeconds]: "2" },
  });
const cliques = [leader, workers(3)];
const group = { name: "x", cliqueNames: ["leader", "worker"], minAvailable: 1 };
const ofGroup = { resource: podCliqueScalingGroups, name: "w-0-x" };
const ofSet = { resource: podCliqueSets, name: "w" };

// Each selects one of the 4 pods of every replica.
const byPod = [
  { role: "leader" },
  ...["0", "1", "2"].map((index) => ({ role: "worker", [Label.podIndex]: index })),
];
const byGroupReplica = ["0", "1"].flatMap((index) =>
  ["leader", "worker"].map((role) => ({ role, [Label.groupReplicaIndex]: index })),
);

test.for([
  {
    what: "a group",
    ...ofGroup,
    ranks: byPod,
    set: setOf("w", {
      cliques,
      podCliqueScalingGroups: [{ ...group, replicas: 3, scaleConfig: scaling }],
    }),
  },
  { what: "a set of cliques", ...ofSet, ranks: byPod, set: setOf("w", { cliques }, 3) },
  {
    what: "a set of groups",
    ...ofSet,
    ranks: byGroupReplica,
    set: setOf(
      "w",
      {
        cliques: [leader, workers(1)],
        podCliqueScalingGroups: [{ ...group, replicas: 2 }],
      },
      3,
    ),
  },
])(
  "the HPA controller scales $what of 4 pods a replica to its load",
  async ({ resource, name, ranks, set }, { ns }) => {
    await ns.apply(set);
    await ns.readyPods(12);
    if (resource === podCliqueSets) {
      const scaleTargetRef = { apiVersion: resource.apiVersion, kind: resource.kind, name };
      await ns.create(horizontalPodAutoscalers, {
        metadata: { name },
        spec: { scaleTargetRef, ...scaling },
      });
    }
    const recording = await ns.record(resource);
    const asked = async () =>
      (await recording.caughtUp())
        .filter(({ object }) => object.metadata.name === name)
        .map(({ object }) => object.spec.replicas);

    // Each rank carries the whole load, so its sum holds while a new replica is only partly Ready.
    for (const [rank, selector] of ranks.entries()) {
      const spec = { clusterIP: "None", selector };
      await ns.create(services, { metadata: { name: `rank-${rank}` }, spec });
    }
    for (const [from, needed] of [
      [3, 5],
      [5, 2],
    ]) {
      const earlier = (await asked()).length;
      const annotations = { [SandboxAnnotation.load]: `memory=${needed * share}` };
      for (const rank of ranks.keys()) {
        await ns.patch(services, `rank-${rank}`, { metadata: { annotations } });
      }
      const decided = async () => (await asked()).slice(earlier).find((it) => it !== from) ?? false;
      // An HPA reads metrics and pods at different times, so it may ask for too few at first.
      expect(await ns.eventually(decided)).toBeLessThanOrEqual(needed);

      // It syncs one at a time: once it reports the new shares, no older reading can follow.
      await ns.eventually(async () => {
        const { status } = await ns.get(horizontalPodAutoscalers, name);
        expect(status).toMatchObject({ currentReplicas: needed, desiredReplicas: needed });
        expect(parseQuantity(status.currentMetrics[0].resource.current.averageValue)).toBe(share);
      });
      await ns.readyPods(4 * needed);
      await ns.eventually(async () => {
        const { status } = await ns.get(resource, name);
        expect(await ns.pods(status.selector ?? status.hpaPodSelector)).toHaveLength(needed);
      });
      await ns.stays(async () => expect((await asked()).at(-1)).toBe(needed), 5);
    }
    expect(Math.max(...(await asked()))).toBe(5);
  },
);
