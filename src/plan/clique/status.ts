import type { PodCliqueStatus } from "../../api/index.ts";
import { Label, selectorOf, setLabels } from "../../api/labels.ts";
import type { Outcome } from "../actions/actions.ts";
import { hasHadItsPlace, isResized, type Survey } from "../counts/clique.ts";
import { total } from "../counts/pods.ts";
import { mergeConditions, type Verdict } from "../data/conditions.ts";
import { declaredSize } from "../objects/clique.ts";
import { hasMilestones, isWaking, nextMilestones } from "../rollout/gang-termination.ts";
import { isUpdating, type Progress } from "../rollout/progress.ts";
import type { CliqueView } from "../snapshot/views.ts";
import { allLost, isUrgent, publish } from "../status/publish.ts";
import { errorsOf } from "../status/refused-scale.ts";

export interface CliqueUpdate {
  readonly progress: Progress | undefined;
  /** The `UpdateInProgress` condition, which only standalone cliques have. */
  readonly verdict?: Verdict;
  /** How many pods an update under way may have down without that being a breach. */
  readonly shielded: number;
  readonly retained?: PodCliqueStatus["retained"];
}

export function isBreached({ count, minimum }: Survey, shielded = 0): boolean {
  return count.scheduled - count.unhealthy + shielded < minimum;
}

export function cliqueStatus(
  survey: Survey,
  view: CliqueView,
  { progress, verdict, shielded, retained }: CliqueUpdate,
  now: number,
): PodCliqueStatus {
  const { site, count, desired, minimum, live } = survey;
  const { blueprint } = site.replica;
  const stored = view.status;
  const declared = declaredSize(view) ?? site.size.replicas;
  // A member answers for the template that it has; its group shows whether that is the latest.
  const { hash } = site.member ? survey.template : site.role.latest;
  const updated = total(survey.cohorts.filter((cohort) => cohort.hash === hash)).pods;
  const converged =
    updated === live &&
    !retained?.replicas &&
    view.hash === hash &&
    !isUpdating({ updateProgress: progress });
  const latest = converged && hash === site.role.latest.hash && !isResized(survey);
  const scheduled = count.scheduled >= minimum;
  // Milestones also vouch that no pod of an earlier incarnation is left.
  const placed = live === count.pods && hasHadItsPlace(survey);
  const reached = {
    idle: desired === 0,
    scheduled: hasMilestones(stored?.milestones, site.incarnation) || placed,
    ready: count.ready >= minimum,
  };
  const targetsLatest = progress?.podCliqueSetGenerationHash === blueprint.generationHash;
  const verdicts: Record<string, Verdict | undefined> = {
    PodCliqueScheduled: scheduled
      ? ["True", "SufficientScheduledPods", `at least ${minimum} pods are scheduled`]
      : ["False", "InsufficientScheduledPods", `fewer than ${minimum} pods are scheduled`],
    MinAvailableBreached: breachVerdict(survey, shielded),
    UpdateInProgress: verdict,
  };
  return {
    observedGeneration: view.generation,
    replicas: live,
    scaledReplicas: view.spec.replicas === declared ? undefined : desired,
    readyReplicas: count.ready,
    scheduledReplicas: count.scheduled,
    scheduleGatedReplicas: count.held,
    updatedReplicas: updated,
    hpaPodSelector: site.member
      ? undefined
      : selectorOf({ ...setLabels(blueprint.name), [Label.clique]: site.name }),
    currentPodTemplateHash: converged ? hash : stored?.currentPodTemplateHash,
    currentPodCliqueSetGenerationHash: latest
      ? blueprint.generationHash
      : stored?.currentPodCliqueSetGenerationHash,
    updateProgress: progress && {
      ...progress,
      podTemplateHash: (!targetsLatest && stored?.updateProgress?.podTemplateHash) || hash,
    },
    retained,
    waking: isWaking(stored, site.size.replicas === 0, reached),
    milestones: nextMilestones(stored?.milestones, site.incarnation, reached, now),
    conditions: mergeConditions(stored?.conditions, verdicts, now),
    lastErrors: errorsOf(view, now),
  };
}

function breachVerdict(survey: Survey, shielded: number): Verdict {
  const { count, minimum } = survey;
  if (isBreached(survey, shielded)) {
    return count.scheduled < minimum
      ? ["True", "ScheduledReplicasBelowMinAvailable", `fewer than ${minimum} pods are scheduled`]
      : ["True", "InsufficientReadyPods", `fewer than ${minimum} pods are ready or starting`];
  }
  if (shielded > 0) return ["Unknown", "UpdateInProgress", "an update is replacing its pods"];
  return ["False", "SufficientReadyPods", `at least ${minimum} pods are ready or starting`];
}

export function publishClique(
  { site, count, desired, minimum }: Survey,
  view: CliqueView,
  status: PodCliqueStatus,
  now: number,
): Outcome {
  const { patience } = site.replica.blueprint;
  const crossesMinimum = count.ready >= minimum !== (view.status?.readyReplicas ?? 0) >= minimum;
  const retains = (it: PodCliqueStatus | undefined) => it?.retained?.targetPodTemplateHash;
  const beginsToRetain =
    Boolean(status.retained?.replicas) && retains(status) !== retains(view.status);
  const ourDoing = isUpdating(status) || status.milestones === undefined;
  return publish(view, status, {
    now,
    patience,
    settled: count.ready === desired,
    urgent:
      (site.role.awaited && crossesMinimum) || beginsToRetain || isUrgent(view.status, status),
    announce: ourDoing || desired === 0 ? undefined : allLost(view, count.scheduled),
  });
}
