import type { ClusterTopologyBinding, ClusterTopologyBindingStatus } from "../../api/index.ts";

export type BackendStatus = NonNullable<
  ClusterTopologyBindingStatus["schedulerTopologyStatuses"]
>[number];
type Condition = NonNullable<ClusterTopologyBindingStatus["conditions"]>[number];

/** How one scheduler's topology object compares with a binding. */
export interface Finding {
  readonly status: BackendStatus;
  /** The scheduler is not enabled. */
  readonly unavailable?: boolean;
  /** We should have brought the object in line, and could not. */
  readonly failed?: boolean;
}

const driftType = "SchedulerTopologyDrift";

export function driftOf(status: ClusterTopologyBindingStatus | undefined): Condition | undefined {
  return status?.conditions?.find((condition) => condition.type === driftType);
}

export function bindingStatus(
  binding: ClusterTopologyBinding,
  findings: readonly Finding[],
  now: number,
): ClusterTopologyBindingStatus {
  const { generation } = binding.metadata;
  const conditions = (binding.status?.conditions ?? []).filter(({ type }) => type !== driftType);
  if (findings.length > 0) {
    const drift = judge(findings);
    const before = driftOf(binding.status);
    const lastTransitionTime =
      before?.status === drift.status
        ? before.lastTransitionTime
        : new Date(now).toISOString().replace(/\.\d+Z$/, "Z");
    conditions.push({
      type: driftType,
      ...drift,
      observedGeneration: generation,
      lastTransitionTime,
    });
  }
  const failed = findings.some((finding) => finding.failed);
  return {
    observedGeneration: failed ? binding.status?.observedGeneration : generation,
    conditions: conditions.length > 0 ? conditions : undefined,
    schedulerTopologyStatuses:
      findings.length > 0 ? findings.map(({ status }) => status) : undefined,
  };
}

function judge(findings: readonly Finding[]): Pick<Condition, "status" | "reason" | "message"> {
  const message = findings.flatMap(({ status }) => status.message ?? []).join("; ");
  if (findings.some((finding) => finding.unavailable)) {
    return { status: "Unknown", reason: "TopologyNotFound", message };
  }
  if (findings.some(({ status }) => !status.inSync)) {
    return { status: "True", reason: "Drift", message };
  }
  return {
    status: "False",
    reason: "InSync",
    message: "Every scheduler's topology has these levels",
  };
}
