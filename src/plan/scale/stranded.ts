/**
 * A pod with claims on a dead node has no successor until somebody steps in. In the base gang it would
 * hold every other pod of its set replica at the gate, so its group replica gives way to one that serves.
 */

import type { HeldInGroup } from "../snapshot/held-indices.ts";
import { emptyClique, type GroupNode, type GroupReplicaNode } from "../snapshot/tree.ts";
import { isStopped } from "../snapshot/views.ts";
import type { GroupRole, ResolvedSpec, Role } from "../spec/resolve.ts";
import { hasVolumeClaims } from "../spec/templates.ts";
import { type Health, rankGroupReplica } from "./order.ts";

export interface Relief {
  /** The new base gang, if it changes. */
  readonly base: readonly number[] | undefined;
  readonly wakeAt: number;
}

export function relieveStranded(
  resolved: ResolvedSpec,
  role: GroupRole,
  { group, replicas }: GroupNode,
  { indices, base }: HeldInGroup,
  now: number,
): Relief {
  const hasClaims = ({ byHash }: Role): boolean => [...byHash.values()].some(hasVolumeClaims);
  if (!role.members.some(hasClaims)) return { base: undefined, wakeAt: Infinity };
  const healthOf = (index: number): Health =>
    rankGroupReplica(resolved, role, index, replicas.get(index)).health;
  const units = [...base].map((index) => ({ index, at: strandedAt(role, replicas.get(index)) }));
  const wakeAt = Math.min(...units.map(({ at }) => at).filter((at) => now < at));
  const next = units
    .filter(({ index, at }) => now < at || healthOf(index) !== "not scheduled")
    .map(({ index }) => index);
  // The status spares a search that would find too few.
  if (next.length < base.size && (group?.status?.availableReplicas ?? 0) >= base.size) {
    for (const index of indices) {
      if (base.has(index) || healthOf(index) !== "available") continue;
      if (next.push(index) === base.size) return { base: next, wakeAt };
    }
  }
  return { base: undefined, wakeAt };
}

/** When one of its pods with claims should have stopped. */
function strandedAt({ members }: GroupRole, node: GroupReplicaNode | undefined): number {
  const holders = members.flatMap(({ name, byHash }) =>
    (node?.cliques.get(name) ?? emptyClique).terminating
      .values()
      .flat()
      .filter((pod) => pod.scheduled && !isStopped(pod) && hasVolumeClaims(byHash.get(pod.hash))),
  );
  return holders.reduce((earliest, pod) => Math.min(earliest, pod.runsUntil), Infinity);
}
