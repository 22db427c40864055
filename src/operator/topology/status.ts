import type { ClusterTopologyBinding, ClusterTopologyBindingStatus } from "../../api/index.ts";
import { timestamp } from "../../plan/data/text.ts";

export type BackendStatus = NonNullable<
  ClusterTopologyBindingStatus["schedulerTopologyStatuses"]
>[number];
type Condition = NonNullable<ClusterTopologyBindingStatus["conditions"]>[number];

/** How one scheduler's topology object compares with a binding. */
export interface SyncResult {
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
  results: readonly SyncResult[],
  now: number,
): ClusterTopologyBindingStatus {
  const { generation } = binding.metadata;
  const conditions = (binding.status?.conditions ?? []).filter(({ type }) => type !== driftType);
  if (results.length > 0) {
    const drift = driftCondition(results);
    const before = driftOf(binding.status);
    const lastTransitionTime =
      before?.status === drift.status ? before.lastTransitionTime : timestamp(now);
    conditions.push({
      type: driftType,
      ...drift,
      observedGeneration: generation,
      lastTransitionTime,
    });
  }
  const failed = results.some((result) => result.failed);
  return {
    observedGeneration: failed ? binding.status?.observedGeneration : generation,
    conditions: conditions.length > 0 ? conditions : undefined,
    schedulerTopologyStatuses: results.length > 0 ? results.map(({ status }) => status) : undefined,
  };
}

function driftCondition(
  results: readonly SyncResult[],
): Pick<Condition, "status" | "reason" | "message"> {
  const message = results.flatMap(({ status }) => status.message ?? []).join("; ");
  if (results.some((result) => result.unavailable)) {
    return { status: "Unknown", reason: "TopologyNotFound", message };
  }
  if (results.some(({ status }) => !status.inSync)) {
    return { status: "True", reason: "Drift", message };
  }
  return {
    status: "False",
    reason: "InSync",
    message: "Every scheduler's topology has these levels",
  };
}
