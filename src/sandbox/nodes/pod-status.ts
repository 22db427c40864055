import type {
  ContainerState,
  ContainerStatus,
  PodCondition,
  PodStatus,
} from "../../api/kubernetes/index.ts";
import { startupNames } from "../../api/names.ts";
import { isRunning, type Life } from "./life.ts";
import type { ContainerView, PodView } from "./pod-view.ts";

/** What has happened to a pod, as far as its status tells. */
export interface Report {
  readonly life: Life;
  /** On a dead node, containers are as last seen and the pod is not Ready. */
  readonly nodeDead: boolean;
}

export interface Placement {
  readonly hostIP: string | undefined;
  readonly podIP: string;
  readonly admittedAt: number;
}

const timestamp = (milliseconds: number): string => new Date(milliseconds).toISOString();

/**
 * A strategic merge patch from the status last reported to the next. It leaves out the conditions
 * that hold as before, so their transition times stay, as do other controllers' conditions.
 */
export function statusPatch(
  pod: PodView,
  { hostIP, podIP, admittedAt }: Placement,
  last: Report | undefined,
  next: Report,
  now: number,
): object {
  const before = last ? conditionsOf(last) : [];
  const conditions = conditionsOf(next).flatMap(({ type, status, reason }, index) => {
    const flipped = status !== before[index]?.status;
    if (!flipped && reason === before[index]?.reason) return [];
    const time = flipped && { lastTransitionTime: timestamp(now) };
    return [{ type, status, reason: reason ?? (last && null), ...time }];
  });
  const status = {
    phase: phaseOf(next.life),
    conditions,
    initContainerStatuses: initStatuses(pod, next.life, admittedAt),
    containerStatuses: pod.containers.map((container) =>
      containerStatus(container, next.life, now),
    ),
    ...(!last && { hostIP, podIP, podIPs: [{ ip: podIP }], startTime: timestamp(admittedAt) }),
  };
  return { metadata: { uid: pod.uid }, status };
}

function phaseOf({ stage, runningSince }: Life): PodStatus["phase"] {
  if (stage === "failed") return "Failed";
  if (stage === "stopped") return runningSince === undefined ? "Failed" : "Succeeded";
  return runningSince === undefined ? "Pending" : "Running";
}

function conditionsOf({ life: { stage }, nodeDead }: Report): PodCondition[] {
  const unless = (type: string, reason: string | false): PodCondition =>
    reason ? { type, status: "False", reason } : { type, status: "True" };
  const containersUnready = stage !== "ready" && stage !== "gated" && "ContainersNotReady";
  const gated = stage === "gated" && "ReadinessGatesNotReady";
  return [
    unless("PodScheduled", false),
    unless("PodReadyToStartContainers", false),
    unless("Initialized", stage === "waiting" && "ContainersNotInitialized"),
    unless("ContainersReady", containersUnready),
    unless("Ready", nodeDead ? "NodeNotReady" : containersUnready || gated),
  ];
}

/** Init containers succeed at once, except `grove-initc`, which holds up those after it. */
function initStatuses(pod: PodView, life: Life, admittedAt: number): ContainerStatus[] {
  const startedAt = timestamp(admittedAt);
  const over = life.stage === "failed" || life.stage === "stopped";
  const blocker =
    life.stage === "waiting"
      ? pod.initContainers.findIndex(({ name }) => name === startupNames.container)
      : pod.initContainers.length;
  return pod.initContainers.map(({ name, image, sidecar }, index) => {
    const running = index === blocker || (index < blocker && sidecar && !over);
    let state = exit(0, admittedAt, admittedAt);
    if (running) state = { running: { startedAt } };
    if (index > blocker) state = { waiting: { reason: "PodInitializing" } };
    const ready = index < blocker;
    return { name, image, imageID: "", restartCount: 0, started: running, ready, state };
  });
}

function containerStatus({ name, image }: ContainerView, life: Life, now: number): ContainerStatus {
  const { stage, crashes, crashedAt } = life;
  const crashed = crashedAt !== undefined && stage !== "failed";
  return {
    name,
    image,
    imageID: "",
    restartCount: crashed ? crashes : 0,
    started: isRunning(stage) && stage !== "starting",
    ready: stage === "ready" || stage === "gated",
    state: stateOf(image, life, now),
    ...(crashed && { lastState: exit(1, crashedAt, crashedAt) }),
  };
}

function stateOf(image: string, { stage, runningSince }: Life, now: number): ContainerState {
  switch (stage) {
    case "new":
    case "waiting":
      return { waiting: { reason: "PodInitializing" } };
    case "image-pull":
      return {
        waiting: { reason: "ImagePullBackOff", message: `Back-off pulling image "${image}"` },
      };
    case "crash-loop":
      return {
        waiting: { reason: "CrashLoopBackOff", message: "back-off restarting failed container" },
      };
    case "starting":
    case "unready":
    case "gated":
    case "ready":
      return { running: { startedAt: timestamp(runningSince ?? now) } };
    case "failed":
      return exit(1, runningSince ?? now, now);
    case "stopped":
      return exit(runningSince === undefined ? 137 : 0, runningSince ?? now, now);
  }
}

function exit(exitCode: number, from: number, to: number): ContainerState {
  const reason = exitCode === 0 ? "Completed" : "Error";
  return {
    terminated: { exitCode, reason, startedAt: timestamp(from), finishedAt: timestamp(to) },
  };
}
