import { podCliqueScalingGroups, podCliques, podGangs } from "../../src/api/index.ts";
import {
  controllerRevisions,
  horizontalPodAutoscalers,
  type KubeObject,
  podDisruptionBudgets,
  pods,
  type Resource,
  roleBindings,
  roles,
  secrets,
  serviceAccounts,
  services,
} from "../../src/api/kubernetes/index.ts";
import { managedSelector } from "../../src/api/labels.ts";
import type { TestNamespace } from "./cluster-namespace.ts";

export const childKinds: readonly Resource[] = [
  podCliqueScalingGroups,
  podCliques,
  podGangs,
  pods,
  services,
  horizontalPodAutoscalers,
  podDisruptionBudgets,
  controllerRevisions,
  serviceAccounts,
  roles,
  roleBindings,
  secrets,
];

/** Everything in the namespace that the operator made. */
export async function childrenIn(ns: TestNamespace): Promise<KubeObject[]> {
  return (await Promise.all(childKinds.map((kind) => ns.list(kind, managedSelector)))).flat();
}

/** Sorted. A terminating pod's is in brackets. */
export async function hostnamesIn(ns: TestNamespace, selector?: string): Promise<string[]> {
  return (await ns.pods(selector))
    .map(({ metadata, spec }) =>
      metadata.deletionTimestamp ? `[${spec?.hostname}]` : `${spec?.hostname}`,
    )
    .sort();
}
