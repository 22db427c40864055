/** Lists a gang's pods in its spec. */

import type { PodGangSpec } from "../../api/index.ts";
import { type PodGroup, podsIn } from "../counts/podgroups.ts";
import { sumOf } from "../data/collections.ts";
import type { GangView } from "../snapshot/views.ts";
import type { ResolvedSpec } from "../spec/resolve.ts";

/** Keeps the largest gang within what etcd stores in one object. */
const mostReferences = 10_000;

/**
 * Any write of a gang carries its whole list, to etcd and to every watcher. So a large one is
 * written the less often, the more pods it has: these are milliseconds for each.
 */
const large = { pods: 250, listInterval: 10, statusInterval: 1 };

function sizeOf(podGroups: readonly PodGroup[]): number {
  return sumOf(podGroups, (podGroup) => podGroup.count.pods);
}

/** The soonest that its list may be written again. Undefined if its pods must wait to be listed. */
export function nextListing(
  { backend }: ResolvedSpec,
  view: GangView,
  podGroups: readonly PodGroup[],
): number | undefined {
  const pods = sizeOf(podGroups);
  const schedulerReadsIt = backend.name === "lpx-scheduler";
  if (pods <= large.pods || schedulerReadsIt || !view.status?.lastScheduled) return undefined;
  return view.specSince + pods * large.listInterval;
}

/** The soonest that its status may be written again. */
export function nextStatus(view: GangView, podGroups: readonly PodGroup[]): number {
  const pods = sizeOf(podGroups);
  return pods > large.pods && view.status ? view.statusSince + pods * large.statusInterval : 0;
}

function referencesAllowed(podGroups: readonly PodGroup[]): number {
  const pods = sizeOf(podGroups);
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
