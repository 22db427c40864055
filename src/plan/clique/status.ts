import type { PodCliqueStatus } from "../../api/index.ts";
import { Label, selectorOf, setLabels } from "../../api/labels.ts";
import type { Outcome } from "../actions/actions.ts";
import { type CliqueSummary, hasHadItsPlace, isResized } from "../counts/clique.ts";
import { sumCounts } from "../counts/pods.ts";
import { type ConditionState, conditionOf, mergeConditions } from "../data/conditions.ts";
import { hasMilestones, isWaking, nextMilestones } from "../rollout/gang-termination.ts";
import type { Progress } from "../rollout/progress.ts";
import { declaredSize } from "../snapshot/sizes.ts";
import { type CliqueView, isUpdating } from "../snapshot/views.ts";
import { allLostEvent, isUrgent, publish } from "../status/publish.ts";
import { errorsOf } from "../status/refused-scale.ts";
import { formerSize } from "./ranks.ts";
import { isBaselineUrgent, nextBaseline, spentEvent } from "./restart-baseline.ts";

export interface CliqueUpdate {
  readonly progress: Progress | undefined;
  /** The `UpdateInProgress` condition, which only standalone cliques have. */
  readonly condition?: ConditionState;
  /** How many pods an update under way may have down without that being a breach. */
  readonly tolerated: number;
  readonly retained?: PodCliqueStatus["retained"];
}

export function isBreached({ count, minimum }: CliqueSummary, tolerated = 0): boolean {
  return count.scheduled - count.unhealthy + tolerated < minimum;
}

export function cliqueStatus(
  summary: CliqueSummary,
  view: CliqueView,
  { progress, condition, tolerated, retained }: CliqueUpdate,
  now: number,
): PodCliqueStatus {
  const { context, count, desired, minimum, live } = summary;
  const { resolved } = context.replica;
  const stored = view.status;
  const declared = declaredSize(view) ?? context.size.replicas;
  // A member answers for the template that it has; its group shows whether that is the latest.
  const { hash } = context.member ? summary.template : context.role.latest;
  const updated = sumCounts(summary.buckets.filter((bucket) => bucket.hash === hash)).pods;
  const converged =
    updated === live &&
    !retained?.replicas &&
    view.hash === hash &&
    !isUpdating({ updateProgress: progress });
  const latest = converged && hash === context.role.latest.hash && !isResized(summary);
  const scheduled = count.scheduled >= minimum;
  // Milestones also vouch that no pod of an earlier incarnation is left.
  const placed = live === count.pods && hasHadItsPlace(summary);
  const reached = {
    idle: desired === 0,
    scheduled: hasMilestones(stored?.milestones, context.incarnation) || placed,
    ready: count.ready >= minimum,
  };
  const targetsLatest = progress?.podCliqueSetGenerationHash === resolved.generationHash;
  const states: Record<string, ConditionState | undefined> = {
    PodCliqueScheduled: scheduled
      ? ["True", "SufficientScheduledPods", `at least ${minimum} pods are scheduled`]
      : ["False", "InsufficientScheduledPods", `fewer than ${minimum} pods are scheduled`],
    MinAvailableBreached: breachCondition(summary, tolerated),
    UpdateInProgress: condition,
  };
  const conditions = mergeConditions(stored?.conditions, states, now);
  const rose = scheduled && conditionOf(stored, "PodCliqueScheduled")?.status !== "True";
  return {
    observedGeneration: view.generation,
    replicas: live,
    scaledReplicas:
      formerSize(summary, view) ?? (view.spec.replicas === declared ? undefined : desired),
    readyReplicas: count.ready,
    scheduledReplicas: count.scheduled,
    scheduleGatedReplicas: count.atAnyGate,
    updatedReplicas: updated,
    hpaPodSelector: context.member
      ? undefined
      : selectorOf(Object.assign(setLabels(resolved.name), { [Label.clique]: context.name })),
    currentPodTemplateHash: converged ? hash : stored?.currentPodTemplateHash,
    currentPodCliqueSetGenerationHash: latest
      ? resolved.generationHash
      : stored?.currentPodCliqueSetGenerationHash,
    updateProgress: progress && {
      ...progress,
      podTemplateHash: (!targetsLatest && stored?.updateProgress?.podTemplateHash) || hash,
    },
    retained,
    restartBaseline: nextBaseline(summary, now),
    waking: isWaking(
      stored,
      context.size.replicas === 0 || (context.replica.joining && !context.member),
      reached,
    ),
    milestones: nextMilestones(stored?.milestones, context.incarnation, reached, now),
    lastScheduled: rose
      ? conditionOf({ conditions }, "PodCliqueScheduled")?.lastTransitionTime
      : stored?.lastScheduled,
    conditions,
    lastErrors: errorsOf(view, now),
  };
}

function breachCondition(summary: CliqueSummary, tolerated: number): ConditionState {
  const { count, minimum } = summary;
  if (isBreached(summary, tolerated)) {
    return count.scheduled < minimum
      ? ["True", "ScheduledReplicasBelowMinAvailable", `fewer than ${minimum} pods are scheduled`]
      : ["True", "InsufficientReadyPods", `fewer than ${minimum} pods are ready or starting`];
  }
  if (tolerated > 0) return ["Unknown", "UpdateInProgress", "an update is replacing its pods"];
  return ["False", "SufficientReadyPods", `at least ${minimum} pods are ready or starting`];
}

export function publishClique(
  summary: CliqueSummary,
  view: CliqueView,
  status: PodCliqueStatus,
  now: number,
): Outcome {
  const { context, count, desired, minimum } = summary;
  const { firstStatusDelay } = context.replica.resolved;
  const crossesMinimum = count.ready >= minimum !== (view.status?.readyReplicas ?? 0) >= minimum;
  const retains = (it: PodCliqueStatus | undefined) => it?.retained?.targetPodTemplateHash;
  const beginsToRetain =
    Boolean(status.retained?.replicas) && retains(status) !== retains(view.status);
  const ourDoing = isUpdating(status) || status.milestones === undefined;
  return publish(view, status, {
    now,
    firstStatusDelay,
    settled: count.ready === desired,
    urgent:
      (context.role.awaited && crossesMinimum) ||
      beginsToRetain ||
      isBaselineUrgent(summary, status.restartBaseline) ||
      isUrgent(view.status, status),
    event:
      spentEvent(summary, status.restartBaseline) ??
      (ourDoing || desired === 0 ? undefined : allLostEvent(view, count.scheduled)),
  });
}
