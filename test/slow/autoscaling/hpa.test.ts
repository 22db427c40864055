import { expect } from "vitest";
import { podCliqueScalingGroups, podCliqueSets } from "../../../src/api/index.ts";
import { horizontalPodAutoscalers, services } from "../../../src/api/kubernetes/index.ts";
import { Label } from "../../../src/api/labels.ts";
import { SandboxAnnotation } from "../../../src/sandbox/nodes/annotations.ts";
import { ownClusterTest } from "../../support/cluster.ts";
import { clique, setOf } from "../../support/cluster-sets.ts";

const flags = {
  "kube-controller-manager": [
    "--horizontal-pod-autoscaler-sync-period=1s",
    "--horizontal-pod-autoscaler-downscale-stabilization=3s",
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

const cliques = [clique("leader"), clique("worker", 3)];
const group = { name: "x", cliqueNames: ["leader", "worker"], minAvailable: 1 };
const ofGroup = { resource: podCliqueScalingGroups, name: "w-0-x" };
const ofSet = { resource: podCliqueSets, name: "w" };

test.for([
  {
    what: "a group",
    ...ofGroup,
    set: setOf("w", {
      cliques,
      podCliqueScalingGroups: [{ ...group, replicas: 3, scaleConfig: scaling }],
    }),
  },
  { what: "a set of cliques", ...ofSet, set: setOf("w", { cliques }, 3) },
  {
    what: "a set of groups",
    ...ofSet,
    set: setOf(
      "w",
      {
        cliques: [clique("leader"), clique("worker")],
        podCliqueScalingGroups: [{ ...group, replicas: 2 }],
      },
      3,
    ),
  },
])(
  "the HPA controller scales $what of 4 pods a replica to its load",
  async ({ resource, name, set }, { ns }) => {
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
    const mostAsked = async () =>
      Math.max(...(await recording.caughtUp()).map(({ object }) => object.spec.replicas));

    // The replicas share the load, and each pod of a replica is as busy as the others.
    const spec = { clusterIP: "None", selector: { [Label.partOf]: "w" } };
    await ns.create(services, { metadata: { name: "all" }, spec });
    for (const needed of [5, 2]) {
      const annotations = { [SandboxAnnotation.load]: `memory=${4 * needed * share}` };
      await ns.patch(services, "all", { metadata: { annotations } });
      const replicas = async () => (await ns.get(resource, name)).spec.replicas;
      await ns.eventually(async () => (await replicas()) === needed || (await mostAsked()) > 5);
      expect(await mostAsked()).toBe(5);
      await ns.readyPods(4 * needed);
      await ns.stays(async () => expect(await replicas()).toBe(needed), 5);
    }
    expect(await mostAsked()).toBe(5);
  },
);
