/** How a pod, or one of its containers, came to an end. */

import type { ContainerStatus, Pod } from "../../api/kubernetes/index.ts";
import { startupNames } from "../../api/names.ts";
import { clip } from "../data/text.ts";
import { containerStatusesOf, hasLostNode, podCondition } from "./pod-health.ts";
import { isStopped } from "./views.ts";

export interface PodExit {
  readonly at: number;
  /** Follows the pod's name in a sentence. */
  readonly description: string;
}

/** The latest restart of a container. The startup wait is no rank, so its own don't count. */
export function lastRestartOf({ status }: Pod): PodExit | undefined {
  return containerStatusesOf(status)
    .filter(({ name, restartCount }) => restartCount > 0 && name !== startupNames.container)
    .map((it) => ({ at: restartTimeOf(it), description: `restarted: ${describeExit(it)}` }))
    .sort((a, b) => b.at - a.at)[0];
}

/** After a node's reboot, the last run has no times. */
function restartTimeOf({ state, lastState }: ContainerStatus): number {
  const times = [
    (state?.running ?? state?.terminated)?.startedAt,
    lastState?.terminated?.finishedAt,
  ];
  return Math.max(...times.map((time) => Date.parse(time ?? "") || 0));
}

function describeExit({ name, state, lastState }: ContainerStatus): string {
  const exit = (state?.terminated?.exitCode ? state : lastState)?.terminated;
  const how = exit ? ` with code ${exit.exitCode} (${clip(exit.reason ?? "Error", 40)})` : "";
  return `container ${name} exited${how}`;
}

/** For a pod that is not live. Follows its name in a sentence. */
export function describeEnd(pod: Pod): string {
  const { phase, reason } = pod.status ?? {};
  const disruption = podCondition(pod, "DisruptionTarget");
  const cause = reason ?? (disruption?.status === "True" ? disruption.reason : undefined);
  const verb = pod.metadata.deletionTimestamp ? "was deleted" : `has ${phase?.toLowerCase()}`;
  if (cause) return `${verb} (${clip(cause, 40)})`;
  const failed = containerStatusesOf(pod.status).find(({ state }) => state?.terminated?.exitCode);
  return failed && !pod.metadata.deletionTimestamp ? `${verb}: ${describeExit(failed)}` : verb;
}

/** How long past its grace period a kubelet may take to report a pod's end. */
const reportedWithin = 30_000;

/** Until when a terminating pod may still answer its peers. On a lost node it stays, but can't. */
export function runsUntil(pod: Pod): number {
  const deadline = Date.parse(pod.metadata.deletionTimestamp ?? "");
  const runs = deadline > 0 && pod.spec?.nodeName && !hasLostNode(pod);
  return runs && !isStopped({ phase: pod.status?.phase ?? "" }) ? deadline + reportedWithin : 0;
}
