/** Reads Workloads. Each is one of a gang's requests for quota, and may have a replacement. */

import type { Condition } from "../../api/kubernetes/index.ts";
import {
  Kueue,
  type PodSet,
  type PodSetAssignment,
  type WorkloadSpec,
  type WorkloadStatus,
  workloads,
} from "../../api/kueue.ts";
import { Annotation, wholeNumber } from "../../api/labels.ts";
import { gangOfWorkload } from "../../api/names.ts";
import type { PlanCache } from "../data/cache.ts";
import { groupBy } from "../data/collections.ts";
import { conditionOf } from "../data/conditions.ts";
import type { GangNode } from "../snapshot/tree.ts";
import { isOwnedBy, type OwnedResourceView } from "../snapshot/views.ts";
import type { ResolvedSpec } from "../spec/resolve.ts";
import { type Needs, needsOf } from "./needs.ts";

export interface CountedPodSet {
  readonly name: string;
  readonly needs: Needs;
  /** By PodClique, how many of its pods it is for. */
  readonly counts: ReadonlyMap<string, number>;
}

export interface StoredPodSet extends CountedPodSet {
  readonly spec: PodSet;
  readonly assignment: PodSetAssignment | undefined;
}

export interface StoredWorkload {
  readonly view: OwnedResourceView;
  readonly gang: string;
  /** What its pods are annotated with. A replacement has that of the Workload it replaces. */
  readonly id: string;
  readonly spec: WorkloadSpec;
  readonly status: WorkloadStatus | undefined;
  readonly podSets: readonly StoredPodSet[];
  /** The name of the Workload that it is to replace, or has. */
  readonly replaces: string | undefined;
  readonly reserved: boolean;
  /** Its pods may start. */
  readonly admitted: boolean;
  /** Its pods must stop. */
  readonly evicted: boolean;
  readonly finished: boolean;
}

export function trueCondition(
  status: WorkloadStatus | undefined,
  type: string,
): Condition | undefined {
  const condition = conditionOf(status, type);
  return condition?.status === "True" ? condition : undefined;
}

/** Those that are the set's, or that it may adopt. */
export function workloadsIn({ cache, owner }: ResolvedSpec, node: GangNode): StoredWorkload[] {
  return [...node.owned.values()]
    .filter((it) => it.resource === workloads && !it.terminating)
    .filter((it) => !it.controller || isOwnedBy(it, owner) || isOwnedBy(it, node.gang))
    .map((view) => cache.memo("workload", view, [], () => read(cache, view)));
}

function read(cache: PlanCache, view: OwnedResourceView): StoredWorkload {
  const spec = view.body.spec as unknown as WorkloadSpec;
  const status = view.body.status as WorkloadStatus | undefined;
  const has = (type: string): boolean => trueCondition(status, type) !== undefined;
  const [evicted, finished] = [has("Evicted") || spec.active === false, has("Finished")];
  const reserved = has("QuotaReserved") && status?.admission !== undefined;
  const merged = view.annotations[Annotation.podSetCliques]?.split(";");
  const podSets = spec.podSets.map((podSet, index): StoredPodSet => {
    const { name } = podSet;
    const assignment = status?.admission?.podSetAssignments.find((it) => it.name === name);
    // Kueue may admit fewer than it is asked for, and does not follow a count that is lowered.
    const count = Math.min(podSet.count, assignment?.count ?? Infinity);
    const counts = merged?.[index] ? decodeCounts(merged[index], count) : [[name, count]];
    const needs = needsOf(cache, podSet.template.spec ?? { containers: [] });
    return { name, spec: podSet, needs, counts: new Map(counts as [string, number][]), assignment };
  });
  return {
    view,
    gang: gangOfWorkload(view.name),
    id: view.annotations[Annotation.workload] ?? `${view.name}/${view.uid}`,
    spec,
    status,
    podSets,
    replaces: view.annotations[Kueue.replacementFor]?.split("/")[1],
    reserved,
    admitted: reserved && has("Admitted") && !evicted && !finished,
    evicted,
    finished,
  };
}

function decodeCounts(text: string, total: number): [string, number][] {
  let left = total;
  return text.split(",").map((entry) => {
    const [clique = "", stated] = entry.split("=");
    const count = Math.min(left, wholeNumber(stated) ?? 0);
    left -= count;
    return [clique, count];
  });
}

/** Null where each podSet is for the one PodClique that it is named after. */
export function encodeCounts(podSets: readonly CountedPodSet[]): string | null {
  if (podSets.every(({ name, counts }) => counts.size === 1 && counts.has(name))) return null;
  return podSets.map(({ counts }) => [...counts].map((it) => it.join("=")).join(",")).join(";");
}

/** The Workload that counts, of those with one ID. */
export interface Current {
  readonly workload: StoredWorkload;
  /** It waits for quota, and then takes the other's place. */
  readonly replacement: StoredWorkload | undefined;
  /** Its own forerunner is still there. */
  readonly isFresh: boolean;
}

export function sortOut(all: readonly StoredWorkload[]): {
  readonly current: readonly Current[];
  /** Kueue neither deletes these, nor always stops counting them. */
  readonly obsolete: readonly StoredWorkload[];
} {
  const current: Current[] = [];
  const obsolete: StoredWorkload[] = [];
  for (const alike of groupBy(all, (it) => it.id).values()) {
    const isReplacedBy = (old: StoredWorkload) => (it: StoredWorkload) =>
      it.replaces === old.view.name;
    const newest = alike.find((it) => !alike.some(isReplacedBy(it))) ?? alike[0];
    const waits = !newest.reserved && !trueCondition(newest.status, "Evicted") && !newest.finished;
    const workload = (waits && alike.find((it) => it.view.name === newest.replaces)) || newest;
    const replacement = workload === newest ? undefined : newest;
    const others = alike.filter((it) => it !== workload && it !== replacement);
    obsolete.push(...others);
    // We may hear that it is finished before we hear that its replacement has its quota.
    if (workload.finished && !replacement) obsolete.push(workload);
    else current.push({ workload, replacement, isFresh: others.length > 0 });
  }
  return { current, obsolete };
}

const notJudged = new Set(["PendingEvaluation", "Inadmissible", "Misconfigured", "Suspended"]);

/** Kueue has looked for its quota, and found too little. */
export function isTurnedDown({ status }: StoredWorkload): boolean {
  const condition = conditionOf(status, "QuotaReserved");
  return condition?.status === "False" && !notJudged.has(condition.reason);
}

/** Why it is not admitted, in Kueue's words. */
export function describeWait({ view, spec, status, reserved }: StoredWorkload): string {
  const name = `Workload ${view.name} in the queue ${spec.queueName}`;
  const eviction = trueCondition(status, "Evicted");
  const evicted = eviction && `was evicted (${eviction.reason}: ${eviction.message})`;
  if (spec.active === false) return `${name} is deactivated: set its spec.active to true`;
  if (reserved && evicted) return `${name} ${evicted}, and its pods are stopping`;
  const check = status?.admissionChecks?.find(({ state }) => state !== "Ready");
  if (reserved && check) {
    const said = check.message ? `: ${check.message}` : "";
    return `${name} waits for the admission check ${check.name}${said}`;
  }
  const answer = conditionOf(status, "QuotaReserved");
  const isAnswer = answer?.status === "False" && answer.reason !== "PendingEvaluation";
  const waits = isAnswer ? `is not admitted: ${answer.message}` : "waits for Kueue to admit it";
  return evicted ? `${name} ${waits}; it ${evicted}` : `${name} ${waits}`;
}
