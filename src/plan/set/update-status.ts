/** What a set's status says about its update. */

import type { PodCliqueSetStatus } from "../../api/index.ts";
import type { ConditionState } from "../data/conditions.ts";
import type { Indices } from "../data/indices.ts";
import { sameJson } from "../data/json.ts";
import { take } from "../data/rope.ts";
import { endOfSecond, timestamp } from "../data/text.ts";
import type { Replicas } from "../replica/plan.ts";
import { defaultDeadline } from "../rollout/budget.ts";
import { noActiveUpdate } from "../rollout/progress.ts";
import { type Room, roomAtStart, roomSince } from "../rollout/shortage.ts";
import type { Turns } from "../rollout/turns.ts";
import { inOrder } from "../rollout/turns.ts";
import { isUpdating } from "../snapshot/views.ts";
import type { ResolvedSpec } from "../spec/resolve.ts";
import { cliqueProgress } from "../status/publish.ts";

const mostReplicasShown = 5;

export interface SetSummary {
  readonly resolved: ResolvedSpec;
  readonly indices: Indices;
  readonly replicas: Replicas;
  readonly turns: Turns;
  readonly room: Room;
}

export type UpdateProgress = PodCliqueSetStatus["updateProgress"];

export interface UpdateStart {
  readonly room: Room;
  /**
   * Nothing goes down before the status has recorded the start, and that second is over. Only then
   * do pods' times tell what failed before the edit from what failed after it.
   */
  readonly recordedFrom: number;
}

export function updateStart(
  stored: PodCliqueSetStatus | undefined,
  { editedAt }: ResolvedSpec,
  { demands, counts }: Replicas,
): UpdateStart {
  const { replicasWithRoom, unitsWithRoom } = stored?.updateProgress ?? {};
  const known = { replicasWithRoom, unitsWithRoom };
  const recorded = editedAt !== undefined && isUpdating(stored);
  // A further edit must not take what the one before has cost for a shortage that it found.
  const continues = recorded || (replicasWithRoom !== undefined && counts.updating > 0);
  const room = continues ? roomSince(known, demands) : roomAtStart(demands);
  return { room, recordedFrom: recorded && sameJson(room, known) ? editedAt + 1000 : Infinity };
}

/** The update ends when the live pods say so, and opens again if they stop saying so. */
export function progressOf(
  stored: PodCliqueSetStatus | undefined,
  summary: SetSummary,
  now: number,
): UpdateProgress {
  const { resolved, replicas, turns } = summary;
  const { counts, totals } = replicas;
  const automatic = resolved.strategy !== "OnDelete";
  const edited =
    (stored?.currentGenerationHash ?? resolved.generationHash) !== resolved.generationHash;
  const relapsed = automatic && counts.outdated > 0 && !isUpdating(stored);
  const last = edited || relapsed ? {} : stored?.updateProgress;
  if (!last) return undefined;

  const time = timestamp(now);
  const done = !automatic || counts.outdated + counts.updating + totals.unsettled === 0;
  const updateEndedAt = last.updateEndedAt ?? (done ? time : undefined);
  const advanced = totals.updatedCliques > (last.updatedPodCliquesCount ?? -1);
  const own = (!advanced && last.lastProgressedAt) || time;
  const progressedAt =
    replicas.progressedAt && replicas.progressedAt > own ? replicas.progressedAt : own;
  const currentlyUpdating = turns.turns.slice(0, mostReplicasShown).map(({ context }) => ({
    replicaIndex: context.index,
    updateStartedAt:
      last.currentlyUpdating?.find((it) => it.replicaIndex === context.index)?.updateStartedAt ??
      time,
  }));
  return {
    updateStartedAt: last.updateStartedAt ?? time,
    updateEndedAt,
    lastProgressedAt: updateEndedAt || isHeld(summary) ? undefined : progressedAt,
    ...(!updateEndedAt && summary.room),
    ...cliqueProgress(totals),
    updatedPodCliqueScalingGroupsCount: counts.updatedGroups,
    totalPodCliqueScalingGroupsCount: resolved.groups.length * resolved.set.spec.replicas,
    currentlyUpdating:
      !updateEndedAt && currentlyUpdating.length > 0 ? currentlyUpdating : undefined,
  };
}

function isHeld({ resolved, replicas: { counts } }: SetSummary): boolean {
  const { paused, partition } = resolved.set.spec.updateStrategy ?? {};
  const partitioned = partition ? counts.outdated : counts.partitioned;
  return Boolean(paused) || (partitioned > 0 && counts.due === 0);
}

/** The set's own deadline. It runs while none of its children's does, as when its budget is spent. */
export function deadlineOf({ replicas }: SetSummary, progress: UpdateProgress): number {
  if (!progress?.lastProgressedAt || replicas.progressedAt) return Infinity;
  const [next] = take(inOrder(replicas.queue), 1);
  const deadlines = (next?.components ?? [])
    .filter((it) => it.outdated)
    .map((it) => it.budget.deadline);
  return endOfSecond(progress.lastProgressedAt) + (Math.max(0, ...deadlines) || defaultDeadline);
}

export function updateCondition(
  summary: SetSummary,
  progress: UpdateProgress,
  now: number,
): ConditionState {
  if (!isUpdating({ updateProgress: progress })) return noActiveUpdate;
  const { resolved, replicas } = summary;
  const { paused, partition } = resolved.set.spec.updateStrategy ?? {};
  if (paused) return ["False", "Paused", "updateStrategy.paused is true"];
  if (replicas.stall) return ["Unknown", "ProgressDeadlineExceeded", replicas.stall];
  if (isHeld(summary)) {
    const message = partition
      ? `replicas below updateStrategy.partition (${partition}) keep the old template`
      : "rollingUpdate.partition keeps some units on the old template";
    return ["False", "Partitioned", message];
  }
  const waitingFor = waitingForOf(summary);
  return now < deadlineOf(summary, progress)
    ? ["True", "Progressing", waitingFor]
    : ["Unknown", "ProgressDeadlineExceeded", `it is past its progressDeadline: ${waitingFor}`];
}

function waitingForOf({ replicas: { outage, totals }, turns }: SetSummary): string {
  const [turn] = turns.turns;
  if (turns.budgetSpent && !turn?.waitingFor) {
    return `unavailable replicas use up updateStrategy.maxUnavailable: ${outage ?? "one is being replaced"}`;
  }
  return turn
    ? `replica ${turn.context.index}: ${turn.waitingFor ?? "being replaced"}`
    : (totals.waitingFor ?? "");
}
