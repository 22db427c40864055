/** Which replicas a set or a group can best spare. */

import { restartRequest } from "../../api/labels.ts";
import { countPods, type PodCounts, sumCounts } from "../counts/pods.ts";
import { distinct } from "../data/collections.ts";
import { budgetOf } from "../rollout/budget.ts";
import { highestShared } from "../rollout/gang-termination.ts";
import { heldInGroup } from "../snapshot/held-indices.ts";
import {
  type CliqueNode,
  cliquesIn,
  emptyGroup,
  type GroupNode,
  type GroupReplicaNode,
  type ReplicaNode,
} from "../snapshot/tree.ts";
import { type CliqueView, type GroupView, isUpdating } from "../snapshot/views.ts";
import type { GroupRole, ResolvedSpec } from "../spec/resolve.ts";
import { type ComponentRole, isGroup } from "../spec/roles.ts";

/** Scale-in takes the first first. Each completes "it is …". */
const healths = [
  "not created yet",
  "not scheduled",
  "failing",
  "still being created",
  "still starting",
  "in need of a restart",
  "available",
] as const;

export type Health = (typeof healths)[number];

export interface RankedReplica {
  readonly index: number;
  readonly health: Health;
  /** The lowest deletion cost among its pods. */
  readonly cost: number;
}

function byHealth(a: Health, b: Health): number {
  return healths.indexOf(a) - healths.indexOf(b);
}

/** The least healthy come first, then the cheapest, then the highest index. */
export function scaleInOrder(replicas: readonly RankedReplica[]): RankedReplica[] {
  return replicas.toSorted(
    (a, b) => byHealth(a.health, b.health) || a.cost - b.cost || b.index - a.index,
  );
}

/** `roles` are those that its availability depends on, which may not be the template's. */
export function rankSetReplica(
  resolved: ResolvedSpec,
  roles: readonly ComponentRole[],
  index: number,
  node: ReplicaNode,
): RankedReplica {
  const due = highestShared([
    ...[...node.cliques.values()].map((it) => it.clique?.incarnation),
    ...[...node.groups.values()].map((it) => it.group?.incarnation),
  ]).value;
  const parts = roles.map((role) =>
    isGroup(role)
      ? groupHealth(resolved, role, node.groups.get(role.name) ?? emptyGroup, due)
      : cliqueHealth(resolved, node.cliques.get(role.name), due),
  );
  // Its Service is made first.
  return { index, health: healthOfWhole(parts, node.owned.size > 0), cost: costOf(node) };
}

export function rankGroupReplica(
  resolved: ResolvedSpec,
  group: GroupRole,
  index: number,
  node: GroupReplicaNode | undefined,
): RankedReplica {
  return { index, health: groupReplicaHealth(resolved, group, node, 0), cost: costOf(node) };
}

/** A part that does not exist is undefined. */
function healthOfWhole(parts: readonly (Health | undefined)[], begun = false): Health {
  const existing = parts.filter((part) => part !== undefined);
  if (existing.length === parts.length) return existing.sort(byHealth)[0] ?? "available";
  return begun || existing.length > 0 ? "still being created" : "not created yet";
}

/** Pods below the incarnation `due` have been ordered to restart, and count for nothing. */
function cliqueHealth(
  resolved: ResolvedSpec,
  node: CliqueNode | undefined,
  due: number,
): Health | undefined {
  const view = node?.clique;
  if (!view || view.terminating) return undefined;
  const { replicas, minAvailable = replicas } = view.spec;
  const minimum = Math.min(replicas, minAvailable);
  const least = Math.max(due, view.incarnation.value);
  const count = sumCounts(
    countPods(resolved, node).buckets.filter((it) => it.incarnation >= least),
  );
  const { scheduled, serving, unhealthy, firstUnready } = count;
  if (scheduled < minimum) return "not scheduled";
  // A hung engine may well be Ready.
  if (serving >= minimum)
    return hasOpenFailure(view, count) || isDueToRestart(view)
      ? "in need of a restart"
      : "available";
  return unhealthy > 0 || (firstUnready?.failingSince ?? Infinity) < Infinity
    ? "failing"
    : "still starting";
}

/** Someone has asked for that, or the write that does it is in flight. */
function isDueToRestart({ annotations, notes }: CliqueView | GroupView): boolean {
  return restartRequest in annotations || notes?.disrupted === true;
}

/** One that its restart policy has yet to answer, be it new or left after its budget is spent. */
function hasOpenFailure({ spec, status, incarnation }: CliqueView, count: PodCounts): boolean {
  const baseline = status?.restartBaseline;
  if (!baseline || baseline.incarnation < incarnation.value) return false;
  const hasLostPod = count.scheduled < Math.min(spec.replicas, baseline.replicas);
  const hasRestarted =
    baseline.started === true && count.lastRestartAt >= Date.parse(baseline.since);
  return baseline.failure !== undefined || hasLostPod || hasRestarted;
}

/** It runs the most members that it has in full, even if an edit is about to remove one. */
function groupReplicaHealth(
  resolved: ResolvedSpec,
  role: GroupRole,
  node: GroupReplicaNode | undefined,
  dueInSet: number,
): Health {
  const own = highestShared(
    [...(node?.cliques.values() ?? [])].map((it) => it.clique?.incarnation),
  );
  const due = Math.max(dueInSet, own.value);
  const all = distinct([role, ...[...role.former.values()].map((it) => it.role)]).map(
    ({ members }) =>
      members.map(({ name }) => cliqueHealth(resolved, node?.cliques.get(name), due)),
  );
  const [running] = all
    .filter((parts) => !parts.includes(undefined))
    .sort((a, b) => b.length - a.length);
  return healthOfWhole(running ?? all[0] ?? []);
}

/** A group is as healthy as the worst of its best `minAvailable` replicas. */
function groupHealth(
  resolved: ResolvedSpec,
  role: GroupRole,
  node: GroupNode,
  due: number,
): Health | undefined {
  if (!node.group || node.group.terminating) return undefined;
  const { indices, base } = heldInGroup(node, role.template, resolved.cache);
  // A surge serves like any other replica.
  const surge = isUpdating(node.group.status)
    ? budgetOf(role.template.rollingUpdate, resolved, { desired: indices.size, minimum: base.size })
        .maxSurge
    : 0;
  const best = [...indices.resized(indices.size + surge)]
    .filter((index) => indices.has(index) || node.replicas.get(index))
    .map((index) => groupReplicaHealth(resolved, role, node.replicas.get(index), due))
    .map((health) => (health === "not created yet" ? "still being created" : health))
    .sort((a, b) => byHealth(b, a));
  const health = best[base.size - 1] ?? "available";
  return health === "available" && isDueToRestart(node.group) ? "in need of a restart" : health;
}

function costOf(node: ReplicaNode | GroupReplicaNode | undefined): number {
  const pods = [...(node ? cliquesIn(node) : [])].flatMap(({ live }) => live.values().flat());
  return pods.reduce((least, pod) => Math.min(least, pod.deletionCost), pods[0]?.deletionCost ?? 0);
}
