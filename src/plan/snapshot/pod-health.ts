/** What the kubelet's and the scheduler's reports say about a pod that is not Ready. */
import type {
  Container,
  ContainerStatus,
  Pod,
  PodCondition,
  PodStatus,
} from "../../api/kubernetes/index.ts";

export interface PodHealth {
  /** Not Ready, and past starting: it has crashed, fails its probe or has lost its node. */
  readonly unhealthy: boolean;
  readonly nodeLost: boolean;
  /** It is Ready, or has been. */
  readonly wasReady: boolean;
  /** Since when it has not been Ready. */
  readonly downSince: number;
  /** Since when it has been crashing or failing to pull an image, without being Ready in between. */
  readonly failingSince: number;
  /** The scheduler has found no room for it. */
  readonly unschedulable: boolean;
}

const healthy: PodHealth = {
  unhealthy: false,
  nodeLost: false,
  wasReady: true,
  downSince: Infinity,
  failingSince: Infinity,
  unschedulable: false,
};

/** What makes a pod unhealthy. */
export type PodFault =
  | { readonly type: "NodeLost" }
  | { readonly type: "Crashing"; readonly container: ContainerStatus; readonly since: number }
  | { readonly type: "FailsProbe"; readonly container: ContainerStatus };

type Outage = Pick<PodHealth, "wasReady" | "downSince">;

/** `previous` adds what a status has lost: parts of a second, and all crashes but the last. */
export function healthOf(pod: Pod, previous?: PodHealth): PodHealth {
  if (podCondition(pod, "Ready")?.status === "True") return healthy;
  const outage = outageOf(pod, previous);
  const fault = faultOf(pod, outage);
  const seen = previous?.failingSince ?? Infinity;
  const pulling = containersOf(pod).some(({ status }) => cannotPull(status))
    ? outage.downSince
    : Infinity;
  const failing = fault?.type === "Crashing" ? fault.since : pulling;
  return {
    unhealthy: fault !== undefined,
    nodeLost: fault?.type === "NodeLost",
    wasReady: outage.wasReady,
    downSince: outage.downSince,
    failingSince: failing < Infinity && seen < Infinity ? seen : failing,
    unschedulable: podCondition(pod, "PodScheduled")?.reason === "Unschedulable",
  };
}

/** For a pod that is not Ready. Undefined while it is starting. */
export function faultOf(pod: Pod, outage = outageOf(pod)): PodFault | undefined {
  if (hasLostNode(pod)) return { type: "NodeLost" };
  const containers = containersOf(pod);
  const [crash] = containers
    .flatMap((it) => crashOf(it, outage) ?? [])
    .sort((a, b) => a.since - b.since);
  if (crash) return crash;
  const unready = containers.find((it) => failsProbe(pod, it, outage.wasReady));
  return unready && { type: "FailsProbe", container: unready.status };
}

/** The kubelet's first report sets `Ready` to False, and then `startTime`. */
function outageOf(pod: Pod, previous?: PodHealth): Outage {
  const unreadySince = timeOf(podCondition(pod, "Ready")?.lastTransitionTime);
  const wasReady = previous?.wasReady || unreadySince > timeOf(pod.status?.startTime);
  const downSince = (wasReady && unreadySince) || timeOf(pod.metadata.creationTimestamp) || 0;
  return { wasReady, downSince };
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

export function cannotPull({ state }: ContainerStatus): boolean {
  return /Image|Registry/.test(state?.waiting?.reason ?? "");
}

function hasCrashed({ status, runsOnce }: ContainerReport): boolean {
  const { state, lastState, restartCount, ready } = status;
  if (state?.waiting?.reason === "CrashLoopBackOff") return true;
  // A server that exits has failed, whatever its exit code. The kubelet may lose the last run's status.
  const exited = restartCount > 0 || (state?.terminated ?? lastState?.terminated) !== undefined;
  if (!runsOnce) return !ready && exited;
  const retries = state?.running !== undefined && restartCount <= 1;
  return Boolean(lastState?.terminated?.exitCode) && state?.terminated?.exitCode !== 0 && !retries;
}

/** After a failed liveness probe, the kubelet's first word of an exit is the next run's status. */
const exitReportedWithin = 5000;

/** Undefined unless the container has crashed, and has not been ready since. */
function crashOf(
  report: ContainerReport,
  { wasReady, downSince }: Outage,
): Extract<PodFault, { type: "Crashing" }> | undefined {
  if (!hasCrashed(report)) return undefined;
  const { state, lastState } = report.status;
  const run = state?.terminated ?? lastState?.terminated;
  const crashedAt = timeOf(run?.finishedAt) || timeOf(state?.running?.startedAt) || downSince;
  if (state?.running && crashedAt < downSince - exitReportedWithin) return undefined;
  // A run that began after the pod went down was not the first to crash, and the first is forgotten.
  const again = wasReady && timeOf(run?.startedAt) >= downSince;
  // One that began before the pod went down may have been Ready.
  const recovered = timeOf(state?.running?.startedAt) < downSince;
  const since = again || recovered ? downSince : crashedAt;
  return { type: "Crashing", container: report.status, since };
}

/** Without a startup probe, a container is "started" at once, and loads until it is first ready. */
function failsProbe(pod: Pod, container: ContainerReport, wasReady: boolean): boolean {
  const { spec, status, runsOnce } = container;
  if (runsOnce || !status.started || status.ready) return false;
  const unreadySince = timeOf(podCondition(pod, "ContainersReady")?.lastTransitionTime);
  const loading = unreadySince <= timeOf(status.state?.running?.startedAt);
  // A sidecar is meant to be up before the containers that it serves.
  const mains = pod.status?.containerStatuses ?? [];
  const isLate = !mains.includes(status) && mains.length > 0 && mains.every((it) => it.ready);
  return wasReady || !loading || isLate || spec?.startupProbe !== undefined;
}

/** NaN if absent, so that it is neither before nor after any other. */
function timeOf(timestamp: string | undefined): number {
  return Date.parse(timestamp ?? "");
}

export function containerStatusesOf(status: PodStatus | undefined): ContainerStatus[] {
  return [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])];
}
