/** What a set's status says about its update. */
import type { PodCliqueSetStatus } from "../../api/index.ts";
import type { Verdict } from "../data/conditions.ts";
import { sameJson } from "../data/json.ts";
import { take } from "../data/rope.ts";
import { endOfSecond, timestamp } from "../data/text.ts";
import type { Replicas } from "../replica/plan.ts";
import { defaultDeadline } from "../rollout/budget.ts";
import { isUpdating, noActiveUpdate } from "../rollout/progress.ts";
import { type Room, roomAtStart, roomSince } from "../rollout/shortage.ts";
import { inOrder, type Turns } from "../rollout/turns.ts";
import type { Blueprint } from "../spec/resolve.ts";
import { cliqueProgress } from "../status/publish.ts";

const mostReplicasShown = 5;

export interface SetFacts {
  readonly blueprint: Blueprint;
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
  { editedAt }: Blueprint,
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
  facts: SetFacts,
  now: number,
): UpdateProgress {
  const { blueprint, replicas, turns } = facts;
  const { counts, tally } = replicas;
  const automatic = blueprint.strategy !== "OnDelete";
  const edited =
    (stored?.currentGenerationHash ?? blueprint.generationHash) !== blueprint.generationHash;
  const relapsed = automatic && counts.outdated > 0 && !isUpdating(stored);
  const last = edited || relapsed ? {} : stored?.updateProgress;
  if (!last) return undefined;

  const time = timestamp(now);
  const done = !automatic || counts.outdated + counts.updating + tally.unsettled === 0;
  const updateEndedAt = last.updateEndedAt ?? (done ? time : undefined);
  const advanced = tally.updatedCliques > (last.updatedPodCliquesCount ?? -1);
  const own = (!advanced && last.lastProgressedAt) || time;
  const progressedAt =
    replicas.progressedAt && replicas.progressedAt > own ? replicas.progressedAt : own;
  const currentlyUpdating = turns.turns.slice(0, mostReplicasShown).map(({ site }) => ({
    replicaIndex: site.index,
    updateStartedAt:
      last.currentlyUpdating?.find((it) => it.replicaIndex === site.index)?.updateStartedAt ?? time,
  }));
  return {
    updateStartedAt: last.updateStartedAt ?? time,
    updateEndedAt,
    lastProgressedAt: updateEndedAt || isHeld(facts) ? undefined : progressedAt,
    ...(!updateEndedAt && facts.room),
    ...cliqueProgress(tally),
    updatedPodCliqueScalingGroupsCount: counts.updatedGroups,
    totalPodCliqueScalingGroupsCount: blueprint.groups.length * blueprint.set.spec.replicas,
    currentlyUpdating:
      !updateEndedAt && currentlyUpdating.length > 0 ? currentlyUpdating : undefined,
  };
}

function isHeld({ blueprint, replicas: { counts } }: SetFacts): boolean {
  const { paused, partition } = blueprint.set.spec.updateStrategy ?? {};
  return Boolean(paused || (partition && counts.due === 0 && counts.outdated > 0));
}

/** The set's own deadline. It runs while none of its children's does, as when its budget is spent. */
export function deadlineOf({ replicas }: SetFacts, progress: UpdateProgress): number {
  if (!progress?.lastProgressedAt || replicas.progressedAt) return Infinity;
  const [next] = take(inOrder(replicas.queue), 1);
  const deadlines = (next?.components ?? [])
    .filter((it) => it.outdated)
    .map((it) => it.budget.deadline);
  return endOfSecond(progress.lastProgressedAt) + (Math.max(0, ...deadlines) || defaultDeadline);
}

export function updateVerdict(facts: SetFacts, progress: UpdateProgress, now: number): Verdict {
  if (!isUpdating({ updateProgress: progress })) return noActiveUpdate;
  const { blueprint, replicas } = facts;
  const { paused, partition } = blueprint.set.spec.updateStrategy ?? {};
  if (paused) return ["False", "Paused", "updateStrategy.paused is true"];
  if (replicas.stall) return ["Unknown", "ProgressDeadlineExceeded", replicas.stall];
  if (isHeld(facts)) {
    const message = `replicas below updateStrategy.partition (${partition}) keep the old template`;
    return ["False", "Partitioned", message];
  }
  const delay = delayOf(facts);
  return now < deadlineOf(facts, progress)
    ? ["True", "Progressing", delay]
    : ["Unknown", "ProgressDeadlineExceeded", `it is past its progressDeadline: ${delay}`];
}

function delayOf({ replicas: { outage, tally }, turns }: SetFacts): string {
  const [turn] = turns.turns;
  if (turns.budgetSpent && !turn?.delay) {
    return `unavailable replicas use up updateStrategy.maxUnavailable: ${outage ?? "one is being replaced"}`;
  }
  return turn
    ? `replica ${turn.site.index}: ${turn.delay ?? "being replaced"}`
    : (tally.delay ?? "");
}
