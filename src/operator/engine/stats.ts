import { conditionOf } from "../../plan/data/conditions.ts";
import type { View } from "../../plan/snapshot/views.ts";

export interface EngineStats extends WorkloadStats {
  readonly queueDepth: number;
  readonly writesInFlight: number;
}

interface WorkloadStats {
  readonly sets: number;
  readonly rolloutsInProgress: number;
  readonly rolloutsStalled: number;
  /** By the reason of their `Scheduled` condition. */
  readonly gangsWaiting: Readonly<Record<string, number>>;
}

/** Read from stored statuses, so that the metrics agree with `kubectl get`. */
export function workloadStats(sets: Iterable<View>, gangs: Iterable<View>): WorkloadStats {
  const updates = [...sets].map(
    (it) => it.type === "set" && conditionOf(it.status, "UpdateInProgress")?.status,
  );
  const rolloutsStalled = updates.filter((status) => status === "Unknown").length;
  const gangsWaiting: Record<string, number> = {};
  for (const gang of gangs) {
    const scheduled = gang.type === "gang" ? conditionOf(gang.status, "Scheduled") : undefined;
    if (scheduled?.status === "False")
      gangsWaiting[scheduled.reason] = (gangsWaiting[scheduled.reason] ?? 0) + 1;
  }
  return {
    sets: updates.length,
    rolloutsInProgress: updates.filter((status) => status === "True").length + rolloutsStalled,
    rolloutsStalled,
    gangsWaiting,
  };
}

/** The seconds that a gang took to be scheduled, if this change is the first to show that it was. */
export function timeToSchedule(
  before: View | undefined,
  after: View | undefined,
): number | undefined {
  if (before?.type !== "gang" || after?.type !== "gang" || before.status?.lastScheduled)
    return undefined;
  // A gang taken over was scheduled long before its status came to say so.
  if (before.status && !conditionOf(before.status, "Scheduled")) return undefined;
  const scheduledAt = after.status?.lastScheduled;
  return scheduledAt ? Math.max(0, Date.parse(scheduledAt) - after.createdAt) / 1000 : undefined;
}
