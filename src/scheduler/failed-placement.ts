/** Notices when kube-scheduler will not finish what was released, so that the gang can start over. */
import { Annotation } from "../api/labels.ts";
import { decodeRecord, digestOf } from "../plan/gang/placement-record.ts";
import { type Cache, isStranded } from "./cache.ts";
import {
  type Failure,
  type Gang,
  isBound,
  isDown,
  isShort,
  releasedPods,
  unboundPods,
} from "./gang.ts";
import { isRefused, type PodInfo } from "./pod-info.ts";
import { doubled, preemptionBackoff, restBackoff, timing } from "./timing.ts";
import { hostsIn, requirementOf } from "./units.ts";

type Review = Pick<Gang, "placement" | "failure" | "wakeAt">;

export function reviewPlacement(gang: Gang, cache: Cache, now: number): Review {
  const { failure } = gang;
  if (failure && releasedPods(gang).some(({ uid }) => failure.pods.has(uid))) {
    return { placement: undefined, failure, wakeAt: Infinity };
  }
  const placement = firstPlacement(gang, cache, now);
  const partlyBound = placement && gang.groups.some(({ request }) => request.bound > 0);
  const givesBackAt = partlyBound
    ? Math.min(
        (placement.troubledAt ?? Infinity) + timing.grace,
        placement.startedAt + timing.silence,
      )
    : Infinity;
  const stuck = confinedPods(gang, cache);
  const stuckAt = stuck.reduce(
    (at, pod) => Math.min(at, (pod.unschedulable?.since ?? now) + timing.grace),
    Infinity,
  );
  if (now < Math.min(givesBackAt, stuckAt)) {
    return { placement, failure, wakeAt: Math.min(givesBackAt, stuckAt) };
  }
  const doomed = placement ? releasedPods(gang) : stuck;
  return {
    placement: undefined,
    failure: failureOf(doomed, failure, cache, now),
    wakeAt: Infinity,
  };
}

/** It lasts from the release of a whole minimum until that is bound. A repair is none. */
function firstPlacement(gang: Gang, cache: Cache, now: number): Gang["placement"] {
  if (isDown(gang) || isBound(gang) || (!gang.placement && !hasUnboundFirstPod(gang)))
    return undefined;
  const isReleasing = gang.request.releasable && gang.outcomes[0]?.type === "Fits";
  const troubled =
    unboundPods(gang).some((pod) => isStranded(pod, cache, now)) || (isShort(gang) && !isReleasing);
  const { startedAt = now, troubledAt = now } = gang.placement ?? {};
  return { startedAt, troubledAt: troubled ? troubledAt : undefined };
}

function hasUnboundFirstPod({ request: { gang }, groups }: Gang): boolean {
  const listed = decodeRecord(gang.annotations[Annotation.placement]);
  // Extra pods may have completed the minimum in its stead, and a mistake here would delete serving pods.
  const lastScheduled = Date.parse(gang.status?.lastScheduled ?? "") || -Infinity;
  const isAwaited = (pod: PodInfo): boolean =>
    !pod.node && pod.createdAt > lastScheduled && listed.has(digestOf(pod.uid));
  return groups.some(({ unbound, gated }) => unbound.some(isAwaited) || gated.some(isAwaited));
}

/** Refused pods that only our choice keeps where they are: no bound pod ties them to it. */
function confinedPods({ request, groups }: Gang, cache: Cache): PodInfo[] {
  return groups.flatMap((group) => {
    const refused = group.unbound.filter(isRefused);
    const scope = refused.length > 0 ? requirementOf(request, group)?.scope : undefined;
    const isFree = scope !== undefined && ![...cache.released.in(scope)].some((pod) => pod.node);
    return refused.filter((pod) => pod.pinned || (pod.domain && isFree));
  });
}

function failureOf(
  doomed: readonly PodInfo[],
  last: Failure | undefined,
  cache: Cache,
  now: number,
): Failure {
  const refused = doomed.filter(isRefused);
  const domains = new Map(refused.map(({ domain }) => [JSON.stringify(domain), domain]));
  const tried = [...domains.values()].flatMap((domain) =>
    domain ? hostsIn(domain, cache.cluster.hosts).map((host) => host.name) : [],
  );
  const count = last?.count ?? 0;
  return {
    pods: new Set(doomed.map((pod) => pod.uid)),
    cause: describeRefusal(refused[0]) ?? "its pods were not all bound in time",
    count: count + 1,
    restUntil: now + doubled(restBackoff, count),
    // Once every domain has been tried, the round begins again.
    avoid: new Set(
      tried.some((node) => last?.avoid.has(node)) ? tried : [...tried, ...(last?.avoid ?? [])],
    ),
  };
}

export function describeRefusal(pod: PodInfo | undefined): string | undefined {
  return pod && `kube-scheduler refused pod ${pod.name}: ${pod.unschedulable?.message}`;
}

export function isResting(gang: Gang, now: number): boolean {
  const { failure } = gang;
  return (
    failure !== undefined &&
    (now < failure.restUntil || releasedPods(gang).some(({ uid }) => failure.pods.has(uid)))
  );
}

/** What kube-scheduler refused once it may refuse again, and each try would cost new victims. */
export function preemptsFrom({ failure }: Gang): number {
  return failure ? failure.restUntil + doubled(preemptionBackoff, failure.count - 1) : 0;
}
