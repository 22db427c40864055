import type { ContainerStatus, Pod } from "../../api/kubernetes/index.ts";
import { gangGate } from "../../api/labels.ts";
import { startupNames } from "../../api/names.ts";

/** In the words that are shown. */
export type PodState =
  | "Ready"
  | "Terminating"
  | "Stopped"
  | "Gated"
  | "Waiting for its gang"
  | "Unschedulable"
  | "Pending"
  | "Image pull failing"
  | "Crash loop"
  | "Cannot start"
  | "Waiting to start"
  | "Starting"
  | "Node lost"
  | "Not ready";

export interface PodPlight {
  readonly state: PodState;
  /** What the scheduler or the kubelet adds. */
  readonly detail?: string;
  /** The container at fault. */
  readonly container?: string;
}

/** States that end by themselves, or when some other pod's does. */
const passing: ReadonlySet<PodState> = new Set([
  "Terminating",
  "Waiting for its gang",
  "Pending",
  "Waiting to start",
  "Starting",
]);

export function isFault(state: PodState): boolean {
  return state !== "Ready" && !passing.has(state);
}

/** Total: every pod has one state, whatever its status says or omits. */
export function plightOf({ metadata, spec, status }: Pod): PodPlight {
  const condition = (type: string) => status?.conditions?.find((it) => it.type === type);
  if (metadata.deletionTimestamp) return { state: "Terminating" };
  if (status?.phase === "Failed" || status?.phase === "Succeeded") {
    return { state: "Stopped", detail: status.message ?? status.reason ?? status.phase };
  }
  if (condition("Ready")?.status === "True") return { state: "Ready" };

  const gates = spec?.schedulingGates?.map(({ name }) => name) ?? [];
  const foreignGate = gates.find((name) => name !== gangGate);
  if (foreignGate) return { state: "Gated", detail: foreignGate };
  if (gates.length > 0) return { state: "Waiting for its gang" };
  if (!spec?.nodeName) {
    const { reason, message } = condition("PodScheduled") ?? {};
    return reason === "Unschedulable"
      ? { state: "Unschedulable", detail: message }
      : { state: "Pending" };
  }

  const [inits, mains] = [status?.initContainerStatuses ?? [], status?.containerStatuses ?? []];
  const failure = [...inits, ...mains].map(failureOf).find((it) => it !== undefined);
  if (failure) return failure;
  if (inits.some(({ name, state }) => name === startupNames.container && state?.running)) {
    return { state: "Waiting to start" };
  }
  if (mains.length === 0 || mains.some(({ started }) => !started)) return { state: "Starting" };
  const unready = mains.find(({ ready }) => !ready);
  if (unready) {
    const detail = `container ${unready.name} fails its readiness probe`;
    return { state: "Not ready", detail, container: unready.name };
  }
  // With every container ready, either a readiness gate or the node controller says no.
  const gate = spec.readinessGates?.find((it) => condition(it.conditionType)?.status !== "True");
  return gate
    ? { state: "Not ready", detail: `its readiness gate ${gate.conditionType} is not met` }
    : { state: "Node lost" };
}

const ordinaryWaits = new Set(["ContainerCreating", "PodInitializing"]);

function failureOf(status: ContainerStatus): PodPlight | undefined {
  const { name: container, state, lastState, restartCount } = status;
  const { reason = "", message } = state?.waiting ?? {};
  if (/Image|Registry/.test(reason)) {
    return { state: "Image pull failing", container, detail: message ?? reason };
  }
  const exit = state?.terminated ?? lastState?.terminated;
  // Between two back-offs the container runs for a moment, and the loop must not seem over.
  const looping = reason === "CrashLoopBackOff" || (exit?.exitCode && !status.ready && !reason);
  if (looping) {
    const how = exit ? `exited with code ${exit.exitCode} (${exit.reason ?? "Error"})` : "exits";
    const detail = `container ${container} ${how}; restarts so far: ${restartCount}`;
    return { state: "Crash loop", container, detail };
  }
  if (!reason || ordinaryWaits.has(reason)) return undefined;
  return { state: "Cannot start", container, detail: message ? `${reason}: ${message}` : reason };
}
