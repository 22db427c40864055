/** An old rank that still answers would be taken for its successor, so new pods wait until it is gone. */
import { countPods } from "../counts/pods.ts";
import { inferOrigin } from "../counts/unlabelled-pods.ts";
import type { CliqueNode } from "../snapshot/tree.ts";
import { type BaseView, childOf, type PodView } from "../snapshot/views.ts";
import type { ResolvedSpec } from "../spec/resolve.ts";

/** What a replica's restart must know of pods in any of its cliques. */
export interface PodActivity {
  readonly wakeAt?: never;
  /** Until when pods of an earlier incarnation may run. */
  readonly oldUntil: number;
  /** Live pods of this incarnation that are Pending. */
  readonly pending: number;
}

export function mergeActivity(parts: readonly PodActivity[]): PodActivity {
  return parts.reduce(
    (a, b) => ({ oldUntil: Math.max(a.oldUntil, b.oldUntil), pending: a.pending + b.pending }),
    { oldUntil: 0, pending: 0 },
  );
}

/** A clique that is not the owner's, such as an orphan of an earlier set, never restarts. */
export function activityIn(
  resolved: ResolvedSpec,
  owner: BaseView | undefined,
  nodes: Iterable<CliqueNode>,
  incarnation: number,
): PodActivity {
  return mergeActivity(
    [...nodes].flatMap((node) => [
      ...(childOf(owner, node.clique) ? livePods(resolved, node, incarnation) : []),
      terminatingPods(resolved, node, incarnation),
    ]),
  );
}

function livePods(resolved: ResolvedSpec, node: CliqueNode, incarnation: number): PodActivity[] {
  return countPods(resolved, node)
    .buckets.filter(({ owner }) => owner !== undefined && owner === node.clique?.uid)
    .map((bucket) =>
      (inferOrigin(bucket, node.clique) ?? bucket).incarnation < incarnation
        ? { oldUntil: Infinity, pending: 0 }
        : { oldUntil: 0, pending: bucket.pending },
    );
}

function terminatingPods(
  { cache }: ResolvedSpec,
  node: CliqueNode,
  incarnation: number,
): PodActivity {
  const untilOf = (pod: PodView): number => (pod.incarnation < incarnation ? pod.runsUntil : 0);
  return cache.fold<readonly PodView[], PodActivity>(node.terminating, {
    name: "oldPods",
    inputs: [incarnation],
    now: 0,
    leaf: (pods) => ({ oldUntil: Math.max(...pods.map(untilOf)), pending: 0 }),
    merge: mergeActivity,
  });
}
