/**
 * Keeps a set replica's Workloads equal to what its pods need. A pod's annotation names the Workload
 * that has quota for it, and a pod without one stays at the gate. What lacks quota is asked for in
 * a further Workload, and what no pod needs is given back.
 */

import { workloadName } from "../../api/names.ts";
import { type Action, combine, doing, idle, type Outcome, wakingAt } from "../actions/actions.ts";
import type { QuotaDemand } from "../actions/quota-demand.ts";
import { groupBy } from "../data/collections.ts";
import { conditionOf } from "../data/conditions.ts";
import { type Rope, unroll } from "../data/rope.ts";
import type { Component } from "../rollout/component.ts";
import {
  type CliqueNode,
  cliquesIn,
  emptyClique,
  type GangNode,
  type ReplicaNode,
} from "../snapshot/tree.ts";
import type { ReplicaContext } from "../spec/context.ts";
import type { ResolvedQuota } from "../spec/quota.ts";
import type { ResolvedSpec } from "../spec/resolve.ts";
import { type Allocation, allocate, type Share, type Use } from "./allocation.ts";
import { updateOf } from "./assignment.ts";
import { podsNextToGo } from "./demand.ts";
import { podPriorityOf, requestProblem, workloadPriorityOf } from "./priority.ts";
import {
  createWorkload,
  type Demanding,
  deleteWorkload,
  hasMinimumAdmitted,
  isForExtraPods,
  Purpose,
  purposeOf,
  requestsOf,
  rewriteWorkload,
} from "./requests.ts";
import { planReserved, type QuotaContext, stopPod } from "./reserved.ts";
import { adoptWorkload, takeOverPods } from "./takeover.ts";
import {
  describeWait,
  isTurnedDown,
  type StoredWorkload,
  sortOut,
  trueCondition,
  workloadsIn,
} from "./workload.ts";

export interface QuotaPlan {
  readonly outcome: Outcome;
  /** Why the update may take nothing down. */
  readonly updateWaitsFor: string | undefined;
}

const unlimited: QuotaPlan = { outcome: idle, updateWaitsFor: undefined };

export interface LiveReplica {
  readonly context: ReplicaContext;
  readonly demands: Rope<QuotaDemand>;
  /** Its components have their minimum ready. */
  readonly ready: boolean;
  /** Undefined if its update takes pods down in coherent steps, or all at once. */
  readonly components: readonly Component[] | undefined;
}

/** Without `replica`, it has been scaled away. */
export function planQuota(
  resolved: ResolvedSpec,
  node: ReplicaNode,
  replica: LiveReplica | undefined,
  now: number,
): QuotaPlan {
  const { quota } = resolved;
  if (!quota) return unlimited;
  const cliques = [...cliquesIn(node)];
  const takeover = cliques.flatMap((it) => takeOverPods(resolved, it));
  if (takeover.length > 0 || !resolved.makesGangObjects) {
    return { outcome: doing(takeover), updateWaitsFor: requestProblem(resolved) ?? "its quota" };
  }

  const gangs = gangsIn(node);
  const stored = gangs.flatMap((gang) => workloadsIn(resolved, gang));
  const { current, obsolete } = sortOut(stored);
  const demands = new Map(
    [...unroll<QuotaDemand>(replica?.demands ?? [])].map((it) => [it.clique, it]),
  );
  const rolling = replica?.context.rolling ?? false;
  const available = replica?.ready ?? false;
  const freeName = namesBeside(gangs, stored);
  const context = { resolved, rolling, available, demands, now, freeName };
  const reserved = current.filter((it) => it.workload.reserved);
  const pending = current.filter((it) => !it.workload.reserved);

  const base = replica?.context.baseGang;
  // The gang of roles that an update has added ends with it, and leaves its Workloads to the base gang.
  const gangOf = ({ gang }: StoredWorkload): string =>
    base && node.gangs.has(gang) && gang !== replica?.context.addedGang?.name ? base : gang;
  // Its other gangs are of no use without it, and may hold the very quota that it lacks.
  const starves =
    !available && pending.some(({ workload }) => gangOf(workload) === base && lostQuota(workload));
  const isScaled = ({ podSets }: StoredWorkload): boolean =>
    podSets.every(({ counts }) => [...counts.keys()].every((it) => demands.get(it)?.scaled));
  const yields = (it: StoredWorkload): boolean =>
    starves && (isScaled(it) || isForExtraPods(purposeOf(it)));
  const shares = reserved.flatMap(({ workload }) => sharesOf(workload, quota, yields(workload)));
  const allocations = allocateAll(context, cliques, shares, replica?.components);
  const demanding = groupBy(allocations.filter(isDemanding), (it) => it.demand.gang);
  const baseWaits = !hasMinimumAdmitted(demanding.get(base ?? "") ?? []);
  const uses = groupBy(
    allocations.flatMap((it) => it.uses),
    (it) => it.workload,
  );

  // Until every clique of the base gang exists, nobody knows its minimum.
  const isKnown = [...(replica?.context.base.values() ?? [])].every((role) => role.exist);
  const mayAsk = (gang: readonly Demanding[]): boolean =>
    gang.some((it) => it.runsWithout || it.updateLacks) ||
    gang.every(({ demand }) => !demand.scaled || !(baseWaits || demand.awaitsBase));
  const waiting = groupBy(
    pending.map((it) => it.workload),
    gangOf,
  );
  const asking = isKnown && !requestProblem(resolved) ? [...demanding] : [];
  // Kueue may not survive a replacement whose podSets are not those of the Workload that it names.
  const requests = pending.some((it) => it.replacement || it.isFresh)
    ? []
    : asking.flatMap(([gang, own]) =>
        planRequests(context, gang, own, mayAsk(own), waiting.get(gang) ?? []),
      );
  const work = [
    obsolete.map((it) => deleteWorkload(it, "it is finished, or has been replaced")),
    stored.flatMap((it) => adoptWorkload(resolved, it)),
    pending.flatMap(({ replacement: it }) => (it ? deleteWorkload(it, "it replaces nothing") : [])),
    stopDisplaced(resolved, allocations, [...waiting.values()].flat(), requests.length === 0),
    reserved.flatMap((it) => {
      const own = uses.get(it.workload) ?? [];
      const isIdle = (): boolean => !demanding.get(it.workload.gang)?.some(runs);
      const waitsIdle =
        baseWaits && isScaled(it.workload) && !own.some(hasReleasedPods) && isIdle();
      return planReserved(context, it, own, waitsIdle || yields(it.workload));
    }),
    requests,
    [...waiting]
      .flatMap(([gang, own]) => (demanding.has(gang) ? [] : own))
      .map((it) => deleteWorkload(it, "its gang has no pods")),
  ];

  const joining = demanding.get(replica?.context.addedGang?.name ?? "") ?? [];
  const updateWaits = allocations.some((it) => it.updateWaits) || !hasMinimumAdmitted(joining);
  const wakeAt = allocations.reduce((soonest, it) => Math.min(soonest, it.wakeAt), Infinity);
  return {
    outcome: combine([doing(...work), wakingAt(wakeAt)]),
    updateWaitsFor: updateWaits ? describeUpdateWait(resolved, stored) : undefined,
  };
}

function gangsIn(node: ReplicaNode): GangNode[] {
  const units = [node, ...[...node.groups.values()].flatMap((it) => it.replicas.values())];
  return units.flatMap((unit) => [...unit.gangs.values()]);
}

function isDemanding(allocation: Allocation): allocation is Demanding {
  return allocation.demand !== undefined;
}

function hasReleasedPods({ pods, leaving }: Use): boolean {
  return leaving.length > 0 || pods.some((pod) => !pod.gated);
}

function runs({ runsWithout, uses }: Allocation): boolean {
  return runsWithout || uses.some(hasReleasedPods);
}

function lostQuota(workload: StoredWorkload): boolean {
  const wasEvicted = trueCondition(workload.status, "Evicted") !== undefined;
  const isBack = conditionOf(workload.status, "Requeued")?.status === "True";
  return wasEvicted && isBack && isTurnedDown(workload) && purposeOf(workload) === Purpose.minimum;
}

function namesBeside(
  gangs: readonly GangNode[],
  stored: readonly StoredWorkload[],
): QuotaContext["freeName"] {
  let taken: Set<string | undefined> | undefined;
  return (gang) => {
    taken ??= new Set([
      ...gangs.flatMap(({ owned }) => [...owned.values()].map(({ name }) => name)),
      ...stored.map((it) => it.replaces),
    ]);
    let number = 0;
    while (taken.has(workloadName(gang, number))) number++;
    taken.add(workloadName(gang, number));
    return workloadName(gang, number);
  };
}

function sharesOf(workload: StoredWorkload, { classes }: ResolvedQuota, yields: boolean): Share[] {
  const stopping = workload.evicted || yields;
  return workload.podSets.flatMap((podSet) => {
    const update = workload.admitted && !yields ? updateOf(workload, podSet, classes) : undefined;
    const share = { workload, podSet, update, stopping };
    return [...podSet.counts].map(([clique, count]) => ({ ...share, clique, count }));
  });
}

function allocateAll(
  { resolved, demands, now }: QuotaContext,
  cliques: readonly CliqueNode[],
  shares: readonly Share[],
  components: LiveReplica["components"],
): Allocation[] {
  const nextToGo = components && podsNextToGo(components);
  const nameOf = ({ clique, live, terminating }: CliqueNode): string | undefined =>
    clique?.name ?? (live.values()[0] ?? terminating.values()[0])?.[0]?.clique;
  const nodes = new Map(cliques.map((it) => [nameOf(it) ?? "", it]));
  const byClique = groupBy(shares, (it) => it.clique);
  return [...new Set([...demands.keys(), ...byClique.keys()])].map((name) => {
    // The minimum's share is filled first, and emptied last.
    const own = (byClique.get(name) ?? []).toSorted(
      (a, b) => a.workload.view.createdAt - b.workload.view.createdAt,
    );
    const [demand, node] = [demands.get(name), nodes.get(name) ?? emptyClique];
    const ahead = demand?.update && nextToGo ? nextToGo(demand) : Infinity;
    return resolved.cache.memo(
      "allocation",
      node,
      [resolved, name, demand, ahead, ...own.flatMap((it) => [it.workload, it.stopping])],
      () => allocate(resolved, demand, node, own, { now, ahead }),
      ({ wakeAt }) => now < wakeAt,
    );
  });
}

/** A pod whose Workload was deleted runs on while we ask again, unless Kueue then says no. */
function stopDisplaced(
  resolved: ResolvedSpec,
  allocations: readonly Allocation[],
  pending: readonly StoredWorkload[],
  hasAsked: boolean,
): Action[] {
  const isRefusal = (it: StoredWorkload): boolean =>
    hasAsked &&
    purposeOf(it) !== Purpose.update &&
    isTurnedDown(it) &&
    conditionOf(it.status, "QuotaReserved")?.observedGeneration === it.view.generation;
  const names = (it: StoredWorkload, clique: string): boolean =>
    it.podSets.some(({ counts }) => counts.has(clique));
  return allocations
    .flatMap((it) => it.displaced)
    .filter(
      ({ gated, clique, quota }) =>
        gated ||
        pending.some(
          (it) => (it.evicted && it.id === quota?.workload) || (isRefusal(it) && names(it, clique)),
        ),
    )
    .map((pod) => stopPod(resolved, pod, "Kueue has no quota for it any more"));
}

/** Keeps one waiting Workload for each of a gang's requests. */
function planRequests(
  { resolved, freeName }: QuotaContext,
  gang: string,
  cliques: readonly Demanding[],
  mayAsk: boolean,
  pending: readonly StoredWorkload[],
): Action[] {
  const requests = mayAsk ? requestsOf(cliques) : [];
  if (!resolved.quota || requests.length + pending.length === 0) return [];
  const { queue: queueName, classes } = resolved.quota;
  const demands = cliques.map((it) => it.demand);
  const priority = workloadPriorityOf(resolved) ?? podPriorityOf(classes, demands);
  // One that was evicted goes on asking for its pods, or they would dodge a backoff or a deactivation.
  const spare = new Set(pending.toSorted((a, b) => Number(b.evicted) - Number(a.evicted)));
  const isTaken = (it: StoredWorkload): boolean =>
    requests.some(({ purpose }) => purpose === purposeOf(it));
  const writes = requests.flatMap((request) => {
    const wanted = { ...request, queueName, priority };
    const hadItsPods = (it: StoredWorkload): boolean =>
      it.podSets.some(({ counts }) => request.podSets.some(({ name }) => counts.has(name)));
    const isOwn = (it: StoredWorkload): boolean => purposeOf(it) === request.purpose;
    const able = [...spare].filter(
      (it) => isOwn(it) || (it.evicted && !isTaken(it) && hadItsPods(it)),
    );
    const stored = able.find((it) => it.evicted && isOwn(it)) ?? able[0];
    if (!stored) return createWorkload(resolved, gang, freeName(gang), wanted);
    spare.delete(stored);
    return rewriteWorkload(resolved, stored, wanted);
  });
  const unwanted = [...spare].filter((it) => it.spec.active !== false);
  return [...unwanted.map((it) => deleteWorkload(it, "no pod waits for it")), ...writes];
}

function describeUpdateWait(resolved: ResolvedSpec, stored: readonly StoredWorkload[]): string {
  const waiting = stored.filter((it) => !it.admitted && !it.finished);
  const workload = waiting.find((it) => it.replaces || purposeOf(it) === Purpose.update);
  const first = workload ?? waiting[0];
  const why = requestProblem(resolved) ?? (first && describeWait(first));
  return `its new pods need quota first${why ? `: ${why}` : ""}`;
}
