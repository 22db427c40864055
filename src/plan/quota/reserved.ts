/** Looks after a Workload that holds quota: its pods, its size, and its end. */

import { Annotation } from "../../api/labels.ts";
import type { Action, Delete, Patch } from "../actions/actions.ts";
import type { QuotaDemand } from "../actions/quota-demand.ts";
import { distinct, groupBy } from "../data/collections.ts";
import { sameJson } from "../data/json.ts";
import type { PodView } from "../snapshot/views.ts";
import type { ResolvedSpec } from "../spec/resolve.ts";
import { neededOf, needsOfPod, type Use } from "./allocation.ts";
import { assign, domainOf, freeDomains } from "./assignment.ts";
import { agree, isWithin, largerOf, type Needs } from "./needs.ts";
import { workloadPriorityOf } from "./priority.ts";
import { coversAll, planReplacement, withdraw } from "./replacement.ts";
import { releaseQuota, reportReadiness } from "./reports.ts";
import { deleteWorkload, totalOf } from "./requests.ts";
import {
  type CountedPodSet,
  type Current,
  encodeCounts,
  type StoredPodSet,
  type StoredWorkload,
  trueCondition,
} from "./workload.ts";

export interface QuotaContext {
  readonly resolved: ResolvedSpec;
  /** Its set replica's update is under way. */
  readonly rolling: boolean;
  /** Its set replica is available. */
  readonly available: boolean;
  readonly demands: ReadonlyMap<string, QuotaDemand>;
  readonly now: number;
  /** A name that none of the gang's Workloads has, or refers to. */
  freeName(gang: string): string;
}

export function stopPod({ owner }: ResolvedSpec, pod: PodView, reason: string): Delete {
  const report = { subject: owner, eventPrefix: "PodDelete", quiet: true };
  return { ...report, verb: "delete", target: pod, ifUnchanged: true, reason };
}

/** With `yields`, it is given up for the sake of its base gang. */
export function planReserved(
  context: QuotaContext,
  current: Current,
  uses: readonly Use[],
  yields: boolean,
): readonly Action[] {
  const { resolved, rolling, available } = context;
  const { workload, replacement, isFresh } = current;
  // That nothing is to be done stays true for as long as its cliques don't change.
  return resolved.cache.memo(
    "reserved",
    workload,
    [resolved, rolling, available, replacement, isFresh, yields, ...uses],
    () => {
      const actions = maintain(context, current, uses, yields);
      const after = actions.length > 0 ? contenders(workload, uses) : [];
      return actions.map((it) => ({ ...it, after }));
    },
    (actions) => actions.length === 0,
  );
}

/** A write in flight to one of these may lower the Workload's counts, or give its quota to another pod. */
function contenders({ view }: StoredWorkload, uses: readonly Use[]): string[] {
  const newcomers = new Set(uses.flatMap((it) => it.newcomers));
  const others = uses.flatMap((it) => it.unassigned).filter((pod) => !newcomers.has(pod));
  return [view, ...others].map(({ uid }) => uid);
}

function maintain(
  context: QuotaContext,
  current: Current,
  uses: readonly Use[],
  yields: boolean,
): Action[] {
  const { workload, replacement } = current;
  if (workload.finished) return [];
  const unused = uses.every((it) => neededOf(it) === 0);
  if (workload.evicted || yields || unused) return giveBack(context, current, uses, yields);

  const byPodSet = groupBy(uses, (it) => it.podSet);
  const usesOf = (podSet: StoredPodSet): readonly Use[] => byPodSet.get(podSet) ?? [];
  const podSets = workload.podSets.map(
    (podSet): CountedPodSet => ({
      name: podSet.name,
      needs: sizeFor(context, podSet, usesOf(podSet)),
      counts: new Map(usesOf(podSet).map((it) => [it.clique, neededOf(it)])),
    }),
  );
  // Kueue may admit it at any moment, so no pod gets quota that it would take away.
  if (replacement && !coversAll(replacement, podSets)) return withdraw(replacement);

  const writes = [
    ...lowerCounts(workload, podSets),
    ...followPriority(context.resolved, workload),
    ...(workload.admitted ? reportReadiness(workload, isReady(context, uses), context.now) : []),
  ];
  return [
    ...workload.podSets.flatMap((podSet) => admitPods(context, usesOf(podSet))),
    ...writes.slice(0, 1),
    ...planReplacement(context.resolved, current, podSets, context.freeName),
  ];
}

/** The quota goes back only once its pods have stopped. */
function giveBack(
  { resolved, now }: QuotaContext,
  { workload, replacement, isFresh }: Current,
  uses: readonly Use[],
  yields: boolean,
): Action[] {
  const { name } = workload.view;
  const cause = trueCondition(workload.status, "Evicted")?.reason ?? "Deactivated";
  const reason = workload.evicted
    ? `Kueue has evicted its Workload ${name} (${cause})`
    : "its base gang needs the quota";
  const pods = uses.flatMap((it) => [...it.pods, ...it.leaving]);
  const stops = pods.filter((it) => !it.terminating).map((it) => stopPod(resolved, it, reason));
  if (pods.length > 0 || replacement || isFresh) return [...withdraw(replacement), ...stops];
  return workload.evicted
    ? releaseQuota(workload, now)
    : [deleteWorkload(workload, yields ? reason : "no pod needs its quota")];
}

/** A podSet is as large as the largest pod that has it, or that the update is about to make. */
function sizeFor(
  { resolved, demands }: QuotaContext,
  { needs }: StoredPodSet,
  uses: readonly Use[],
): Needs {
  const coming = uses.flatMap((it) => it.growsTo ?? []);
  if (coming.length > 0) return coming.reduce(largerOf, needs);
  const isSettled = ({ clique, leaving, predecessors, reserved }: Use): boolean =>
    leaving.length + predecessors.length + reserved === 0 && !demands.get(clique)?.update;
  if (!uses.every(isSettled)) return needs;
  const present = uses.flatMap(({ clique, pods }) =>
    pods.map((pod) => needsOfPod(resolved, demands.get(clique), pod) ?? needs),
  );
  const largest = present.length > 0 ? distinct(present).reduce(largerOf) : needs;
  return isWithin(largest, needs) && !isWithin(needs, largest) ? largest : needs;
}

/** The one change that Kueue allows in a Workload with quota. It frees that quota at once. */
function lowerCounts({ view, podSets }: StoredWorkload, wanted: readonly CountedPodSet[]): Patch[] {
  const counts = wanted.map((it) => it.counts);
  if (podSets.every((it, at) => sameJson([...it.counts], [...(counts[at] ?? [])]))) return [];
  const lowered = podSets.map(({ spec }, at) => ({
    ...spec,
    count: totalOf({ counts: counts[at] ?? new Map() }),
  }));
  // Nor can a `minCount` change.
  if (lowered.some(({ count, minCount = 0 }) => count < minCount)) return [];
  const annotations = { [Annotation.podSetCliques]: encodeCounts(wanted) };
  const patch = () => ({ metadata: { annotations }, spec: { podSets: lowered } });
  return [{ verb: "patch", target: view, reason: "it has fewer pods", patch }];
}

/** With quota reserved, only one WorkloadPriorityClass can give way to another. */
function followPriority(resolved: ResolvedSpec, { view, spec }: StoredWorkload): Patch[] {
  const wanted = workloadPriorityOf(resolved);
  const [from, to] = [spec.priorityClassRef, wanted?.priorityClassRef];
  if (!wanted || from?.kind !== to?.kind || from?.name === to?.name) return [];
  const reason = "its set has another priority";
  return [{ verb: "patch", target: view, reason, patch: () => ({ spec: { ...wanted } }) }];
}

/** An update keeps cliques short for as long as it lasts, and has a deadline of its own. */
function isReady({ rolling, available, demands }: QuotaContext, uses: readonly Use[]): boolean {
  const hasMinimum = ({ clique, count }: Use): boolean => {
    const demand = demands.get(clique);
    // A scaled gang may stand in for a group replica of the base gang, whose other pods then serve.
    return count === 0 || !demand || demand.ready || (available && !demand.scaled);
  };
  return (
    rolling || (uses.every(hasMinimum) && uses.some(({ pods }) => pods.some((it) => it.ready)))
  );
}

/** Gives one podSet's quota to the pods that get it now. */
function admitPods({ resolved }: QuotaContext, uses: readonly Use[]): Action[] {
  const [first] = uses;
  if (!first?.update) return [];
  const { workload, podSet, update } = first;
  const topology = resolved.quota?.followsTopology && podSet.assignment?.topologyAssignment;
  const pods = uses.flatMap((it) => it.pods);
  const domains = topology ? freeDomains(topology, pods) : undefined;
  const newcomers = new Set(uses.flatMap((it) => it.newcomers));
  return pods.flatMap((pod): Action[] => {
    if (!newcomers.has(pod)) {
      const isStray = domains && !pod.scheduled && !domainOf(pod, domains);
      return isStray ? [stopPod(resolved, pod, "Kueue has chosen another node for it")] : [];
    }
    if (!pod.gated && pod.quota?.workload && !agree(pod.quota.nodeSelector, update.nodeSelector))
      return [stopPod(resolved, pod, "Kueue has given it a flavor with other nodes")];
    // A patch must list all its tolerations, and without the annotation they are not known.
    if (pod.gated && !pod.quota) return [stopPod(resolved, pod, "it has lost its annotations")];
    const domain = pod.gated ? domains?.find((it) => it.free > 0) : undefined;
    if (domain) domain.free--;
    else if (domains && pod.gated) return [];
    return [assign(pod, workload, update, domain?.selector)];
  });
}
