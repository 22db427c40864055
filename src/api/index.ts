/** The package's public face. Only types come from `kinds/`, so importing it loads no schema. */

import type { ClusterTopologyBinding } from "./kinds/binding.ts";
import type { PodClique } from "./kinds/clique.ts";
import type { PodGang } from "./kinds/gang.ts";
import type { PodCliqueScalingGroup } from "./kinds/group.ts";
import type { PodCliqueSet } from "./kinds/set.ts";
import { clusterResource, type KubeObject, namespacedResource } from "./kubernetes/resource.ts";

export type {
  ClusterTopologyBinding,
  ClusterTopologyBindingSpec,
  ClusterTopologyBindingStatus,
  TopologyLevel,
} from "./kinds/binding.ts";
export type {
  PodClique,
  PodCliqueSpec,
  PodCliqueStatus,
  RestartBaseline,
  RestartFailure,
} from "./kinds/clique.ts";
export type {
  GangTopologyConstraint,
  PodGang,
  PodGangSpec,
  PodGangStatus,
  PodGroup,
} from "./kinds/gang.ts";
export type {
  PodCliqueScalingGroup,
  PodCliqueScalingGroupSpec,
  PodCliqueScalingGroupStatus,
} from "./kinds/group.ts";
export type {
  PodCliqueSet,
  PodCliqueSetSpec,
  PodCliqueSetStatus,
  UpdateStrategy,
} from "./kinds/set.ts";
export type { AutoScalingConfig, LastError, Milestones } from "./kinds/shared.ts";
export type {
  CliqueTemplate,
  GroupTemplate,
  ResourceSharing,
  RestartPolicy,
  RollingUpdate,
  SetTemplate,
  TopologyConstraint,
  VolumeClaimTemplate,
} from "./kinds/template.ts";
export type { Container, PodSpec } from "./kubernetes/index.ts";

/** NVIDIA's kind, as far as Coppice writes it. */
export interface ComputeDomain extends KubeObject {
  readonly spec: {
    readonly numNodes: number;
    readonly channel: { readonly resourceClaimTemplate: { readonly name: string } };
  };
}

const groveVersion = "grove.io/v1alpha1";

export const podCliqueSets = namespacedResource<PodCliqueSet>(groveVersion, "PodCliqueSet");

export const podCliqueScalingGroups = namespacedResource<PodCliqueScalingGroup>(
  groveVersion,
  "PodCliqueScalingGroup",
);

export const podCliques = namespacedResource<PodClique>(groveVersion, "PodClique");

export const clusterTopologyBindings = clusterResource<ClusterTopologyBinding>(
  groveVersion,
  "ClusterTopologyBinding",
);

export const podGangs = namespacedResource<PodGang>("scheduler.grove.io/v1alpha1", "PodGang");

export const computeDomains = namespacedResource<ComputeDomain>(
  "resource.nvidia.com/v1beta1",
  "ComputeDomain",
);
