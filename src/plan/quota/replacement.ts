/** Resizes a Workload that holds quota, by one of Kueue's workload slices that takes its place. */

import type { Action } from "../actions/actions.ts";
import type { ResolvedSpec } from "../spec/resolve.ts";
import { isResizable } from "./allocation.ts";
import { isWithin } from "./needs.ts";
import { createWorkload, deleteWorkload, purposeOf, rewriteWorkload, totalOf } from "./requests.ts";
import { type CountedPodSet, type Current, isTurnedDown, type StoredWorkload } from "./workload.ts";

/** `podSets` are the Workload's own, as they should be. */
export function planReplacement(
  resolved: ResolvedSpec,
  { workload, replacement, isFresh }: Current,
  podSets: readonly CountedPodSet[],
  freeName: (gang: string) => string,
): Action[] {
  const isBelowMinimum = podSets.some(
    (it, at) => totalOf(it) < (workload.podSets[at]?.spec.minCount ?? 0),
  );
  if (!isResizable(workload) || (hasSizes(workload, podSets) && !isBelowMinimum))
    return withdraw(replacement);

  const { gang, admitted, spec } = workload;
  const wanted = {
    purpose: purposeOf(workload),
    podSets,
    queueName: spec.queueName,
    priority: { priority: spec.priority, priorityClassRef: spec.priorityClassRef },
    replaces: workload,
  };
  if (!replacement)
    return admitted && !isFresh ? createWorkload(resolved, gang, freeName(gang), wanted) : [];
  if (hasSizes(replacement, podSets)) return rewriteWorkload(resolved, replacement, wanted);
  // Edited, it could be admitted at its old size unnoticed. If it fits, it is replaced in its turn.
  return isTurnedDown(replacement) ? withdraw(replacement) : [];
}

function hasSizes(stored: StoredWorkload, podSets: readonly CountedPodSet[]): boolean {
  return podSets.every(({ needs }, at) => needs.key === stored.podSets[at]?.needs.key);
}

export function coversAll(stored: StoredWorkload, podSets: readonly CountedPodSet[]): boolean {
  return podSets.every(({ needs, counts }, at) => {
    const own = stored.podSets[at];
    const hasRoom = ([clique, count]: [string, number]): boolean =>
      count <= (own?.counts.get(clique) ?? 0);
    return own && isWithin(needs, own.needs) && [...counts].every(hasRoom);
  });
}

export function withdraw(replacement: StoredWorkload | undefined): Action[] {
  return replacement ? [deleteWorkload(replacement, "its gang needs other quota now")] : [];
}
