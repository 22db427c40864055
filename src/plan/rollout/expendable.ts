/** When an outdated unit has nothing to lose, so that an update may replace it outside its limit. */
import type { PodHealth } from "../snapshot/pod-health.ts";

const minute = 60_000;

/** Times are cut to the second, so one more is needed to be sure. */
const [longDowntime, shortDowntime] = [10 * minute + 1000, minute + 1000];

export type Downtime = Pick<PodHealth, "wasReady" | "downSince" | "failingSince">;

/**
 * The time from which that holds for something that is not Ready. `brokenAt` is when the update
 * began, if it has taken the pod's clique below its minimum: the pods of a multi-node engine can't
 * come back without each other.
 */
export function expendableFrom(it: Downtime, editedAt: number, brokenAt = Infinity): number {
  if ((it.wasReady ? it.failingSince : it.downSince) <= editedAt) return 0;
  // One that is still starting has lost nothing yet.
  const lostAt = it.wasReady ? it.downSince : it.failingSince;
  return Math.min(
    it.downSince + longDowntime,
    lostAt >= brokenAt ? lostAt + shortDowntime : Infinity,
  );
}

/** The downtime of a unit that has no pod. */
export function downSince(since: number, wasReady: boolean): Downtime {
  return { wasReady, downSince: since, failingSince: Infinity };
}
