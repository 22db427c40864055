import { describeFaults } from "../../api/findings.ts";
import type { PodCliqueSetStatus } from "../../api/index.ts";
import { selectorOf, setLabels } from "../../api/labels.ts";
import { revisionName } from "../../api/names.ts";
import type { Blueprint } from "../blueprint/blueprint.ts";
import { topologyVerdict } from "../blueprint/topology.ts";
import { timestamp } from "../data/text.ts";
import { isUpdating, noActiveUpdate } from "../rollout/progress.ts";
import type { Turns } from "../rollout/turns.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import type { RevisionRecord, SetView } from "../snapshot/views.ts";
import type { Replicas } from "../units/replica.ts";
import { mergeConditions, type Verdict } from "./conditions.ts";
import { cliqueProgress, lastErrorsOf, withinSizeLimit } from "./publish.ts";

const mostReplicasShown = 5;

export interface SetFacts {
  readonly blueprint: Blueprint;
  readonly replicas: Replicas;
  readonly turns: Turns;
}

type UpdateProgress = PodCliqueSetStatus["updateProgress"];

export function setStatus(snapshot: Snapshot, facts: SetFacts, now: number): PodCliqueSetStatus {
  const { set } = snapshot;
  const { blueprint, replicas } = facts;
  const { counts } = replicas;
  const stored = set.status;
  const progress = blueprint.frozen ? stored?.updateProgress : progressOf(stored, facts, now);
  const latest = revisionName(set.name, blueprint.generationHash);
  const finished = counts.outdated === 0 && !isUpdating({ updateProgress: progress });
  const verdicts = {
    Ready: refusalOf(snapshot, blueprint.frozen) ?? readiness(facts, progress),
    UpdateInProgress: updateVerdict(facts, progress),
    TopologyLevelsUnavailable: topologyVerdict(blueprint.topology, blueprint.set.spec.template),
  };
  return withinSizeLimit({
    observedGeneration: seenGeneration(snapshot, blueprint.frozen),
    replicas: blueprint.frozen ? counts.present : blueprint.set.spec.replicas,
    availableReplicas: counts.ready,
    updatedReplicas: counts.updated,
    hpaPodSelector: selectorOf(setLabels(set.name)),
    currentGenerationHash: blueprint.generationHash,
    currentRevision: (finished ? latest : stored?.currentRevision) ?? latest,
    updateRevision: latest,
    updateProgress: progress,
    conditions: mergeConditions(stored?.conditions, verdicts, now),
    lastErrors: lastErrorsOf(set),
  });
}

/** For a set of which nothing can be built, and no earlier version is on record. */
export function refusedStatus(snapshot: Snapshot, now: number): PodCliqueSetStatus {
  const { set } = snapshot;
  return withinSizeLimit({
    availableReplicas: 0,
    updatedReplicas: 0,
    ...set.status,
    observedGeneration: seenGeneration(snapshot, true),
    conditions: mergeConditions(set.status?.conditions, { Ready: refusalOf(snapshot, true) }, now),
    lastErrors: lastErrorsOf(set),
  });
}

/** Names the recorded template and nothing more, since the set has moved on from it. */
export function startingStatus(
  set: SetView,
  { generationHash }: RevisionRecord,
): PodCliqueSetStatus {
  const revision = revisionName(set.name, generationHash);
  return {
    availableReplicas: 0,
    updatedReplicas: 0,
    currentGenerationHash: generationHash,
    ...set.status,
    currentRevision: revision,
    updateRevision: revision,
  };
}

/** A valid edit that could not be recorded yet must not pass for one that needed no update. */
function seenGeneration({ set, review }: Snapshot, frozen: boolean): number | undefined {
  return frozen && review.faults.length === 0 ? set.status?.observedGeneration : set.generation;
}

function refusalOf({ set, review }: Snapshot, frozen: boolean): Verdict | undefined {
  if (review.faults.length > 0) return ["False", "Invalid", describeFaults(review.faults)];
  if (!frozen) return undefined;
  return ["False", "Blocked", set.notes?.failure?.description ?? "its template is not recorded"];
}

function readiness({ blueprint, replicas }: SetFacts, progress: UpdateProgress): Verdict {
  const { counts, outage } = replicas;
  const desired = blueprint.set.spec.replicas;
  const available = `${counts.ready} of ${desired} replicas are available`;
  if (counts.ready < desired) {
    if (blueprint.shortcoming) return ["False", "Blocked", blueprint.shortcoming];
    return ["False", "ReplicasUnavailable", outage ? `${available}; ${outage}` : available];
  }
  const held = counts.due === 0 && counts.outdated + counts.updating > 0;
  if (isUpdating({ updateProgress: progress }) && !held) {
    return ["False", "Updating", `${counts.updated} of ${desired} replicas are updated`];
  }
  return ["True", "ReplicasAvailable", available];
}

/** The update ends when the live pods say so, and opens again if they stop saying so. */
function progressOf(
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

function updateVerdict(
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
