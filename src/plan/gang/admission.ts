/** Keeps the pods that Kueue has no quota for at the gate, and out of the gang scheduler's sight. */

import { gatedPodsIn, type PodGroup } from "../counts/podgroups.ts";
import { requestProblem } from "../quota/priority.ts";
import { describeWait, sortOut, workloadsIn } from "../quota/workload.ts";
import type { GangNode } from "../snapshot/tree.ts";
import type { PodView } from "../snapshot/views.ts";
import type { ResolvedSpec } from "../spec/resolve.ts";
import type { WaitReason } from "./status.ts";

export interface Admission {
  /** By UID, the gated pods that have no quota. */
  readonly without: ReadonlySet<string>;
  /** By UID, those whose predecessor still uses it. They may be nominated, but not released. */
  readonly early: ReadonlySet<string>;
  /** When one of those predecessors stops counting. */
  readonly wakeAt: number;
  /** Why its minimum waits, or else why pods beyond that do. */
  readonly minimum?: WaitReason | undefined;
  readonly extras?: WaitReason | undefined;
}

const admitted: Admission = { without: new Set(), early: new Set(), wakeAt: Infinity };

/** `nodes` are the gangs that hold the Workloads of these pods. */
export function admissionOf(
  resolved: ResolvedSpec,
  podGroups: readonly PodGroup[],
  nodes: readonly GangNode[],
  now: number,
): Admission {
  if (!resolved.quota) return admitted;
  const gated = podGroups.map((it) => [...gatedPodsIn(it)]);
  if (gated.every((pods) => pods.length === 0)) return admitted;

  const { current } = sortOut(nodes.flatMap((node) => workloadsIn(resolved, node)));
  const waiting = current.map((it) => it.workload).filter((it) => !it.admitted && !it.finished);
  const lacksQuota = ({ quota }: PodView): boolean =>
    !quota?.workload ||
    !resolved.makesGangObjects ||
    waiting.some(({ id }) => id === quota.workload);
  const without = gated.map((pods) => pods.filter(lacksQuota));
  const predecessors = podGroups.flatMap(({ clique }, at) =>
    (gated[at] ?? []).flatMap((pod) =>
      (clique.node.terminating.get(pod.index) ?? [])
        .filter(({ runsUntil }) => now < runsUntil)
        .map(({ runsUntil }) => ({ pod, runsUntil })),
    ),
  );
  const uids = (pods: readonly PodView[]): Set<string> => new Set(pods.map(({ uid }) => uid));
  const pods = {
    without: uids(without.flat()),
    early: uids(predecessors.map(({ pod }) => pod)),
    wakeAt: predecessors.reduce((soonest, it) => Math.min(soonest, it.runsUntil), Infinity),
  };

  const lacking = (at: number): number => without[at]?.length ?? 0;
  const short = podGroups.find(
    ({ count, minimum }, at) => lacking(at) > 0 && count.pods - lacking(at) < minimum,
  );
  const clique = (short ?? podGroups.find((_, at) => lacking(at) > 0))?.clique.context.name;
  if (!clique) return pods;
  const workload = waiting.find(({ podSets }) => podSets.some(({ counts }) => counts.has(clique)));
  const problem = requestProblem(resolved);
  const message = problem ?? (workload && describeWait(workload));
  const reason = resolved.makesGangObjects ? "WaitingForQuota" : "Blocked";
  if (!short) return { ...pods, extras: message ? { reason, message } : undefined };
  const unexplained = `PodClique ${clique} waits for quota from Kueue`;
  return { ...pods, minimum: { reason, message: message ?? unexplained } };
}
