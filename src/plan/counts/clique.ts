import { isNeededBy } from "../../api/sharing.ts";
import { cliqueClaims, findMissingClaims } from "../objects/claims.ts";
import { replicasFor } from "../snapshot/sizes.ts";
import type { CliqueNode } from "../snapshot/tree.ts";
import {
  type BaseView,
  type CliqueView,
  childOf,
  type Incarnation,
  isOwnedBy,
  type PodView,
} from "../snapshot/views.ts";
import { type CliqueContext, isScaled } from "../spec/context.ts";
import type { MissingClaim } from "../spec/missing-claims.ts";
import type { ResolvedSpec, Role } from "../spec/resolve.ts";
import { type PackLevel, requiresMore } from "../spec/surroundings.ts";
import { type CliqueSize, hasVolumeClaims, type PodTemplate } from "../spec/templates.ts";
import { podsWhere } from "./find-pods.ts";
import { countPods, isServing, type PodBucket, type PodCounts, sumCounts } from "./pods.ts";
import { inferOrigin } from "./unlabelled-pods.ts";

/** A PodClique, with its live pods that are not condemned. */
export interface Running {
  readonly view: CliqueView | undefined;
  readonly buckets: readonly PodBucket[];
}

/** One PodClique and its pods, counted. Nothing here is remembered from an earlier pass. */
export interface CliqueSummary {
  readonly context: CliqueContext;
  readonly node: CliqueNode;
  /** Undefined until it exists and is ours. */
  readonly view: CliqueView | undefined;
  /** What its next pod is made from. */
  readonly template: PodTemplate;
  readonly desired: number;
  readonly minimum: number;
  /** Its live pods, condemned ones too. */
  readonly live: number;
  /** Its live pods that are not condemned by a higher incarnation. */
  readonly buckets: readonly PodBucket[];
  readonly count: PodCounts;
  /** Of those, the ones that don't have the latest template. */
  readonly outdated: PodCounts;
  /**
   * Some live pods of this name are not its own: orphans, or a predecessor's. They may well be
   * serving, so it can't be judged broken or breached.
   */
  readonly hasUnownedPods: boolean;
  readonly highestIncarnation: number;
  /** Of the claims and ComputeDomains that all its pods need. */
  readonly missingClaims: readonly MissingClaim[];
}

/** The clique in `node`, if it is `owner`'s, and its pods of this incarnation. */
export function runningIn(
  resolved: ResolvedSpec,
  node: CliqueNode,
  owner: BaseView | undefined,
  due: Incarnation,
): Running {
  const view = childOf(owner, node.clique);
  const buckets = countPods(resolved, node)
    .buckets.map((bucket) => {
      const origin = inferOrigin(bucket, view);
      return origin ? { ...bucket, ...origin, mislabelled: bucket.pods } : bucket;
    })
    .filter((bucket) => view && bucket.owner === view.uid && bucket.incarnation >= due.value);
  return { view, buckets };
}

export function summariseClique(
  context: CliqueContext,
  node: CliqueNode,
  { view, buckets }: Running,
  template: PodTemplate,
): CliqueSummary {
  const all = countPods(context.replica.resolved, node).buckets;
  const own = view ? all.filter((bucket) => bucket.owner === view.uid) : [];
  const live = sumCounts(own).pods;
  // A member's pods are counted against the size that it is about to be given.
  const replicas = context.member
    ? replicasFor(context.size.replicas, false, view)
    : view?.spec.replicas;
  const size = sizeOf(context.size, replicas);
  const missingClaims = [
    ...context.missingClaims.filter((it) =>
      isNeededBy(it, context.role.name, context.member?.group.name),
    ),
    ...(view ? findMissingClaims(cliqueClaims(context, view), "all", node.owned) : []),
  ];
  return {
    context,
    node,
    view,
    template,
    ...size,
    missingClaims: size.desired > 0 ? missingClaims : [],
    live,
    buckets,
    count: sumCounts(buckets),
    outdated: sumCounts(buckets.filter((bucket) => bucket.hash !== context.role.latest.hash)),
    hasUnownedPods: sumCounts(all).pods > live,
    highestIncarnation: Math.max(context.incarnation.value, ...own.map((it) => it.incarnation)),
  };
}

/** Below `minAvailable`, the minimum is the replica count; at 0 the clique is idle. */
export function sizeOf(
  declared: CliqueSize,
  replicas = declared.replicas,
): { desired: number; minimum: number } {
  const desired = Math.max(0, replicas);
  return { desired, minimum: Math.min(declared.minAvailable, desired) };
}

/** Whether it is a member that the latest revision gives another size. */
export function isResized({ context }: CliqueSummary): boolean {
  return context.size.replicas !== context.role.template.spec.replicas;
}

/** Whether some of these pods were placed without the domain that the template requires at this level. */
export function isUnpacked(role: Role, buckets: readonly PodBucket[], level: PackLevel): boolean {
  return buckets.some(({ hash }) =>
    requiresMore(role.latest.surroundings, role.byHash.get(hash)?.surroundings, level),
  );
}

/** Whether it has, or would make, a pod that is not of the latest revision. */
export function isOutdated(summary: CliqueSummary): boolean {
  const { template, context, outdated } = summary;
  return outdated.pods > 0 || template.hash !== context.role.latest.hash || isResized(summary);
}

/** Whether adoption may show it to be healthy: it has unowned pods, or is an orphan that needs no pods. */
export function isAwaitingAdoption({ node: { clique }, hasUnownedPods }: CliqueSummary): boolean {
  const isIdleOrphan = clique?.spec.replicas === 0 && !clique.controller && !clique.terminating;
  return hasUnownedPods || isIdleOrphan;
}

/** Whether it has its minimum ready, or may have after adoption. */
export function mayBeReady(summary: CliqueSummary): boolean {
  const { view, count, minimum } = summary;
  return isAwaitingAdoption(summary) || (view !== undefined && count.ready >= minimum);
}

/** Whether the API server turns away its missing pods, or the claims that they need. */
function isRefused({ context, view, missingClaims }: CliqueSummary): boolean {
  const { devicesRefused } = context.replica.resolved;
  const claimsPerPod = context.role.template.resourceSharing?.some(
    ({ scope }) => scope === "PerReplica",
  );
  const hasVolumes = hasVolumeClaims(context.role.template);
  const needsNewDevices = missingClaims.length > 0 || claimsPerPod === true || hasVolumes;
  return view?.notes?.refusedSince !== undefined || (devicesRefused && needsNewDevices);
}

/** Whether its pods are exactly those that it should have, and may create. */
export function isComplete(summary: CliqueSummary): boolean {
  const { view, template, live, count, desired, hasUnownedPods } = summary;
  const filled = live >= desired || isRefused(summary);
  return view?.hash === template.hash && live === count.pods && filled && !hasUnownedPods;
}

/** Walks every live pod. To find a few of them, use `podsWhere`. */
export function podsOf({ node, view }: CliqueSummary): PodView[] {
  const pods: PodView[] = [];
  for (const slot of view ? node.live.values() : []) {
    for (const pod of slot) {
      if (!isOwnedBy(pod, view)) continue;
      const origin = inferOrigin(pod, view);
      pods.push(origin ? { ...pod, ...origin, mislabelled: true } : pod);
    }
  }
  return pods;
}

export function isCondemned({ context }: CliqueSummary, pod: PodView): boolean {
  return pod.incarnation < context.incarnation.value;
}

export interface Availability {
  /** Whether a pod that is not condemned counts towards a rollout's budget. */
  isAvailable(pod: PodView): boolean;
  readonly available: number;
  /** Of those, the ones that have the latest template. */
  readonly updated: number;
  readonly wakeAt: number;
}

/** A pod counts only once it has been Ready for `minReady`. */
export function availabilityOf(
  summary: CliqueSummary,
  minReady: number,
  now: number,
): Availability {
  const availableAt = (pod: PodView): number => (minReady > 0 ? pod.readySince + minReady : 0);
  const isAvailable = (pod: PodView): boolean => isServing(pod) && availableAt(pod) <= now;
  const { serving, lastReadyAt } = summary.count;
  const current = serving - summary.outdated.serving;
  if (minReady === 0 || lastReadyAt + minReady <= now) {
    return { isAvailable, available: serving, updated: current, wakeAt: Infinity };
  }
  const young = [
    ...podsWhere(summary, (it) => it.serving > 0 && now < it.lastReadyAt + minReady),
  ].filter((it) => !isCondemned(summary, it));
  const wakeAt = young.reduce((soonest, pod) => Math.min(soonest, availableAt(pod)), Infinity);
  const updated =
    current - young.filter((it) => it.hash === summary.context.role.latest.hash).length;
  return { isAvailable, available: serving - young.length, updated, wakeAt };
}

/** How long a scheduler, or a gang's gate, may take before pods count as having no room. */
export const schedulingTime = 5000;

/** Its pods that have no room: on the nodes, for their gang, or in a quota that refuses them. */
export function unschedulableIn(
  summary: CliqueSummary,
  target: number,
  now: number,
): { readonly pods: number; readonly wakeAt: number } {
  const { context, count } = summary;
  const refused = isRefused(summary) ? Math.max(0, target - count.pods) : 0;
  const gated = isScaled(context) && !context.replica.baseScheduled ? 0 : count.gated;
  const gatedFrom = gated > 0 ? count.lastArrivedAt + schedulingTime : 0;
  return now < gatedFrom
    ? { pods: count.unschedulable + refused, wakeAt: gatedFrom }
    : { pods: count.unschedulable + refused + gated, wakeAt: Infinity };
}

/** Whether it has its minimum scheduled, or had until it lost pods that are still known of. */
export function hasHadItsPlace(summary: CliqueSummary): boolean {
  const { node, view, count, minimum } = summary;
  if (count.scheduled >= minimum) return true;
  const wasPlaced = (pod: PodView): boolean =>
    pod.scheduled && isOwnedBy(pod, view) && !isCondemned(summary, pod);
  const lost = [node.gone, node.stopped, node.terminating]
    .flatMap((bin) => bin.values().flat())
    .filter((pod) => wasPlaced(pod) && !node.live.get(pod.index)?.some(wasPlaced));
  return count.scheduled + new Set(lost.map((pod) => pod.index)).size >= minimum;
}

/** What the first pod of the latest template that is not Ready waits for. */
export function describeUpdateWait({ context, buckets }: CliqueSummary): string | undefined {
  const pod = sumCounts(
    buckets.filter(({ hash }) => hash === context.role.latest.hash),
  ).firstUnready;
  return pod && `pod ${pod.name} ${describeWait(pod)}`;
}

/** What it is waiting for, in plain words. */
export function waitingForOf({ context, view, count, desired }: CliqueSummary): string | undefined {
  if (!view) return `PodClique ${context.name} does not exist yet`;
  const pod = count.firstUnready;
  if (!pod?.problem && count.pods < desired) {
    return `PodClique ${context.name} has ${count.pods} of ${desired} pods`;
  }
  return pod && `pod ${pod.name} ${describeWait(pod)}`;
}

function describeWait(pod: PodView): string {
  if (pod.gated) return `waits for its PodGang ${pod.gang}`;
  if (pod.problem) return `is not Ready: ${pod.problem}`;
  if (pod.gates.length > 0) return `waits at the scheduling gate ${pod.gates[0]}`;
  if (!pod.scheduled) return "is not scheduled yet";
  return pod.unhealthy ? "is not Ready" : "is still starting";
}
