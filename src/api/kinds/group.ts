import type { Static } from "@sinclair/typebox";
import { limits } from "../limits.ts";
import { counter, int32, list, object, optional, text, texts, time } from "./fields.ts";
import {
  type CustomObject,
  cliqueProgress,
  conditions,
  firstStartedAt,
  lastErrors,
  milestones,
  observedGeneration,
  unwritten,
  updatedUnits,
  updateTimes,
  waking,
} from "./shared.ts";

export const groupSpec = object("Copied from the set's template. Only replicas is yours to edit.", {
  replicas: int32("How many copies of the member cliques to run. 0 makes the group idle.", {
    default: 1,
    minimum: 0,
    maximum: limits.groupReplicas,
  }),
  minAvailable: optional(int32("How many replicas belong to the base gang.", { default: 1 })),
  cliqueNames: texts("The member cliques."),
});

export const groupStatus = object("What the group's replicas are doing.", {
  observedGeneration,
  replicas: optional(int32("Replicas of the group.")),
  scheduledReplicas: counter("Replicas in which every clique has its minimum scheduled."),
  availableReplicas: counter("Replicas in which every clique has its minimum ready."),
  updatedReplicas: counter("Available replicas that run the target template."),
  selector: optional(text("Selects the first pod of each replica, for autoscalers.")),
  currentPodCliqueSetGenerationHash: optional(
    text("The set's generation hash that all replicas last had."),
  ),
  updateProgress: optional(
    object("The running update, or the last one.", {
      ...updateTimes,
      updateStartedAt: time("When the update began."),
      podCliqueSetGenerationHash: text("The set's generation hash that it leads to."),
      ...cliqueProgress,
      firstStartedAt,
      updatedUnits,
      readyReplicaIndicesSelectedToUpdate: optional(
        object(unwritten, {
          current: int32("The replica being replaced."),
          completed: optional(list("The replicas already replaced.", int32(""))),
        }),
      ),
    }),
  ),
  milestones: optional(milestones),
  waking,
  conditions: optional(
    conditions("MinAvailableBreached, GangTerminationInProgress and UpdateInProgress."),
  ),
  lastErrors,
});

export type PodCliqueScalingGroupSpec = Static<typeof groupSpec>;
export type PodCliqueScalingGroupStatus = Static<typeof groupStatus>;
export type PodCliqueScalingGroup = CustomObject<
  PodCliqueScalingGroupSpec,
  PodCliqueScalingGroupStatus
>;
