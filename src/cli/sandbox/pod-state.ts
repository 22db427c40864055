import type { Pod } from "../../api/kubernetes/index.ts";
import { gangGate } from "../../api/labels.ts";

/** In the words that are shown. */
export type Standing =
  | "gated"
  | "pending"
  | "unschedulable"
  | "waiting its turn"
  | "starting"
  | "ready"
  | "not ready"
  | "failing"
  | "leaving";

export interface PodState {
  readonly standing: Standing;
  /** Why it will not turn Ready by itself. */
  readonly obstacle?: string;
}

export function podState({ metadata, spec, status }: Pod): PodState {
  const blocked = (standing: Standing, why: string): PodState => ({
    standing,
    obstacle: `pod ${metadata.name} ${why}`,
  });
  const condition = (type: string) => status?.conditions?.find((found) => found.type === type);
  if (metadata.deletionTimestamp) return { standing: "leaving" };
  if (condition("Ready")?.status === "True") return { standing: "ready" };
  if (status?.phase === "Failed") return blocked("failing", "has failed");

  const gates = spec?.schedulingGates?.map(({ name }) => name) ?? [];
  const foreignGate = gates.find((name) => name !== gangGate);
  if (foreignGate) return blocked("gated", `waits at the scheduling gate ${foreignGate}`);
  if (gates.length > 0) return { standing: "gated" };
  if (!spec?.nodeName) {
    const { reason, message } = condition("PodScheduled") ?? {};
    if (reason === "Unschedulable") return blocked("unschedulable", `is unschedulable: ${message}`);
    if (spec?.schedulerName === "default-scheduler") return { standing: "pending" };
    return blocked("pending", `needs ${spec?.schedulerName}, which the sandbox does not run`);
  }

  const containers = status?.containerStatuses ?? [];
  const waiting = containers.map(({ state }) => state?.waiting).find(Boolean);
  if (waiting?.reason === "PodInitializing") return { standing: "waiting its turn" };
  if (waiting) return blocked("failing", `is in ${waiting.reason}: ${waiting.message}`);
  if (containers.length === 0) return { standing: "pending" };
  if (containers.some(({ started }) => !started)) return { standing: "starting" };
  return blocked("not ready", `is running but not ready (${condition("Ready")?.reason})`);
}
