import { type Cause, type CauseInput, causeCodes, type PendingWork } from "./cause.ts";
import { gangCauses } from "./gangs.ts";
import { podCauses } from "./pods.ts";
import { preemptionCauses } from "./preemption.ts";
import { restartCauses } from "./restarts.ts";
import { claimCauses, setCauses } from "./set.ts";
import { terminationCauses } from "./termination.ts";
import { updateCauses } from "./update.ts";
import { volumeCauses } from "./volumes.ts";

/** Of two causes with one code, the earlier check's stays: a gang knows more of room than its pods. */
const checks = [
  claimCauses,
  setCauses,
  gangCauses,
  podCauses,
  volumeCauses,
  preemptionCauses,
  restartCauses,
  updateCauses,
  terminationCauses,
];

/**
 * Everything that is in a set's way, with the root cause first. `ignored` is work that the caller
 * has waited in vain for an operator to do.
 */
export function diagnose(input: CauseInput, ignored?: PendingWork): Cause[] {
  const { set } = input.loaded.snapshot;
  if (set.terminating) return [{ code: "Deleting", finalizers: set.finalizers }];
  const found = checks.flatMap((check) => check(input));
  if (found.length === 0 && input.report.readyPods < input.report.desiredPods) {
    found.push({ code: "WaitingForScheduler" });
  }
  const causes = causeCodes.flatMap((code) => found.find((it) => it.code === code) ?? []);
  if (!ignored) return causes;
  return [
    { code: "NoOperator", pending: ignored },
    ...causes.filter((it) => it.code !== "Creating"),
  ];
}
