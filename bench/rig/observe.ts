import {
  type PodCliqueSet,
  podCliqueScalingGroups,
  podCliqueSets,
  podCliques,
  podGangs,
} from "../../src/api/index.ts";
import { type Pod, pods } from "../../src/api/kubernetes/index.ts";
import type { KubeObject, Resource } from "../../src/api/kubernetes/resource.ts";
import { managedSelector } from "../../src/api/labels.ts";
import { defaultSettings } from "../../src/api/settings.ts";
import type { KubeApi } from "../../src/kube/api.ts";
import { systemClock } from "../../src/kube/clock.ts";
import { Informer } from "../../src/kube/informer.ts";
import { silentLogger } from "../../src/kube/log.ts";
import { conditionOf } from "../../src/plan/data/conditions.ts";
import { viewedKinds } from "../../src/plan/kinds.ts";
import { namespace } from "./rig.ts";

export interface ReadyPods {
  readonly names: ReadonlySet<string>;
  stop(): void;
}

/** It watches only running pods, so that looking costs the API server one event a pod. */
export async function watchReadyPods(
  api: KubeApi,
  counts: (pod: Pod) => boolean,
): Promise<ReadyPods> {
  const names = new Set<string>();
  const informer = new Informer<Pod, { name: string; ready: boolean }>({
    api,
    clock: systemClock,
    log: silentLogger,
    resource: pods,
    namespace,
    fieldSelector: "status.phase=Running",
    project: (pod) => ({
      name: pod.metadata.name,
      ready: conditionOf(pod.status, "Ready")?.status === "True" && counts(pod),
    }),
    onChange(before, after) {
      if (before) names.delete(before.name);
      if (after?.ready) names.add(after.name);
    },
  });
  informer.start();
  await informer.synced;
  return { names, stop: () => informer.stop() };
}

export function isReady(set: PodCliqueSet | undefined): boolean {
  const seen = set?.status?.observedGeneration === set?.metadata.generation;
  return seen && conditionOf(set?.status, "Ready")?.status === "True";
}

export async function allSetsReady(api: KubeApi): Promise<boolean> {
  return (await api.list(podCliqueSets, { namespace })).every(isReady);
}

const ownKinds: readonly Resource[] = [podCliqueSets, podCliqueScalingGroups, podCliques, podGangs];

/** One object of any kind that the operator makes, if the namespace still has one. */
export async function findLeftover(api: KubeApi): Promise<KubeObject | undefined> {
  for (const { resource } of viewedKinds(defaultSettings)) {
    const labelSelector =
      ownKinds.includes(resource) || resource === pods ? undefined : managedSelector;
    const { items } = await api.page(resource, { namespace, labelSelector, limit: 1 });
    if (items[0]) return items[0];
  }
  return undefined;
}
