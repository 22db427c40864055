import type { Static } from "@sinclair/typebox";
import { int32, list, object, optional, text, texts, time, typed } from "./fields.ts";
import { type CustomObject, conditions, unwritten } from "./shared.ts";

const reference = { namespace: text("The object's namespace."), name: text("The object's name.") };

const constraint = object("Where these pods must sit in relation to each other.", {
  packConstraint: optional(
    object("Keeps the pods on nodes that agree on a label.", {
      required: optional(text("The node label that they must agree on.")),
      preferred: optional(text("The node label that they should agree on, if there is room.")),
    }),
  ),
});

const podGroup = object("", {
  name: text("The name of the PodClique."),
  minReplicas: int32("How many of its pods must be placed for the gang to be placed."),
  podReferences: list("Its live pods.", object("", reference)),
  topologyConstraint: optional(constraint),
});

export const gangSpec = object("The pods of the gang, and how they must be placed.", {
  podgroups: list("One entry for each PodClique.", podGroup),
  priorityClassName: optional(text("The priority of the gang as a whole.")),
  topologyConstraint: optional(constraint),
  topologyConstraintGroupConfigs: optional(
    list(
      "Constraints over several podgroups, one for each replica of a scaling group.",
      object("", {
        name: text("The name of the group replica."),
        podGroupNames: texts("The podgroups that are packed together."),
        topologyConstraint: optional(constraint),
      }),
    ),
  ),
  reuseReservationRef: optional(
    object("A gang whose place a scheduler may reuse. Coppice leaves it alone.", reference),
  ),
});

export const gangStatus = object("How far the gang has come.", {
  phase: text(
    "Pending until its minimum is scheduled, Starting until that is ready, then Running.",
  ),
  conditions: optional(conditions("Initialized, Scheduled, Ready and ExtraPodsWaiting.")),
  lastScheduled: optional(time("When Scheduled last turned True.")),
  lastReady: optional(time("When Ready last turned True.")),
  placementScore: optional(typed<number>(unwritten, { type: "number" })),
});

export type GangTopologyConstraint = Static<typeof constraint>;
export type PodGroup = Static<typeof podGroup>;
export type PodGangSpec = Static<typeof gangSpec>;
export type PodGangStatus = Static<typeof gangStatus>;
export type PodGang = CustomObject<PodGangSpec, PodGangStatus>;
