import type { CliqueTemplate, PodCliqueSet, SetTemplate } from "../src/api/index.ts";
import type { PodSpec } from "../src/api/kubernetes/index.ts";

export const shapeNames = ["wide", "deep", "fat", "many"] as const;
export type ShapeName = (typeof shapeNames)[number];

/** Every pod asks for a node with this label. */
export const nodeLabels = { type: "kwok" };

/** The pod of Grove's own scale test, so that figures compare. */
export const podSpec: PodSpec = {
  schedulerName: "default-scheduler",
  affinity: {
    nodeAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: {
        nodeSelectorTerms: [
          { matchExpressions: [{ key: "type", operator: "In", values: [nodeLabels.type] }] },
        ],
      },
    },
  },
  tolerations: [
    {
      key: "node_role.e2e.grove.nvidia.com",
      operator: "Equal",
      value: "agent",
      effect: "NoSchedule",
    },
  ],
  containers: [
    {
      name: "expert-worker",
      image: "registry:5001/nginx:alpine-slim",
      resources: { requests: { memory: "1Mi" } },
    },
  ],
};

export function cliqueOf(name: string, replicas: number, roleName = name): CliqueTemplate {
  return { name, spec: { roleName, replicas, minAvailable: replicas, podSpec } };
}

export function setOf(name: string, replicas: number, template: SetTemplate): PodCliqueSet {
  return {
    apiVersion: "grove.io/v1alpha1",
    kind: "PodCliqueSet",
    metadata: { name, labels: { app: name } },
    spec: { replicas, template },
  };
}

export function smallSet(name: string): PodCliqueSet {
  return setOf(name, 1, { cliques: [cliqueOf("leader", 1), cliqueOf("worker", 3)] });
}

export interface Shape {
  /** `pods` is a multiple of 4. */
  sets(pods: number): PodCliqueSet[];
  /** How many pods belong together, and so make one StatefulSet of the baseline. */
  unit(pods: number): number;
}

export const shapes: Readonly<Record<ShapeName, Shape>> = {
  wide: {
    sets: (pods) => [
      setOf(`scale-test-${pods}`, pods / 2, { cliques: [cliqueOf("expert-worker", 2, "expert")] }),
    ],
    unit: () => 2,
  },
  deep: {
    sets: (pods) => [
      setOf("deep", 1, {
        cliques: [cliqueOf("leader", 1), cliqueOf("worker", 3)],
        podCliqueScalingGroups: [
          { name: "model", cliqueNames: ["leader", "worker"], replicas: pods / 4 },
        ],
      }),
    ],
    unit: () => 4,
  },
  fat: {
    sets: (pods) => [setOf("fat", 1, { cliques: [cliqueOf("worker", pods)] })],
    unit: (pods) => pods,
  },
  many: {
    sets: (pods) =>
      Array.from({ length: pods / 4 }, (_, index) =>
        setOf(`many-${index}`, 1, { cliques: [cliqueOf("worker", 4)] }),
      ),
    unit: () => 4,
  },
};
