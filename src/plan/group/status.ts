import type { PodCliqueScalingGroupStatus } from "../../api/index.ts";
import { Label, selectorOf, setLabels } from "../../api/labels.ts";
import type { Outcome } from "../actions/actions.ts";
import type { Tally } from "../counts/totals.ts";
import { mergeConditions, type Verdict } from "../data/conditions.ts";
import { isWaking, nextMilestones } from "../rollout/gang-termination.ts";
import { isUpdating, type Progress } from "../rollout/progress.ts";
import { allLost, cliqueProgress, isUrgent, publish, withinSizeLimit } from "../status/publish.ts";
import { errorsOf } from "../status/refused-scale.ts";
import type { GroupSite } from "./context.ts";
import type { ReplicaCounts } from "./sum.ts";

export interface GroupFacts {
  /** Of its regular replicas; surge is left out, so that no count passes `spec.replicas`. */
  readonly counts: ReplicaCounts;
  readonly tally: Tally;
  /** Pods of an earlier template may be live, if only in replicas that were scaled away. */
  readonly outdated: boolean;
}

export function groupStatus(
  { replica, role, view, desired, minimum }: GroupSite,
  { counts, tally, outdated }: GroupFacts,
  update: { readonly progress: Progress | undefined; readonly verdict: Verdict },
  now: number,
): PodCliqueScalingGroupStatus {
  const { blueprint, incarnation } = replica;
  const { progress } = update;
  const stored = view.status;
  const reached = {
    idle: desired === 0,
    scheduled: counts.wasScheduled >= minimum,
    ready: counts.ready >= minimum,
  };
  const milestones = nextMilestones(stored?.milestones, incarnation, reached, now);
  const breach = breachVerdict(counts, minimum, progress?.lastProgressedAt !== undefined);
  const terminated = incarnation.recycles > 0 && breach[0] === "True" && !milestones;
  const verdicts: Record<string, Verdict | undefined> = {
    MinAvailableBreached: breach,
    GangTerminationInProgress: terminated
      ? [
          "True",
          "GangTerminationActive",
          "its set replica was restarted, and is not scheduled again yet",
        ]
      : undefined,
    UpdateInProgress: update.verdict,
  };
  const converged = !outdated && !isUpdating({ updateProgress: progress });
  return withinSizeLimit({
    observedGeneration: view.generation,
    replicas: desired,
    scheduledReplicas: counts.scheduled,
    availableReplicas: counts.ready,
    updatedReplicas: counts.updated,
    selector: selectorOf({
      ...setLabels(blueprint.name),
      [Label.group]: view.name,
      [Label.groupPodIndex]: "0",
    }),
    currentPodCliqueSetGenerationHash: converged
      ? blueprint.generationHash
      : stored?.currentPodCliqueSetGenerationHash,
    updateProgress: progress && { ...progress, ...cliqueProgress(tally) },
    milestones,
    waking: isWaking(stored, role.template.replicas === 0, reached),
    conditions: mergeConditions(stored?.conditions, verdicts, now),
    lastErrors: errorsOf(view, now),
  });
}

export function publishGroup(
  { replica, view, desired }: GroupSite,
  counts: ReplicaCounts,
  status: PodCliqueScalingGroupStatus,
  now: number,
): Outcome {
  const ourDoing = isUpdating(status) || status.milestones === undefined;
  return publish(view, status, {
    now,
    patience: replica.blueprint.patience,
    settled: counts.ready === desired && !isUpdating(status),
    urgent: isUrgent(view.status, status),
    announce: ourDoing ? undefined : allLost(view, counts.scheduled),
  });
}

function breachVerdict(counts: ReplicaCounts, minimum: number, updating: boolean): Verdict {
  if (counts.unbreached + counts.replacing + counts.adopting < minimum) {
    const message = `fewer than ${minimum} replicas have all their cliques at their minimum`;
    return ["True", "InsufficientAvailablePodCliqueScalingGroupReplicas", message];
  }
  if (updating || counts.replacing > 0)
    return ["Unknown", "UpdateInProgress", "an update is replacing its replicas"];
  const message = `at least ${minimum} replicas have all their cliques at their minimum`;
  return ["False", "SufficientAvailablePodCliqueScalingGroupReplicas", message];
}
