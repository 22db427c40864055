import { describeFaults } from "../../api/findings.ts";
import { conditionOf } from "../../plan/status/conditions.ts";
import { missingIn } from "../report/undone.ts";
import type { Cause, Inquiry } from "./cause.ts";

/** What keeps the operator from making the set's objects. */
export function setCauses({ loaded, report, flags }: Inquiry): Cause[] {
  const { set, review } = loaded.snapshot;
  const ready = conditionOf(set.status, "Ready");
  if (set.terminating) {
    return [
      {
        code: "Deleting",
        summary: "The set is being deleted",
        evidence: `It waits for these finalizers: ${set.finalizers.join(", ") || "none"}`,
        advice: "It goes once its pods have stopped and each finalizer's owner has let go.",
      },
    ];
  }
  if (report.phase === "Invalid") {
    return [
      {
        code: "Invalid",
        summary: "The set is invalid, so the operator only keeps what already runs",
        evidence: ready?.message ?? describeFaults(review.faults),
        advice: "Correct those fields, and apply it again.",
        command: `kubectl edit pcs ${set.name}${flags}`,
      },
    ];
  }

  const failures = (set.status?.lastErrors ?? []).map((it) => refusal(it.description, flags));
  if (failures.length > 0) return failures;
  if (ready?.reason === "Blocked") {
    return [
      {
        code: "Blocked",
        summary: "The cluster lacks something that the set needs",
        evidence: ready.message,
        advice: "Provide it. The set then goes on by itself.",
      },
    ];
  }
  const summary = missingIn(report);
  if (!summary) return [];
  return [
    {
      code: "Creating",
      summary,
      evidence: ready?.status === "False" ? ready.message : undefined,
      advice: "The operator is creating them. If this lasts, read the set's events.",
      command: `kubectl describe pcs ${set.name}${flags}`,
    },
  ];
}

function refusal(evidence: string, flags: string): Cause {
  if (/(exceeded|failed) quota/.test(evidence)) {
    return {
      code: "Quota",
      summary: "A ResourceQuota refuses the set's next object",
      evidence,
      advice: "Raise the quota, or ask for less. The operator keeps trying.",
      command: `kubectl describe resourcequota${flags}`,
    };
  }
  return {
    code: "WriteRefused",
    summary: "The API server refuses a write that the set needs",
    evidence,
    advice: "Correct the template, or the policy that refuses it. The operator keeps trying.",
  };
}
