import type { RestartFailure } from "../../api/index.ts";
import { combine, type Outcome } from "../actions/actions.ts";
import type { CliqueNode, GroupReplicaNode, ReplicaNode } from "../snapshot/tree.ts";
import type { BaseView } from "../snapshot/views.ts";
import { partitionOf } from "../spec/context.ts";
import { type MissingClaim, mostSerious } from "../spec/missing-claims.ts";
import type { ResolvedSpec } from "../spec/resolve.ts";
import { versionKey } from "../spec/roles.ts";
import { type CliqueSummary, isComplete, isOutdated, isUnpacked, waitingForOf } from "./clique.ts";
import { countPods } from "./pods.ts";

/** What adds up from cliques to the whole set. All of it is of constant size. */
export interface Totals {
  readonly cliques: number;
  readonly updatedCliques: number;
  /** Those that should exist, and any surplus until it is on its way out. */
  readonly pods: number;
  readonly scheduledPods: number;
  /** Things that are missing, condemned or on their way out: the counts are about to change. */
  readonly unsettled: number;
  readonly highestIncarnation: number;
  /** Cliques that are yet to record the last restart of their set replica. */
  readonly oldIncarnations: number;
  /** Cliques that are yet to take the template's `minAvailable`. */
  readonly oldMinimums: number;
  /** Cliques that must restart to share a domain: with their set replica, or alone. */
  readonly unpacked: Readonly<Record<"set" | "clique", number>>;
  /** Pods and cliques that need the identity of the startup order. */
  readonly identityUsers: number;
  /** What is in use that an earlier revision may have to explain. Roles can share a template hash, so each is with its role. */
  readonly hashes: readonly string[];
  /** The first thing that is not ready, in plain words. */
  readonly waitingFor: string | undefined;
  /** What missing pods wait for. One that is terminating goes first, as it takes a person. */
  readonly missingClaim: MissingClaim | undefined;
  /** One that pods need, whether or not any is missing yet. */
  readonly terminatingClaim: MissingClaim | undefined;
  /** How many PodGangs are yet to be created. */
  readonly missingGangs: number;
  /** The first that a restart policy at or above this level is to act on. */
  readonly failure: RestartFailure | undefined;
  /** The first replica that has failed with no restarts left, in plain words. */
  readonly degraded: string | undefined;
}

export const noTotals: Totals = {
  cliques: 0,
  updatedCliques: 0,
  pods: 0,
  scheduledPods: 0,
  unsettled: 0,
  highestIncarnation: 0,
  oldIncarnations: 0,
  oldMinimums: 0,
  unpacked: { set: 0, clique: 0 },
  identityUsers: 0,
  hashes: [],
  waitingFor: undefined,
  missingClaim: undefined,
  terminatingClaim: undefined,
  missingGangs: 0,
  failure: undefined,
  degraded: undefined,
};

export function addTotals(parts: readonly Totals[]): Totals {
  if (parts.length === 0) return noTotals;
  return parts.reduce((a, b) => ({
    cliques: a.cliques + b.cliques,
    updatedCliques: a.updatedCliques + b.updatedCliques,
    pods: a.pods + b.pods,
    scheduledPods: a.scheduledPods + b.scheduledPods,
    unsettled: a.unsettled + b.unsettled,
    highestIncarnation: Math.max(a.highestIncarnation, b.highestIncarnation),
    oldIncarnations: a.oldIncarnations + b.oldIncarnations,
    oldMinimums: a.oldMinimums + b.oldMinimums,
    unpacked: {
      set: a.unpacked.set + b.unpacked.set,
      clique: a.unpacked.clique + b.unpacked.clique,
    },
    identityUsers: a.identityUsers + b.identityUsers,
    hashes: union(a.hashes, b.hashes),
    waitingFor: a.waitingFor ?? b.waitingFor,
    missingClaim: mostSerious([a.missingClaim, b.missingClaim]),
    failure: earliestFailure(a.failure, b.failure),
    degraded: a.degraded ?? b.degraded,
    terminatingClaim: a.terminatingClaim ?? b.terminatingClaim,
    missingGangs: a.missingGangs + b.missingGangs,
  }));
}

function union(a: readonly string[], b: readonly string[]): readonly string[] {
  return b.every((hash) => a.includes(hash)) ? a : [...new Set([...a, ...b])];
}

export function cliqueTotals(summary: CliqueSummary, retainedHash = summary.template.hash): Totals {
  const { view, count, minimum, template, buckets, highestIncarnation } = summary;
  const { role, replica, member, size, startsAfter } = summary.context;
  const free = !replica.held && !(replica.resolved.repacksWhole && partitionOf(summary.context));
  const updated = view?.hash === template.hash && !isOutdated(summary) && count.ready >= minimum;
  const hashes = new Set([template.hash, retainedHash, ...buckets.map((bucket) => bucket.hash)]);
  const latest = replica.resolved.latest.cliqueHashes[role.name];
  return {
    ...noTotals,
    cliques: 1,
    updatedCliques: Number(updated),
    pods: Math.max(summary.desired, summary.live),
    scheduledPods: count.scheduled,
    unsettled: Number(!isComplete(summary)),
    highestIncarnation,
    oldIncarnations: Number(
      view !== undefined && view.incarnation.value < replica.incarnation.value,
    ),
    oldMinimums: Number(size.minAvailable !== role.template.spec.minAvailable),
    unpacked: {
      set: Number(free && isUnpacked(role, buckets, "set")),
      clique: Number(free && !member && isUnpacked(role, buckets, "clique")),
    },
    identityUsers: count.identityUsers + startsAfter.length,
    hashes: [...hashes].filter((it) => it !== latest).map((it) => versionKey(role.name, it)),
    waitingFor: waitingForOf(summary),
  };
}

/** For cliques that are yet to be created. */
export function missingTotals(cliques: number, waitingFor: string, pods = 0): Totals {
  return { ...noTotals, cliques, pods, unsettled: 1, waitingFor };
}

/** For a replica that has been scaled away: its pods count against "done" until they are gone. */
export function retiredTotals(
  resolved: ResolvedSpec,
  node: ReplicaNode | GroupReplicaNode,
): Totals {
  const isOrphan = (view: BaseView | undefined): boolean => view !== undefined && !view.controller;
  const groups = "groups" in node ? [...node.groups.values()] : [];
  const units = [node, ...groups.flatMap((it) => (isOrphan(it.group) ? [] : it.replicas.values()))];
  const leaving = (clique: CliqueNode): boolean =>
    !isOrphan(clique.clique) && countPods(resolved, clique).buckets.some((bucket) => bucket.owner);
  const unsettled = units.some(({ cliques }) => [...cliques.values()].some(leaving));
  return unsettled ? { ...noTotals, unsettled: 1 } : noTotals;
}

/** What any number of replicas, of a set or of a group, add up to. */
export interface Sum<Count extends string> {
  readonly outcome: Outcome;
  readonly wakeAt: number;
  readonly totals: Totals;
  readonly counts: Readonly<Record<Count, number>>;
}

export function addSums<Count extends string>(
  zero: Readonly<Record<Count, number>>,
  parts: readonly Sum<Count>[],
): Sum<Count> {
  const counts: Record<Count, number> = { ...zero };
  for (const part of parts) for (const key in counts) counts[key] += part.counts[key];
  const outcome = combine(parts.map((part) => part.outcome));
  const totals = addTotals(parts.map((part) => part.totals));
  return { outcome, wakeAt: outcome.wakeAt, totals, counts };
}

export function earliestFailure(
  a: RestartFailure | undefined,
  b: RestartFailure | undefined,
): RestartFailure | undefined {
  return b && (!a || b.time < a.time) ? b : a;
}
