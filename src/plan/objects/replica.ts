import { type AutoScalingConfig, podCliqueScalingGroups, podCliques } from "../../api/index.ts";
import {
  horizontalPodAutoscalers,
  podDisruptionBudgets,
  services,
} from "../../api/kubernetes/index.ts";
import type { Resource, StringMap } from "../../api/kubernetes/resource.ts";
import { Component, childLabels, Label, setLabels } from "../../api/labels.ts";
import { componentName, replicaName } from "../../api/names.ts";
import { isObject, type JsonObject } from "../data/json.ts";
import { type Companions, companionKey } from "../snapshot/tree.ts";
import type { Blueprint } from "../spec/resolve.ts";
import type { Wanted } from "./ensure.ts";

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
export function replicaCompanions(
  blueprint: Blueprint,
  index: number,
  stored: Companions,
  groupPods: readonly number[],
): Wanted[] {
  const named = (template: string): string => componentName(blueprint.name, index, template);
  const targets: Target[] = [
    ...blueprint.standalone.map((role) => ({
      resource: podCliques,
      name: named(role.name),
      selectorLabel: Label.clique,
      scaling: role.template.spec.autoScalingConfig,
    })),
    ...blueprint.groups.map((group, position) => ({
      resource: podCliqueScalingGroups,
      name: named(group.name),
      selectorLabel: Label.group,
      scaling: group.template.scaleConfig,
      pods: groupPods[position],
    })),
  ];
  return [
    service(blueprint, index, stored),
    ...targets.flatMap((target) => autoscaler(blueprint, target)),
    ...targets.flatMap((target) => disruptionBudget(blueprint, target)),
  ];
}

function service(blueprint: Blueprint, index: number, stored: Companions): Wanted {
  const name = replicaName(blueprint.name, index);
  const replicaLabel = { [Label.replicaIndex]: String(index) };
  const spec = stored.get(companionKey(services, name))?.body.spec;
  const { publishNotReadyAddresses } = blueprint.set.spec.template.headlessServiceConfig;
  return {
    resource: services,
    name,
    owner: blueprint.owner,
    labels: { ...childLabels(blueprint.name, Component.service, name), ...replicaLabel },
    fields: {
      spec: {
        clusterIP: "None",
        ports: null,
        publishNotReadyAddresses: publishNotReadyAddresses || null,
        selector: exactly(
          { ...setLabels(blueprint.name), ...replicaLabel },
          isObject(spec) ? spec.selector : undefined,
        ),
      },
    },
    reason: "it gives the replica's pods their DNS names",
  };
}

/** A map that, as a merge patch, also removes whatever else is stored. */
function exactly(wanted: StringMap, stored: unknown): JsonObject {
  const strays = Object.keys(isObject(stored) ? stored : {}).map((key) => [key, null]);
  return { ...Object.fromEntries(strays), ...wanted };
}

function autoscaler(blueprint: Blueprint, { resource, name, scaling }: Target): Wanted[] {
  if (!scaling) return [];
  const { minReplicas, maxReplicas } = scaling;
  const scaleTargetRef = { apiVersion: resource.apiVersion, kind: resource.kind, name };
  const metrics = scaling.metrics?.length ? scaling.metrics : defaultMetrics;
  return [
    {
      resource: horizontalPodAutoscalers,
      name,
      owner: blueprint.owner,
      labels: childLabels(blueprint.name, Component.autoscaler, name),
      fields: { spec: { scaleTargetRef, minReplicas, maxReplicas, metrics } },
      reason: "its target is autoscaled",
    },
  ];
}

function disruptionBudget(blueprint: Blueprint, { name, selectorLabel, pods }: Target): Wanted[] {
  const maxUnavailable = blueprint.set.spec.template.disruptionBudget?.maxUnavailable;
  if (maxUnavailable === undefined) return [];
  const matchLabels = { ...setLabels(blueprint.name), [selectorLabel]: name };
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
      owner: blueprint.owner,
      labels: childLabels(blueprint.name, Component.disruptionBudget, name),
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
