import { conditionOf } from "../../plan/data/conditions.ts";
import { undoneIn } from "../../views/status/outstanding.ts";
import { reportOn, type SetReport } from "../../views/status/report.ts";
import type { LoadedSet } from "../cluster/load.ts";

export interface StatusReport extends SetReport {
  /** What was not done, which the phase alone would hide. */
  readonly undone: readonly string[];
  /** What the cluster's administrator should change. */
  readonly warnings: readonly string[];
}

export function statusReportOn(loaded: LoadedSet): StatusReport {
  const report = reportOn(loaded);
  const { status } = loaded.snapshot.set;
  const { refused, missing, heldBack } = undoneIn(loaded, report);
  const stalled = conditionOf(status, "Stalled")?.message;
  // In any other phase the state already says that pods are to come.
  const lacking = report.phase === "Ready" || report.phase === "Paused" ? missing : undefined;
  return {
    ...report,
    undone: [stalled, lacking, refused, heldBack].flatMap((it) => it || []),
    warnings: [conditionOf(status, "StaleGangEviction")?.message].flatMap((it) => it || []),
  };
}
