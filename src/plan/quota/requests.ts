/** What a gang asks Kueue for, and the Workloads that wait with those requests. */

import { podGangs } from "../../api/index.ts";
import type { KubeObject } from "../../api/kubernetes/resource.ts";
import { Kueue, mostPodSets, type PodSet, type Priority, workloads } from "../../api/kueue.ts";
import { Annotation, Component, Label, setLabels } from "../../api/labels.ts";
import type { Action, Delete, NameTaken } from "../actions/actions.ts";
import type { QuotaDemand } from "../actions/quota-demand.ts";
import { groupBy, sumOf } from "../data/collections.ts";
import { sameJson } from "../data/json.ts";
import { ensure } from "../objects/ensure.ts";
import type { ResolvedSpec } from "../spec/resolve.ts";
import type { Allocation, Lack } from "./allocation.ts";
import { type CountedPodSet, encodeCounts, type StoredWorkload } from "./workload.ts";

export interface Request {
  /** `minimum`, `update`, or the PodClique whose pods beyond the minimum it is for. */
  readonly purpose: string;
  readonly podSets: readonly CountedPodSet[];
}

export const Purpose = { minimum: "minimum", update: "update" } as const;

export function purposeOf({ view }: StoredWorkload): string {
  return view.annotations[Annotation.requestedFor] ?? Purpose.minimum;
}

export function isForExtraPods(purpose: string): boolean {
  return purpose !== Purpose.minimum && purpose !== Purpose.update;
}

export type Demanding = Allocation & { readonly demand: QuotaDemand };

export function hasMinimumAdmitted(cliques: readonly Demanding[]): boolean {
  return cliques.every(({ admitted, demand }) => admitted >= demand.minimum);
}

/** First what its minimum lacks, all or nothing. Then each clique's other pods, as many as fit. */
export function requestsOf(cliques: readonly Demanding[]): Request[] {
  const request = (purpose: string, lackOf: (clique: Demanding) => Lack | undefined): Request[] => {
    const parts = cliques.flatMap((clique) => {
      const lack = lackOf(clique);
      return lack && lack.count > 0 ? [{ ...lack, demand: clique.demand }] : [];
    });
    return parts.length > 0 ? [{ purpose, podSets: podSetsOf(parts) }] : [];
  };
  const extras = hasMinimumAdmitted(cliques) ? cliques.filter((it) => it.lacks.length > 0) : [];
  return [
    ...request(
      Purpose.minimum,
      ({ lacks: [first], demand, covered }) =>
        first && { ...first, count: Math.min(first.count, demand.minimum - covered) },
    ),
    ...request(Purpose.update, (it) => it.updateLacks),
    ...extras.flatMap((own) =>
      request(own.demand.clique, (it) => (it === own ? extraPodsOf(own) : undefined)),
    ),
  ];
}

/** A count that is lowered frees none of the nodes that Kueue has assigned, so there each pod asks alone. */
function extraPodsOf({ lacks: [first], uses }: Allocation): Lack | undefined {
  const hasNodes = uses.some(({ podSet }) => podSet.assignment?.topologyAssignment);
  return first && hasNodes ? { ...first, count: 1 } : first;
}

type Part = Lack & { readonly demand: QuotaDemand };

/** Cliques share a podSet only where there are too many. What is still too much is asked for next. */
function podSetsOf(parts: readonly Part[]): CountedPodSet[] {
  const byNeeds = groupBy(parts, (it) => it.needs.key);
  const choices = [
    groupBy(parts, (it) => it.demand.clique),
    groupBy(parts, (it) => `${it.demand.role.name} ${it.needs.key}`),
  ];
  const merged = choices.find(({ size }) => size <= mostPodSets) ?? byNeeds;
  return [...merged.values()].slice(0, mostPodSets).map((alike) => ({
    name: alike[0].demand.clique,
    needs: alike[0].needs,
    counts: new Map(alike.map((it) => [it.demand.clique, it.count])),
  }));
}

export function totalOf({ counts }: Pick<CountedPodSet, "counts">): number {
  return sumOf(counts.values(), (count) => count);
}

/** A Workload as it should be while it waits. */
export interface WantedWorkload extends Request {
  readonly queueName: string | undefined;
  readonly priority: Priority;
  readonly replaces?: StoredWorkload;
}

function contentOf({ owner }: ResolvedSpec, wanted: WantedWorkload) {
  const { purpose, podSets, queueName, priority, replaces } = wanted;
  const partial = isForExtraPods(purpose) && !replaces;
  return {
    annotations: {
      [Annotation.requestedFor]: purpose,
      [Annotation.podSetCliques]: encodeCounts(podSets),
      [Kueue.replacementFor]: replaces ? `${owner.namespace}/${replaces.view.name}` : null,
      ...(replaces && { [Annotation.workload]: replaces.id }),
    },
    spec: {
      queueName,
      priority: priority.priority ?? 0,
      priorityClassRef: priority.priorityClassRef ?? null,
      podSets: podSets.map(
        (it): PodSet => ({
          name: it.name,
          count: totalOf(it),
          ...(partial && totalOf(it) > 1 && { minCount: 1 }),
          template: { spec: it.needs.spec },
        }),
      ),
    },
  };
}

/** Kueue and its CRD fill in fields, so only what counts is compared. */
function asksFor(stored: StoredWorkload, wanted: WantedWorkload): boolean {
  const summary = (podSets: readonly CountedPodSet[]): unknown =>
    podSets.map(({ needs, counts }) => [needs.key, [...counts]]);
  return (
    purposeOf(stored) === wanted.purpose &&
    stored.replaces === wanted.replaces?.view.name &&
    stored.spec.queueName === wanted.queueName &&
    (stored.spec.priority ?? 0) === (wanted.priority.priority ?? 0) &&
    sameJson(stored.spec.priorityClassRef, wanted.priority.priorityClassRef) &&
    sameJson(summary(stored.podSets), summary(wanted.podSets))
  );
}

/**
 * A Workload that waits is edited, and so keeps its place in the queue. Kueue may be admitting it as
 * it was, which its webhook refuses once the podSets have other names. A replacement's can't change.
 */
export function rewriteWorkload(
  resolved: ResolvedSpec,
  stored: StoredWorkload,
  wanted: WantedWorkload,
): Action[] {
  if (asksFor(stored, wanted)) return [];
  const patch = () => {
    const suffix = wanted.replaces ? "" : `-v${stored.view.generation + 1}`;
    const podSets = wanted.podSets.map((it) => ({ ...it, name: it.name + suffix }));
    const { annotations, spec } = contentOf(resolved, { ...wanted, podSets });
    return { metadata: { annotations }, spec };
  };
  const reason = "its gang needs other quota now";
  return [{ verb: "patch", target: stored.view, subject: resolved.owner, reason, patch }];
}

export function createWorkload(
  resolved: ResolvedSpec,
  gang: string,
  name: string,
  wanted: WantedWorkload,
): Action[] {
  const { annotations, spec } = contentOf(resolved, wanted);
  const labels = {
    ...setLabels(resolved.name),
    [Label.component]: Component.workload,
    [Label.gang]: gang,
  };
  const reason = wanted.replaces
    ? `it takes the place of the Workload ${wanted.replaces.view.name}`
    : `pods of the gang ${gang} need quota`;
  const { owner } = resolved;
  const desired = { resource: workloads, name, owner, labels, annotations, reason };
  // Grove's has the gang's name, and comes into sight once it has our labels.
  const ifTaken = ({ metadata }: KubeObject): NameTaken => {
    const owners = metadata.ownerReferences ?? [];
    const isOurs = owners.some(
      (it) => it.uid === owner.uid || (it.kind === podGangs.kind && it.name === gang),
    );
    const isLabelled = Object.entries(labels).every(([key, it]) => metadata.labels?.[key] === it);
    if (isLabelled) return { usable: true };
    return isOurs
      ? { usable: true, labels }
      : { usable: false, holder: "is no Workload of this set" };
  };
  return ensure({ ...desired, fields: { spec } }, undefined, false).map((it) => ({
    ...it,
    ifTaken,
  }));
}

export function deleteWorkload({ view }: StoredWorkload, reason: string): Delete {
  return { verb: "delete", target: view, ifUnchanged: true, reason };
}
