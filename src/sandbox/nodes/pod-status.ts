import type { PodCondition, PodStatus } from "../../api/kubernetes/index.ts";
import { initStatuses, mainStatuses, timestamp } from "./container-status.ts";
import { isInInit, type Lifecycle } from "./lifecycle.ts";
import type { PodView } from "./pod-view.ts";

/** What has happened to a pod, as far as its status tells. */
export interface ReportedState {
  readonly lifecycle: Lifecycle;
  /** On a dead node, containers are as last seen and the pod is not Ready. */
  readonly nodeDead: boolean;
}

export interface Assignment {
  readonly hostIP: string | undefined;
  readonly podIP: string;
  readonly admittedAt: number;
}

/**
 * A strategic merge patch from the status last reported to the next. It leaves out the conditions
 * that hold as before, so their transition times stay, as do other controllers' conditions.
 */
export function statusPatch(
  pod: PodView,
  { hostIP, podIP, admittedAt }: Assignment,
  last: ReportedState | undefined,
  next: ReportedState,
  now: number,
): object {
  const before = last ? conditionsOf(last) : [];
  const conditions = conditionsOf(next).flatMap(({ type, status, reason }, index) => {
    const flipped = status !== before[index]?.status;
    if (!flipped && reason === before[index]?.reason) return [];
    const since = !last && status === "False" ? admittedAt : now;
    const time = flipped && { lastTransitionTime: timestamp(since) };
    return [{ type, status, reason: reason ?? (last && null), ...time }];
  });
  const status = {
    phase: phaseOf(next.lifecycle),
    conditions,
    initContainerStatuses: initStatuses(pod, next.lifecycle, admittedAt),
    containerStatuses: mainStatuses(pod, next.lifecycle, now),
    ...(next.lifecycle.stage === "evicted" && eviction),
    ...(!last && { hostIP, podIP, podIPs: [{ ip: podIP }], startTime: timestamp(admittedAt) }),
  };
  return { metadata: { uid: pod.uid }, status };
}

const eviction = { reason: "Evicted", message: "The node was low on resource: memory." };

function phaseOf({ stage, runningSince, lastRun }: Lifecycle): PodStatus["phase"] {
  if (stage === "evicted") return "Failed";
  if (stage === "exited") return lastRun?.exitCode ? "Failed" : "Succeeded";
  if (stage === "stopped") return runningSince === undefined ? "Failed" : "Succeeded";
  return runningSince === undefined ? "Pending" : "Running";
}

function conditionsOf({ lifecycle: { stage }, nodeDead }: ReportedState): PodCondition[] {
  const unless = (type: string, reason: string | false): PodCondition =>
    reason ? { type, status: "False", reason } : { type, status: "True" };
  const containersUnready = stage !== "ready" && stage !== "gated" && "ContainersNotReady";
  const gated = stage === "gated" && "ReadinessGatesNotReady";
  const ready = unless("Ready", containersUnready || gated);
  return [
    unless("PodScheduled", false),
    unless("PodReadyToStartContainers", false),
    unless("Initialized", isInInit(stage) && "ContainersNotInitialized"),
    unless("ContainersReady", containersUnready),
    // The node controller changes the status, and gives no reason.
    nodeDead ? { ...ready, status: "False" } : ready,
  ];
}
