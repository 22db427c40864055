/** The versions that run side by side during an update. */
import { partsOf } from "../../api/validation/parts.ts";
import { groupBy, sumOf } from "../../plan/data/collections.ts";
import type { LoadedSet } from "../loaded-set.ts";
import { isLive, podsOf, type SetReport } from "./tree.ts";

/** A standalone clique or a group whose partition holds pods back, over all replicas of the set. */
export interface HeldRole {
  readonly name: string;
  /** In the set, such as `spec.template.cliques[0]`. */
  readonly path: string;
  readonly outdatedPods: number;
  readonly desiredPods: number;
}

export function heldRolesIn({ snapshot }: LoadedSet, report: SetReport): HeldRole[] {
  const { cliques, groups } = partsOf(snapshot.review.set);
  const parts = report.replicas.flatMap((it) => [...it.cliques, ...it.groups]);
  return [...cliques, ...groups].flatMap(({ name, path, rollingUpdate }) => {
    if (!rollingUpdate?.partition) return [];
    const own = parts.filter(({ template }) => template === name);
    const pods = own.flatMap((part) => ("pods" in part ? part.pods : podsOf(part)));
    const outdatedPods = pods.filter((pod) => isLive(pod) && pod.outdated).length;
    const desiredPods = sumOf(own, (part) => part.desiredPods);
    return outdatedPods > 0 ? [{ name, path, outdatedPods, desiredPods }] : [];
  });
}

/** A value of `grove.io/routing-revision` that live pods carry. */
export interface Route {
  readonly routingRevision: string;
  readonly revision: number;
  readonly pods: number;
}

/** Oldest first. */
export function routesIn({ snapshot }: LoadedSet, report: SetReport): Route[] {
  const labelled = groupBy(podsOf(report).filter(isLive), (pod) => pod.routingRevision);
  return snapshot.revisions.toReversed().flatMap(({ record, number }) => {
    const pods = record && labelled.get(record.generationHash)?.length;
    return pods ? [{ routingRevision: record.generationHash, revision: number, pods }] : [];
  });
}
