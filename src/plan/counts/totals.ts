import { combine, type Outcome } from "../actions/actions.ts";
import type { CliqueNode, GroupReplicaNode, ReplicaNode } from "../snapshot/tree.ts";
import type { BaseView } from "../snapshot/views.ts";
import { gravest, type Lack } from "../spec/missing-claims.ts";
import { delayOf, isComplete, isOutdated, type Survey } from "./clique.ts";
import { censusOf } from "./pods.ts";

/** What adds up from cliques to the whole set. All of it is of constant size. */
export interface Tally {
  readonly cliques: number;
  readonly updatedCliques: number;
  /** Those that should exist, and any surplus until it is on its way out. */
  readonly pods: number;
  readonly scheduledPods: number;
  /** Things that are missing, condemned or on their way out: the counts are about to change. */
  readonly unsettled: number;
  readonly highestIncarnation: number;
  /** The template hashes that are in use. */
  readonly hashes: readonly string[];
  /** The first thing that is not ready, in plain words. */
  readonly delay: string | undefined;
  /** What missing pods wait for. One that is terminating goes first, as it takes a person. */
  readonly lack: Lack | undefined;
  /** One that pods need, whether or not any is missing yet. */
  readonly terminatingClaim: string | undefined;
}

export const emptyTally: Tally = {
  cliques: 0,
  updatedCliques: 0,
  pods: 0,
  scheduledPods: 0,
  unsettled: 0,
  highestIncarnation: 0,
  hashes: [],
  delay: undefined,
  lack: undefined,
  terminatingClaim: undefined,
};

export function addTallies(tallies: readonly Tally[]): Tally {
  if (tallies.length === 0) return emptyTally;
  return tallies.reduce((a, b) => ({
    cliques: a.cliques + b.cliques,
    updatedCliques: a.updatedCliques + b.updatedCliques,
    pods: a.pods + b.pods,
    scheduledPods: a.scheduledPods + b.scheduledPods,
    unsettled: a.unsettled + b.unsettled,
    highestIncarnation: Math.max(a.highestIncarnation, b.highestIncarnation),
    hashes: union(a.hashes, b.hashes),
    delay: a.delay ?? b.delay,
    lack: gravest([a.lack, b.lack]),
    terminatingClaim: a.terminatingClaim ?? b.terminatingClaim,
  }));
}

function union(a: readonly string[], b: readonly string[]): readonly string[] {
  return b.every((hash) => a.includes(hash)) ? a : [...new Set([...a, ...b])];
}

export function tallyClique(survey: Survey, retainedHash = survey.template.hash): Tally {
  const { view, count, minimum, template, cohorts, highestIncarnation } = survey;
  const updated = view?.hash === template.hash && !isOutdated(survey) && count.ready >= minimum;
  return {
    ...emptyTally,
    cliques: 1,
    updatedCliques: Number(updated),
    pods: Math.max(survey.desired, survey.live),
    scheduledPods: count.scheduled,
    unsettled: Number(!isComplete(survey)),
    highestIncarnation,
    hashes: [...new Set([template.hash, retainedHash, ...cohorts.map((cohort) => cohort.hash)])],
    delay: delayOf(survey),
  };
}

/** For cliques that are yet to be created. */
export function tallyMissing(cliques: number, delay: string, pods = 0): Tally {
  return { ...emptyTally, cliques, pods, unsettled: 1, delay };
}

/** For a replica that has been scaled away: its pods count against "done" until they are gone. */
export function tallyRetired(node: ReplicaNode | GroupReplicaNode): Tally {
  const isOrphan = (view: BaseView | undefined): boolean => view !== undefined && !view.controller;
  const groups = "groups" in node ? [...node.groups.values()] : [];
  const units = [node, ...groups.flatMap((it) => (isOrphan(it.group) ? [] : it.replicas.values()))];
  const leaving = (clique: CliqueNode): boolean =>
    !isOrphan(clique.clique) && censusOf(clique).cohorts.some((cohort) => cohort.owner);
  const unsettled = units.some(({ cliques }) => [...cliques.values()].some(leaving));
  return unsettled ? { ...emptyTally, unsettled: 1 } : emptyTally;
}

/** What any number of replicas, of a set or of a group, add up to. */
export interface Sum<Count extends string> {
  readonly outcome: Outcome;
  readonly wakeAt: number;
  readonly tally: Tally;
  readonly counts: Readonly<Record<Count, number>>;
}

export function addSums<Count extends string>(
  zero: Readonly<Record<Count, number>>,
  parts: readonly Sum<Count>[],
): Sum<Count> {
  const counts: Record<Count, number> = { ...zero };
  for (const part of parts) for (const key in counts) counts[key] += part.counts[key];
  const outcome = combine(parts.map((part) => part.outcome));
  const tally = addTallies(parts.map((part) => part.tally));
  return { outcome, wakeAt: outcome.wakeAt, tally, counts };
}
