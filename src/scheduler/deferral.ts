/**
 * kube-scheduler counts both a victim and the pod that is nominated in its place. It would refuse a pod
 * that is on its way to free room on that node, and might preempt for it. So that pod goes first.
 */
import { type Cache, isReservation, type Occupant, occupantsOf } from "./cache.ts";
import type { Gang } from "./gang.ts";
import type { Outcome } from "./outcome.ts";
import { isRefused } from "./pod-info.ts";
import type { Queue } from "./queue.ts";
import type { Reservation } from "./reservations.ts";
import { sameSlot } from "./scope.ts";
import { timing } from "./timing.ts";

function isOnItsWay(it: Occupant): boolean {
  return isReservation(it) ? it.purpose === "Release" : !it.node && !isRefused(it);
}

/** Whether a pod is about to be bound to this node. */
export function awaitsBinding(node: string | undefined, { cluster }: Cache): boolean {
  return occupantsOf(cluster.host(node ?? "")).some(isOnItsWay);
}

/** The nodes that have both a running victim in its way and a pod that is about to be bound. */
export function awaitedNodes(outcome: Outcome, cache: Cache): Set<string | undefined> {
  const inTheWay = outcome.type === "Waits" ? [...outcome.victims, ...outcome.leaving] : [];
  const nodes = new Set(inTheWay.filter((pod) => pod.live).map((pod) => pod.node));
  return new Set([...nodes].filter((node) => awaitsBinding(node, cache)));
}

/** Until when its nominations to those nodes are put off. A pod that is never bound must not stop it. */
export function deferralOf(gang: Gang, cache: Cache, now: number): number | undefined {
  const defers = gang.outcomes.some((outcome) => awaitedNodes(outcome, cache).size > 0);
  return defers ? (gang.defersUntil ?? now + timing.binding) : undefined;
}

export function isDeferring(gang: Gang | undefined, now: number): boolean {
  return now < (gang?.defersUntil ?? 0);
}

/** The reservations that let these go first, and of which kube-scheduler knows nothing yet. */
export function deferringTo(
  own: readonly Reservation[],
  { cluster, nominations }: Cache,
  queue: Queue,
  now: number,
): Reservation[] {
  if (own.some(({ purpose }) => purpose !== "Release")) return [];
  return [...new Set(own.map(({ node }) => node))].flatMap((node) =>
    occupantsOf(cluster.host(node))
      .filter(isReservation)
      .filter((it) => it.purpose === "Wait" && isDeferring(queue.get(it.gang), now))
      .filter((it) => ![...nominations.get(node)].some((pod) => sameSlot(it, pod.slot))),
  );
}
