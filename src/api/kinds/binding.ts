import type { Static } from "@sinclair/typebox";
import { flag, int64, list, object, optional, text } from "./fields.ts";
import { type CustomObject, conditions, domain, observedGeneration } from "./shared.ts";

const labelName = "([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]";

const level = object("", {
  domain: domain("The name by which sets refer to this level, such as zone, rack or host."),
  key: text("The node label whose value tells this level's domains apart.", {
    minLength: 1,
    maxLength: 63,
    pattern: `^(${labelName}/)?${labelName}$`,
  }),
});

const schedulerTopology = {
  schedulerName: text("A scheduler that has topology objects of its own."),
  topologyReference: text("The name of that scheduler's topology object."),
};

export const bindingSpec = object("The levels of the network, and who tells the schedulers.", {
  levels: list("The levels, widest first.", level, { minItems: 1 }),
  schedulerTopologyBindings: optional(
    list(
      "Topology objects that someone else maintains. The operator only compares them with the levels.",
      object("", schedulerTopology),
    ),
  ),
});

export const bindingStatus = object("Whether the schedulers agree with the levels.", {
  observedGeneration,
  conditions: optional(conditions("SchedulerTopologyDrift.")),
  schedulerTopologyStatuses: optional(
    list(
      "One entry for each scheduler.",
      object("", {
        ...schedulerTopology,
        inSync: flag("Whether the object has the same keys in the same order."),
        message: optional(text("How it differs.")),
        schedulerBackendTopologyObservedGeneration: optional(
          int64("The generation of the object that was compared."),
        ),
      }),
    ),
  ),
});

export type TopologyLevel = Static<typeof level>;
export type ClusterTopologyBindingSpec = Static<typeof bindingSpec>;
export type ClusterTopologyBindingStatus = Static<typeof bindingStatus>;
export type ClusterTopologyBinding = CustomObject<
  ClusterTopologyBindingSpec,
  ClusterTopologyBindingStatus
>;
