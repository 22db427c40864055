/** What a set's status says about its update. */
import type { PodCliqueSetStatus } from "../../api/index.ts";
import type { Blueprint } from "../blueprint/blueprint.ts";
import { timestamp } from "../data/text.ts";
import { isUpdating, noActiveUpdate } from "../rollout/progress.ts";
import type { Turns } from "../rollout/turns.ts";
import type { Replicas } from "../units/replica.ts";
import type { Verdict } from "./conditions.ts";
import { cliqueProgress } from "./publish.ts";

const mostReplicasShown = 5;

export interface SetFacts {
  readonly blueprint: Blueprint;
  readonly replicas: Replicas;
  readonly turns: Turns;
}

export type UpdateProgress = PodCliqueSetStatus["updateProgress"];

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
  const currentlyUpdating = turns.turns.slice(0, mostReplicasShown).map(({ site }) => ({
    replicaIndex: site.index,
    updateStartedAt:
      last.currentlyUpdating?.find((it) => it.replicaIndex === site.index)?.updateStartedAt ?? time,
  }));
  return {
    updateStartedAt: last.updateStartedAt ?? time,
    updateEndedAt,
    lastProgressedAt: updateEndedAt ? undefined : advanced ? time : last.lastProgressedAt,
    ...cliqueProgress(tally),
    updatedPodCliqueScalingGroupsCount: counts.updatedGroups,
    totalPodCliqueScalingGroupsCount: blueprint.groups.length * blueprint.set.spec.replicas,
    currentlyUpdating:
      !updateEndedAt && currentlyUpdating.length > 0 ? currentlyUpdating : undefined,
  };
}

export function updateVerdict(
  { blueprint, replicas, turns }: SetFacts,
  progress: UpdateProgress,
): Verdict {
  if (!isUpdating({ updateProgress: progress })) return noActiveUpdate;
  const { counts, stall, outage, tally } = replicas;
  const { paused, partition } = blueprint.set.spec.updateStrategy ?? {};
  if (paused) return ["False", "Paused", "updateStrategy.paused is true"];
  if (stall) return ["Unknown", "ProgressDeadlineExceeded", stall];
  if (counts.due === 0 && counts.outdated > 0 && partition) {
    return [
      "False",
      "Partitioned",
      `replicas below updateStrategy.partition (${partition}) keep the old template`,
    ];
  }
  const [turn] = turns.turns;
  if (turns.budgetSpent && !turn?.delay) {
    const message = `unavailable replicas use up updateStrategy.maxUnavailable: ${outage ?? "one is being replaced"}`;
    return ["True", "Progressing", message];
  }
  const message = turn
    ? `replica ${turn.site.index}: ${turn.delay ?? "being replaced"}`
    : tally.delay;
  return ["True", "Progressing", message ?? ""];
}
