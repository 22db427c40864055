/** What the kubelet's and the scheduler's reports say about a pod that is not Ready. */
import type { Container, ContainerStatus, Pod, PodCondition } from "../../api/kubernetes/index.ts";

export interface PodHealth {
  /** Not Ready, and past starting: it has crashed, fails its probe or has lost its node. */
  readonly unhealthy: boolean;
  /** It is Ready, or has been. */
  readonly wasReady: boolean;
  /** Since when it has not been Ready. */
  readonly downSince: number;
  /** Since when it has been crashing, without being Ready in between. */
  readonly crashingSince: number;
  /** The scheduler has found no room for it. */
  readonly unschedulable: boolean;
}

const healthy: PodHealth = {
  unhealthy: false,
  wasReady: true,
  downSince: Infinity,
  crashingSince: Infinity,
  unschedulable: false,
};

/** `previous` tells apart what a status, with its times cut to the second, does not. */
export function healthOf(pod: Pod, previous?: PodHealth): PodHealth {
  const readiness = podCondition(pod, "Ready");
  if (readiness?.status === "True") return healthy;
  const containers = containersOf(pod);
  const unreadySince = timeOf(readiness?.lastTransitionTime);
  const wasReady = previous?.wasReady || unreadySince > timeOf(pod.status?.startTime);
  const downSince = (wasReady && unreadySince) || timeOf(pod.metadata.creationTimestamp) || 0;
  const crashes = containers.flatMap((container) => crashOf(container, downSince) ?? []);
  return {
    unhealthy:
      containers.some((it) => hasCrashed(it) || failsProbe(pod, it, wasReady)) || hasLostNode(pod),
    wasReady,
    downSince,
    crashingSince: Math.min(previous?.crashingSince ?? Infinity, ...crashes),
    unschedulable: podCondition(pod, "PodScheduled")?.reason === "Unschedulable",
  };
}

export function podCondition({ status }: Pod, type: string): PodCondition | undefined {
  return status?.conditions?.find((condition) => condition.type === type);
}

/** The node controller turns `Ready` off, and leaves all that the kubelet last said. */
export function hasLostNode(pod: Pod): boolean {
  const holds = (type: string): boolean => podCondition(pod, type)?.status === "True";
  const gates = pod.spec?.readinessGates ?? [];
  return (
    !holds("Ready") && holds("ContainersReady") && gates.every((it) => holds(it.conditionType))
  );
}

interface ContainerReport {
  readonly spec: Container | undefined;
  readonly status: ContainerStatus;
  /** An init container that is not a sidecar. */
  readonly runsOnce: boolean;
}

function containersOf({ spec, status }: Pod): ContainerReport[] {
  const inits = (status?.initContainerStatuses ?? []).map((it) => {
    const declared = spec?.initContainers?.find(({ name }) => name === it.name);
    return { spec: declared, status: it, runsOnce: declared?.restartPolicy !== "Always" };
  });
  const mains = (status?.containerStatuses ?? []).map((it) => {
    const declared = spec?.containers.find(({ name }) => name === it.name);
    return { spec: declared, status: it, runsOnce: false };
  });
  return [...inits, ...mains];
}

function hasCrashed({ status, runsOnce }: ContainerReport): boolean {
  const { state, lastState, restartCount, ready } = status;
  // A server that exits has failed, whatever its exit code.
  if (!runsOnce) return !ready && lastState?.terminated !== undefined;
  const retries = state?.running !== undefined && restartCount <= 1;
  return Boolean(lastState?.terminated?.exitCode) && state?.terminated?.exitCode !== 0 && !retries;
}

/** When the container crashed, unless it has been Ready since. */
function crashOf(container: ContainerReport, downSince: number): number | undefined {
  if (!hasCrashed(container)) return undefined;
  const { state, lastState } = container.status;
  const crashedAt = timeOf((state?.terminated ?? lastState?.terminated)?.finishedAt) || downSince;
  // The kubelet reports an exit a moment after it.
  const recovered = state?.running !== undefined && crashedAt < downSince - 5000;
  return recovered ? undefined : crashedAt;
}

/** Without a startup probe, a container is "started" at once, and loads until it is first ready. */
function failsProbe(pod: Pod, container: ContainerReport, wasReady: boolean): boolean {
  const { spec, status, runsOnce } = container;
  if (runsOnce || !status.started || status.ready) return false;
  const unreadySince = timeOf(podCondition(pod, "ContainersReady")?.lastTransitionTime);
  const loading = unreadySince <= timeOf(status.state?.running?.startedAt);
  return wasReady || !loading || spec?.startupProbe !== undefined;
}

/** NaN if absent, so that it is neither before nor after any other. */
function timeOf(timestamp: string | undefined): number {
  return Date.parse(timestamp ?? "");
}
