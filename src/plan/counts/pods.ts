import type { Fold } from "../data/sparse-array.ts";
import type { CliqueNode } from "../snapshot/tree.ts";
import { nameDigest, type PodView } from "../snapshot/views.ts";

/** Counts of pods. They add up, so a clique of any size is recounted in O(log n). */
export interface Headcount {
  readonly pods: number;
  readonly scheduled: number;
  readonly ready: number;
  /** Ready, and not being taken down by a write of ours. */
  readonly serving: number;
  readonly unhealthy: number;
  readonly unschedulable: number;
  readonly representatives: number;
  /** At our gate. */
  readonly gated: number;
  /** At anyone's gate. */
  readonly held: number;
  readonly astray: number;
  readonly mislabelled: number;
  readonly digest: number;
  readonly lastReadyAt: number;
  readonly lastArrivedAt: number;
  readonly firstUnready: PodView | undefined;
}

/** Live pods that agree on everything that plans tell pods apart by. Most cliques have one. */
export interface Cohort extends Headcount {
  readonly owner: string | undefined;
  readonly hash: string;
  readonly incarnation: number;
  readonly gang: string;
  /** From the pod's index to its index in its group replica. */
  readonly offset: number | undefined;
}

export interface Census {
  readonly wakeAt?: never;
  readonly cohorts: readonly Cohort[];
  /** Whether any two live pods share an index. */
  readonly crowded: boolean;
}

const nobody: Headcount = {
  pods: 0,
  scheduled: 0,
  ready: 0,
  serving: 0,
  unhealthy: 0,
  unschedulable: 0,
  representatives: 0,
  gated: 0,
  held: 0,
  astray: 0,
  mislabelled: 0,
  digest: 0,
  lastReadyAt: 0,
  lastArrivedAt: 0,
  firstUnready: undefined,
};

function add(a: Headcount, b: Headcount): Headcount {
  const moreTelling = b.firstUnready?.trouble && !a.firstUnready?.trouble;
  return {
    pods: a.pods + b.pods,
    scheduled: a.scheduled + b.scheduled,
    ready: a.ready + b.ready,
    serving: a.serving + b.serving,
    unhealthy: a.unhealthy + b.unhealthy,
    unschedulable: a.unschedulable + b.unschedulable,
    representatives: a.representatives + b.representatives,
    gated: a.gated + b.gated,
    held: a.held + b.held,
    astray: a.astray + b.astray,
    mislabelled: a.mislabelled + b.mislabelled,
    digest: a.digest + b.digest,
    lastReadyAt: Math.max(a.lastReadyAt, b.lastReadyAt),
    lastArrivedAt: Math.max(a.lastArrivedAt, b.lastArrivedAt),
    firstUnready: moreTelling ? b.firstUnready : (a.firstUnready ?? b.firstUnready),
  };
}

export function total(counts: readonly Headcount[]): Headcount {
  return counts.length === 0 ? nobody : counts.reduce(add);
}

export function isServing(pod: PodView): boolean {
  return pod.ready && !pod.notes?.disrupted;
}

function cohortOf(pod: PodView): Cohort {
  return {
    owner: pod.controller?.uid,
    hash: pod.hash,
    incarnation: pod.incarnation,
    gang: pod.gang,
    offset: pod.groupPodIndex === undefined ? undefined : pod.groupPodIndex - pod.index,
    pods: 1,
    scheduled: Number(pod.scheduled),
    ready: Number(pod.ready),
    serving: Number(isServing(pod)),
    unhealthy: Number(pod.unhealthy),
    unschedulable: Number(!pod.scheduled && pod.unschedulable && !pod.gated),
    representatives: Number(pod.representative),
    gated: Number(pod.gated),
    held: Number(pod.gates.length > 0),
    astray: Number(pod.astray),
    mislabelled: Number(pod.mislabelled),
    digest: nameDigest(pod.name),
    lastReadyAt: pod.readySince,
    lastArrivedAt: pod.knownSince,
    firstUnready: pod.ready ? undefined : pod,
  };
}

function gather(cohorts: readonly Cohort[]): Cohort[] {
  const gathered: Cohort[] = [];
  for (const cohort of cohorts) {
    const { owner, hash, incarnation, gang, offset } = cohort;
    const index = gathered.findIndex(
      (it) =>
        it.owner === owner &&
        it.hash === hash &&
        it.incarnation === incarnation &&
        it.gang === gang &&
        it.offset === offset,
    );
    const like = gathered[index];
    if (like) gathered[index] = { owner, hash, incarnation, gang, offset, ...add(like, cohort) };
    else gathered.push(cohort);
  }
  return gathered;
}

const counting: Fold<readonly PodView[], Census> = {
  inputs: [],
  now: 0,
  leaf: (pods) => ({ cohorts: gather(pods.map(cohortOf)), crowded: pods.length > 1 }),
  merge: (parts) => ({
    cohorts: gather(parts.flatMap((part) => part.cohorts)),
    crowded: parts.some((part) => part.crowded),
  }),
};

export function censusOf(node: CliqueNode): Census {
  return node.live.fold(counting);
}
