import { claimCauses } from "../../cli/why/claims.ts";
import { type Cause, type CauseCode, deepestFirst, type Inquiry } from "./cause.ts";
import { gangCauses } from "./gangs.ts";
import { podCauses } from "./pods.ts";
import { setCauses } from "./set.ts";
import { countdownCauses } from "./termination.ts";
import { updateCauses } from "./update.ts";

/** Everything that is in a set's way, with the root cause first. */
export function diagnose(inquiry: Inquiry): Cause[] {
  const own = setCauses(inquiry);
  if (inquiry.report.phase === "Deleting") return own;
  // A gang's word on its room goes before that of its pods.
  const checks = [gangCauses, podCauses, updateCauses, countdownCauses];
  const byCode = new Map<CauseCode, Cause>();
  for (const cause of [
    ...claimCauses(inquiry),
    ...own,
    ...checks.flatMap((check) => check(inquiry)),
  ]) {
    if (!byCode.has(cause.code)) byCode.set(cause.code, cause);
  }
  if (byCode.size === 0 && inquiry.report.readyPods < inquiry.report.desiredPods) {
    const summary = "Its pods wait for their gang to be released";
    const advice = "That takes a moment. If it lasts, read the gangs' conditions.";
    const command = `kubectl describe podgangs${inquiry.flags}`;
    return [{ code: "WaitingForScheduler", summary, advice, command }];
  }
  return deepestFirst([...byCode.values()]);
}
