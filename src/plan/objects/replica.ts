import { type AutoScalingConfig, podCliqueScalingGroups, podCliques } from "../../api/index.ts";
import { isObject, type JsonObject } from "../../api/json.ts";
import {
  horizontalPodAutoscalers,
  podDisruptionBudgets,
  services,
} from "../../api/kubernetes/index.ts";
import type { Resource, StringMap } from "../../api/kubernetes/resource.ts";
import { Component, childLabels, Label, setLabels } from "../../api/labels.ts";
import { componentName, replicaName } from "../../api/names.ts";
import { type OwnedResources, resourceKey } from "../snapshot/tree.ts";
import type { ResolvedSpec } from "../spec/resolve.ts";
import type { DesiredObject } from "./ensure.ts";

/** A standalone clique or a scaling group. */
interface Target {
  readonly resource: Resource;
  readonly name: string;
  readonly selectorLabel: string;
  readonly scaling: AutoScalingConfig | undefined;
  /** For a group, how many pods it should have. */
  readonly pods?: number;
}

// What the API server would fill in. Saying it lets a removed `metrics` take effect.
const defaultMetrics = [
  {
    type: "Resource",
    resource: { name: "cpu", target: { type: "Utilization", averageUtilization: 80 } },
  },
];

/** A set replica's Service, autoscalers and disruption budgets. */
export function replicaResources(
  resolved: ResolvedSpec,
  index: number,
  stored: OwnedResources,
  groupPods: readonly number[],
): DesiredObject[] {
  const named = (template: string): string => componentName(resolved.name, index, template);
  const targets: Target[] = [
    ...resolved.standalone.map((role) => ({
      resource: podCliques,
      name: named(role.name),
      selectorLabel: Label.clique,
      scaling: role.template.spec.autoScalingConfig,
    })),
    ...resolved.groups.map((group, position) => ({
      resource: podCliqueScalingGroups,
      name: named(group.name),
      selectorLabel: Label.group,
      scaling: group.template.scaleConfig,
      pods: groupPods[position],
    })),
  ];
  return [
    service(resolved, index, stored),
    ...targets.flatMap((target) => autoscaler(resolved, target)),
    ...targets.flatMap((target) => disruptionBudget(resolved, target)),
  ];
}

function service(resolved: ResolvedSpec, index: number, stored: OwnedResources): DesiredObject {
  const name = replicaName(resolved.name, index);
  const replicaLabel = { [Label.replicaIndex]: String(index) };
  const spec = stored.get(resourceKey(services, name))?.body.spec;
  const { publishNotReadyAddresses } = resolved.set.spec.template.headlessServiceConfig;
  return {
    resource: services,
    name,
    owner: resolved.owner,
    labels: { ...childLabels(resolved.name, Component.service, name), ...replicaLabel },
    fields: {
      spec: {
        clusterIP: "None",
        ports: null,
        publishNotReadyAddresses: publishNotReadyAddresses || null,
        selector: exactly(
          { ...setLabels(resolved.name), ...replicaLabel },
          isObject(spec) ? spec.selector : undefined,
        ),
      },
    },
    reason: "it gives the replica's pods their DNS names",
  };
}

/** A map that, as a merge patch, also removes whatever else is stored. */
function exactly(wanted: StringMap, stored: unknown): JsonObject {
  const extras = Object.keys(isObject(stored) ? stored : {}).map((key) => [key, null]);
  return { ...Object.fromEntries(extras), ...wanted };
}

function autoscaler(resolved: ResolvedSpec, { resource, name, scaling }: Target): DesiredObject[] {
  if (!scaling) return [];
  const { minReplicas, maxReplicas } = scaling;
  const scaleTargetRef = { apiVersion: resource.apiVersion, kind: resource.kind, name };
  const metrics = scaling.metrics?.length ? scaling.metrics : defaultMetrics;
  return [
    {
      resource: horizontalPodAutoscalers,
      name,
      owner: resolved.owner,
      labels: childLabels(resolved.name, Component.autoscaler, name),
      fields: { spec: { scaleTargetRef, minReplicas, maxReplicas, metrics } },
      reason: "its target is autoscaled",
    },
  ];
}

function disruptionBudget(
  resolved: ResolvedSpec,
  { name, selectorLabel, pods }: Target,
): DesiredObject[] {
  const maxUnavailable = resolved.set.spec.template.disruptionBudget?.maxUnavailable;
  if (maxUnavailable === undefined) return [];
  const matchLabels = { ...setLabels(resolved.name), [selectorLabel]: name };
  // Kubernetes takes `maxUnavailable` from the sizes of the cliques that have a pod. A member that
  // lost its only one would drop out of the sum, and the group could be broken again.
  const limit =
    pods === undefined
      ? { maxUnavailable, minAvailable: null }
      : { maxUnavailable: null, minAvailable: Math.max(0, pods - maxUnavailable) };
  return [
    {
      resource: podDisruptionBudgets,
      name,
      owner: resolved.owner,
      labels: childLabels(resolved.name, Component.disruptionBudget, name),
      fields: {
        spec: {
          ...limit,
          selector: { matchLabels, matchExpressions: null },
          // An eviction leaves the pod's peers unready, and a drain must be able to take them too.
          unhealthyPodEvictionPolicy: "AlwaysAllow",
        },
      },
      reason: "the set has a disruptionBudget",
    },
  ];
}
