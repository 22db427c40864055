import type { LoadedSet } from "../../cli/cluster/load.ts";
import type { SetReport } from "../status/report.ts";

/** Every cause, deepest first. The names are stable, for scripts. */
export const causeCodes = [
  "Deleting",
  "NoOperator",
  "PlanFailed",
  "Invalid",
  "PastLimit",
  "Blocked",
  "Quota",
  "WriteRefused",
  "WriteAltered",
  "TopologyLevelUnavailable",
  "NoRoom",
  "PlacementRefused",
  "NodeLost",
  "ImagePull",
  "CannotStart",
  "CrashLoop",
  "PodStopped",
  "SchedulingGate",
  "NotReady",
  "StuckTerminating",
  "Paused",
  "Partitioned",
  "OnDelete",
  "Starting",
  "WaitingForScheduler",
  "Creating",
  "WaitingForBaseGang",
  "StartupDependency",
  "DeadlineExceeded",
  "BudgetSpent",
  "Updating",
  "TerminationCountdown",
] as const;

export type CauseCode = (typeof causeCodes)[number];

export interface Cause {
  readonly code: CauseCode;
  /** One sentence, without its full stop. */
  readonly summary: string;
  /** What the cluster says. */
  readonly evidence?: string;
  readonly advice: string;
  readonly command?: string;
}

/** What each kind of check is given. */
export interface Inquiry {
  readonly loaded: LoadedSet;
  readonly report: SetReport;
  readonly now: number;
  /** Ends a suggested command, so that it reaches the same cluster and namespace. */
  readonly flags: string;
}

export function deepestFirst(causes: readonly Cause[]): Cause[] {
  return causes.toSorted((a, b) => causeCodes.indexOf(a.code) - causeCodes.indexOf(b.code));
}
