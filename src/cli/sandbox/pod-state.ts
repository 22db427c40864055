import type { Pod } from "../../api/kubernetes/index.ts";
import { SandboxAnnotation } from "../../sandbox/nodes/annotations.ts";
import { isFault, type PodState as Plight, plightOf } from "../../views/status/pod-state.ts";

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
  | "stopped"
  /** Stopped, and since replaced. */
  | "failed earlier"
  | "leaving";

export interface PodState {
  readonly standing: Standing;
  /** Why it will not turn Ready by itself. */
  readonly obstacle?: string;
}

const standings: Readonly<Record<Plight, Standing>> = {
  Gated: "gated",
  "Waiting for its gang": "gated",
  Pending: "pending",
  Unschedulable: "unschedulable",
  "Waiting to start": "waiting its turn",
  Starting: "starting",
  Ready: "ready",
  "Not ready": "not ready",
  "Node lost": "not ready",
  "Image pull failing": "failing",
  "Crash loop": "failing",
  "Cannot start": "failing",
  Stopped: "stopped",
  Terminating: "leaving",
};

const endless: readonly string[] = ["unready", "sidecar-unready", "init-retry"];

export function podState(pod: Pod): PodState {
  const { state, detail } = plightOf(pod);
  const standing = standings[state];
  const blocked = (why: string): PodState => ({
    standing,
    obstacle: `pod ${pod.metadata.name}: ${why}`,
  });
  const { nodeName, schedulerName } = pod.spec ?? {};
  if (state === "Pending" && !nodeName && schedulerName !== "default-scheduler") {
    return blocked(`it needs ${schedulerName}, which the sandbox does not run`);
  }
  // A real pod that has never been Ready may be loading. This one has been told never to finish.
  const fault = pod.metadata.annotations?.[SandboxAnnotation.fail];
  if (state === "Starting" && endless.includes(fault ?? "")) {
    return {
      ...blocked(`not ready: it has the annotation ${SandboxAnnotation.fail}=${fault}`),
      standing: "not ready",
    };
  }
  // Only a container that loads is worth waiting for without end; a node that never answers is not.
  if (state === "Starting" && !pod.status?.containerStatuses) return { standing: "pending" };
  if (!isFault(state)) return { standing };
  const waiting = pod.status?.containerStatuses?.find((it) => it.state?.waiting)?.state?.waiting;
  return blocked([waiting?.reason ?? state.toLowerCase(), detail].filter(Boolean).join(": "));
}
