/** Lists a gang's pods in its spec. */

import type { PodGangSpec } from "../../api/index.ts";
import { type PodGroup, podsIn } from "../counts/podgroups.ts";
import { sumOf } from "../data/collections.ts";
import type { GangView } from "../snapshot/views.ts";

/** Keeps the largest gang within what etcd stores in one object. */
const mostReferences = 10_000;

function referencesAllowed(podGroups: readonly PodGroup[]): number {
  const pods = sumOf(podGroups, (podGroup) => podGroup.count.pods);
  return pods <= mostReferences ? Infinity : Math.floor(mostReferences / podGroups.length);
}

export function isListed(
  podGroup: PodGroup,
  view: GangView,
  index: number,
  all: readonly PodGroup[],
): boolean {
  if (view.referenceDigests[index] === podGroup.count.digest) return true;
  return podGroup.count.pods > referencesAllowed(all);
}

export function withReferences(
  bareSpec: PodGangSpec,
  podGroups: readonly PodGroup[],
  namespace: string,
): PodGangSpec {
  const allowed = referencesAllowed(podGroups);
  const references = podGroups.map((podGroup) =>
    podsIn(podGroup)
      .map((pod) => pod.name)
      .sort()
      .slice(0, allowed)
      .map((name) => ({ namespace, name })),
  );
  const podgroups = bareSpec.podgroups.map((it, index) => ({
    ...it,
    podReferences: references[index] ?? [],
  }));
  return { ...bareSpec, podgroups };
}
