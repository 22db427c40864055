/** Keeps kube-scheduler's view of our nominations true. */
import type { Action } from "../plan/actions/actions.ts";
import { MultiMap } from "../plan/data/multimap.ts";
import type { Cache } from "./cache.ts";
import { isStale, withdraw } from "./placeholders.ts";
import type { PodInfo } from "./pod-info.ts";
import { nominate } from "./pod-writes.ts";

/** In milliseconds: while other pods wait for room, while none does, and the least for each nomination. */
const touchInterval = { contested: 3_000, quiet: 60_000, each: 50 };

/**
 * By set, the placeholders that have done their job, and the nominations to write again: a kube-scheduler
 * that has restarted learns a gated pod's nomination only when the pod changes.
 */
export function nominationsToTend(cache: Cache, now: number): MultiMap<string, PodInfo> {
  const due = new MultiMap<string, PodInfo>();
  const nominated = [...cache.nominations.values()];
  const isContested = nominated.length > 0 && [...cache.unschedulable].some((pod) => !pod.gated);
  const interval = Math.max(
    touchInterval[isContested ? "contested" : "quiet"],
    touchInterval.each * nominated.length,
  );
  for (const pod of [...nominated, ...cache.placeholders.values()]) {
    const set = (pod.slot ?? pod.placeholderFor)?.scope.set;
    // A starving gang may wait for hours, and loses only some of its lead.
    const starves = cache.reservations.of(pod.slot)?.purpose === "Starvation";
    const isOld =
      pod.nominated && now >= pod.touchedAt + Math.max(interval, starves ? touchInterval.quiet : 0);
    if (set && (isOld || (pod.placeholderFor && isStale(pod, cache, now)))) due.add(set, pod);
  }
  return due;
}

/** Leaves out those that have changed, or are needed again, since they were found due. */
export function* tend(pods: Iterable<PodInfo>, cache: Cache, now: number): Generator<Action> {
  for (const pod of pods) {
    if (cache.pod(pod.uid) !== pod) continue;
    const isFresh = now < pod.touchedAt + touchInterval.contested;
    if (isStale(pod, cache, now)) yield withdraw(pod, now);
    else if (pod.nominated && !isFresh) yield nominate(pod, pod.nominated, now);
  }
}
