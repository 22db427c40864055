/** Which gangs are worth a look, and when. */

import { type Cache, expectedGoneBy, isLeaving, isReservation, occupantsOf } from "./cache.ts";
import type { Context } from "./decide.ts";
import { deferralOf, isDeferring } from "./deferral.ts";
import { preemptsFrom } from "./failed-placement.ts";
import { type Gang, isDown, mayMove, unboundPods } from "./gang.ts";
import type { Outcome } from "./outcome.ts";
import { isRefused, type PodInfo } from "./pod-info.ts";
import type { Queue } from "./queue.ts";
import { Tier } from "./reservations.ts";
import { nextClaimAt } from "./starvation.ts";
import { doubled, retryBackoff, timing } from "./timing.ts";

export function activate(
  cache: Cache,
  queue: Queue,
  withdrawn: readonly Gang[],
  now: number,
): void {
  const nodes = cache.takeChangedNodes();
  for (const node of nodes) {
    for (const it of cache.cluster.host(node)
      ? occupantsOf(cache.cluster.host(node))
      : cache.reservations.all()) {
      if (isReservation(it) && it.node === node) queue.activate(queue.index.in(it.scope.clique));
    }
  }
  for (const gang of withdrawn) queue.activate(queue.basesOf(gang));
  for (const set of new Set(withdrawn.map((gang) => gang.set))) {
    queue.activate(queue.heldIn(set, "BehindMinimum"));
  }
  queue.activate(queue.alarms.takeDue(now));
  for (const gang of nodes.size > 0 ? queue.watching : []) {
    if (queue.classes.lineOf(gang) > 0) queue.watching.delete(gang);
    else for (const node of nodes) queue.hopeful.add(gang, node);
  }
}

/** When the next cycle is due. After any change, each waiting gang is given a time to try again. */
export function nextLook(cache: Cache, queue: Queue, now: number): number {
  for (const gang of queue.tried) {
    if (gang.triedVersion === cache.version) break;
    queue.tried.delete(gang);
    const backoff = doubled(retryBackoff, gang.attempts - 1);
    const patience = queue.classes.lineOf(gang) * timing.perWaitingGang;
    // Gangs that are tried in one cycle share their failures.
    const at = Math.ceil((now + 1) / backoff) * backoff;
    gang.wakeAt = Math.min(gang.wakeAt, at + Math.floor(patience / backoff) * backoff);
    queue.alarms.set(gang, gang.wakeAt);
  }
  return queue.isBusy || cache.hasChangedNodes ? now : queue.alarms.next;
}

/** Asked when its turn has come, since a gang ahead of it may have taken the room that came free. */
export function worthATurn(gang: Gang, { cache, queue, now }: Context): boolean {
  const nodes = queue.hopeful.get(gang);
  queue.hopeful.clear(gang);
  if (queue.active.delete(gang)) return true;
  const samples = gang.outcomes.filter(isWaiting).flatMap(scarcest);
  return [...nodes].some((node) => {
    const host = cache.cluster.host(node);
    const leaving = occupantsOf(host).filter((it) => isLeaving(it, now));
    return (
      host &&
      cache.without(leaving, () =>
        samples.some((pod) => host.capacity(pod.shape) > 0 && host.slots(pod) > 0),
      )
    );
  });
}

/** CPUs come free all the time, and are of no use to a gang that lacks GPUs. */
function scarcest({ pods }: Outcome): PodInfo[] {
  const kinds = [...new Map(pods.map((pod) => [pod.shape, pod])).values()];
  const withDevices = kinds.filter(({ shape }) => shape.devices > 0);
  return withDevices.length > 0 ? withDevices : kinds;
}

function isWaiting(outcome: Outcome): boolean {
  return outcome.type === "Held" ? outcome.reason === "BehindMinimum" : outcome.type !== "Fits";
}

/** Returns the gang that is now the first of those that were like it, and so is due. */
export function scheduleRetry(gang: Gang, context: Context): Gang | undefined {
  const { cache, queue, now } = context;
  const waits = gang.outcomes.some(isWaiting) || mayMove(gang) || gang.request.survey !== undefined;
  // A volume is quick to look up, and usually about to be bound.
  const awaitsVolume = gang.outcomes.some(
    (it) => it.type === "Unschedulable" && it.shortage.cause === "volume",
  );
  gang.attempts = waits && !awaitsVolume ? gang.attempts + 1 : 1;
  gang.triedVersion = waits ? cache.version : undefined;
  // Its extra pods may still be due for their turn.
  const unfinished = queue.unfinished.has(gang) ? gang.defersUntil : undefined;
  gang.defersUntil = deferralOf(gang, cache, now) ?? unfinished;
  const times = [
    isDeferring(gang, now) ? now + retryBackoff.first : 0,
    ...gang.outcomes.flatMap((outcome) => deadlinesOf(outcome, gang, context)),
    ...unboundPods(gang)
      .filter(isRefused)
      .map((pod) => (pod.unschedulable?.since ?? 0) + timing.refused),
  ];
  gang.wakeAt = times.reduce((next, at) => (at > now ? Math.min(next, at) : next), gang.wakeAt);
  queue.alarms.set(gang, gang.wakeAt);
  for (const gangs of [queue.tried, queue.watching]) {
    gangs.delete(gang);
    if (waits) gangs.add(gang);
  }
  return queue.classes.move({ gang, tier: Tier[gang.request.tier] }, classOf(gang));
}

/** Only for a gang that has nothing but its minimum to wait for, and has reserved no room. */
function classOf(gang: Gang): string | undefined {
  const [first] = gang.outcomes;
  if (first?.type !== "Unschedulable" || first.tier === Tier.extra) return undefined;
  const isPlain = isDown(gang) && !gang.failure && !gang.request.survey && !mayMove(gang);
  const lacksOnlyRoom = first.claimed.size === 0 && first.shortage.cause !== "volume";
  return isPlain && lacksOnlyRoom ? first.shortage.equivalenceClass : undefined;
}

function deadlinesOf(outcome: Outcome, gang: Gang, { queue, now }: Context): number[] {
  switch (outcome.type) {
    case "Fits":
    case "Moves":
      return [];
    case "Waits":
      // With no pod in its way, it waits to learn whether a lost pod's room is still wanted.
      return outcome.leaving.length + outcome.victims.length === 0
        ? [now + timing.unclaimed]
        : outcome.leaving.map(expectedGoneBy);
    case "Unschedulable":
      return [preemptsFrom(gang), outcome.tier === Tier.extra ? 0 : nextClaimAt(outcome, now)];
    case "Held":
      return [
        gang.failure?.restUntil ?? 0,
        outcome.reason === "SetIsGrowing" ? queue.growingUntil(gang.set) : 0,
      ];
  }
}
