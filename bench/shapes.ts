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

/** The same with one GPU, for which the gang scheduler nominates a node. */
export const gpuPodSpec: PodSpec = {
  ...podSpec,
  containers: podSpec.containers.map((container) => ({
    ...container,
    resources: { ...container.resources, limits: { "nvidia.com/gpu": "1" } },
  })),
};

export function cliqueOf(name: string, replicas: number, spec = podSpec): CliqueTemplate {
  return { name, spec: { roleName: name, replicas, minAvailable: replicas, podSpec: spec } };
}

export function setOf(name: string, replicas: number, template: SetTemplate): PodCliqueSet {
  return {
    apiVersion: "grove.io/v1alpha1",
    kind: "PodCliqueSet",
    metadata: { name, labels: { app: name } },
    spec: { replicas, template },
  };
}

export function smallSet(name: string, spec: PodSpec): PodCliqueSet {
  return setOf(name, 1, { cliques: [cliqueOf("leader", 1, spec), cliqueOf("worker", 3, spec)] });
}

/** The pace of the fat shape's rollout, and of the Deployment that is its baseline. */
export const rollingUpdate = { maxUnavailable: "10%", maxSurge: 0 };

export interface Shape {
  /** `pods` is a multiple of 4. */
  sets(pods: number, spec?: PodSpec): PodCliqueSet[];
  /** How many pods belong together, and so make one StatefulSet of the baseline. */
  unit(pods: number): number;
}

export const shapes: Readonly<Record<ShapeName, Shape>> = {
  wide: {
    sets: (pods, spec) => [
      setOf(`scale-test-${pods}`, pods / 2, { cliques: [cliqueOf("expert-worker", 2, spec)] }),
    ],
    unit: () => 2,
  },
  deep: {
    sets: (pods, spec) => [
      setOf("deep", 1, {
        cliques: [cliqueOf("leader", 1, spec), cliqueOf("worker", 3, spec)],
        podCliqueScalingGroups: [
          { name: "model", cliqueNames: ["leader", "worker"], replicas: pods / 4 },
        ],
      }),
    ],
    unit: () => 4,
  },
  fat: {
    sets: (pods, spec) => [
      setOf("fat", 1, { cliques: [{ ...cliqueOf("worker", pods, spec), rollingUpdate }] }),
    ],
    unit: (pods) => pods,
  },
  many: {
    sets: (pods, spec) =>
      Array.from({ length: pods / 4 }, (_, index) =>
        setOf(`many-${index}`, 1, { cliques: [cliqueOf("worker", 4, spec)] }),
      ),
    unit: () => 4,
  },
};

/** A shape, and whether its pods ask for GPUs. */
export interface Workload {
  readonly shape: ShapeName;
  readonly gpus: boolean;
}

export function podSpecOf({ gpus }: Workload): PodSpec {
  return gpus ? gpuPodSpec : podSpec;
}

/** As flags and reports write it. */
export function nameOf({ shape, gpus }: Workload): string {
  return gpus ? `${shape}-gpus` : shape;
}

export const workloads: readonly Workload[] = [true, false].flatMap((gpus) =>
  shapeNames.map((shape) => ({ shape, gpus })),
);
