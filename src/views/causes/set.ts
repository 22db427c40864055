import { alteredSuffix, planErrorCode } from "../../api/error-codes.ts";
import { describeFaults } from "../../api/findings.ts";
import type { LastError } from "../../api/index.ts";
import { conditionOf } from "../../plan/data/conditions.ts";
import type { Refusal } from "../../plan/snapshot/scale-limits.ts";
import { describeRefusals, tooManyReplicas } from "../../plan/status/refused-scale.ts";
import { missingIn } from "../status/outstanding.ts";
import type { Cause, Inquiry } from "./cause.ts";
import { startupMemoryCause } from "./refusal.ts";

/** What keeps the operator from making the set's objects. */
export function setCauses({ loaded, report, flags }: Inquiry): Cause[] {
  const { set, review, refusedScales } = loaded.snapshot;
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
  const overscaled = scaleCauses(refusedScales, flags);
  // A set that is itself scaled past a limit calls that Invalid too.
  const onlyScaled = review.faults.length === 0 && refusedScales.some(({ view }) => view === set);
  if (report.phase === "Invalid" && !onlyScaled) {
    return [
      ...overscaled,
      {
        code: "Invalid",
        summary: "The set is invalid, so the operator only keeps what already runs",
        evidence: ready?.message ?? describeFaults(review.faults),
        advice: "Correct those fields, and apply it again.",
        command: `kubectl edit pcs ${set.name}${flags}`,
      },
    ];
  }

  return [...overscaled, ...creationCauses({ loaded, report, flags })];
}

function scaleCauses(refusals: readonly Refusal[], flags: string): Cause[] {
  const largest = refusals.at(-1);
  if (!largest) return [];
  const { view, kept, limit } = largest;
  return [
    {
      code: "PastLimit",
      summary: `${view.name} is scaled past the set's limit of ${limit}`,
      evidence: describeRefusals(refusals),
      advice: "Scale it back, or lower its autoscaler's maxReplicas. What it has keeps running.",
      command: `kubectl scale ${view.resource.plural} ${view.name} --replicas=${kept}${flags}`,
    },
  ];
}

function creationCauses({ loaded, report, flags }: Omit<Inquiry, "now">): Cause[] {
  const { status } = loaded.snapshot.set;
  const ready = conditionOf(status, "Ready");
  const failures = (status?.lastErrors ?? []).filter((it) => it.code !== tooManyReplicas);
  if (failures.length > 0) {
    return failures.map(
      (it) => startupMemoryCause(it.description, loaded, flags) ?? failureCause(it, flags),
    );
  }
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
      command: `kubectl describe pcs ${report.name}${flags}`,
    },
  ];
}

function failureCause({ code, description: evidence }: LastError, flags: string): Cause {
  if (code === planErrorCode) {
    return {
      code: "PlanFailed",
      summary: "The operator cannot plan the set, and leaves its pods as they are",
      evidence,
      advice:
        "This is a fault of Coppice's. Report it with the operator's log, and undo the last edit.",
    };
  }
  if (code.endsWith(alteredSuffix)) {
    return {
      code: "WriteAltered",
      summary: "Something changes a field that the operator depends on",
      evidence,
      advice:
        "Exempt the set's objects from the policy that changes it. The operator keeps trying.",
      command: `kubectl get mutatingwebhookconfigurations${flags}`,
    };
  }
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
