import { podCliqueScalingGroups } from "../../api/index.ts";
import { Annotation, Component, childLabels, Label } from "../../api/labels.ts";
import { componentName } from "../../api/names.ts";
import { pickKeys } from "../data/json.ts";
import type { GroupView } from "../snapshot/views.ts";
import type { ReplicaSite } from "../spec/context.ts";
import type { GroupRole } from "../spec/resolve.ts";
import { replicasFor } from "./clique.ts";
import type { Wanted } from "./ensure.ts";
import { isBookkeeping, withCopied } from "./metadata.ts";

export function wantedGroup(
  { blueprint, index }: ReplicaSite,
  { template }: GroupRole,
  view: GroupView | undefined,
): Wanted & { readonly replicas: number } {
  const name = componentName(blueprint.name, index, template.name);
  const { minAvailable, cliqueNames, scaleConfig } = template;
  const copied = {
    ...pickKeys(blueprint.set.metadata.annotations, (key) => key === Annotation.mnnvlGroup),
    ...pickKeys(template.annotations, (key) => !isBookkeeping(key)),
  };
  const own = {
    labels: {
      ...childLabels(blueprint.name, Component.group, name),
      [Label.replicaIndex]: String(index),
    },
    annotations: { [Annotation.templateReplicas]: String(template.replicas) },
  };
  const replicas = replicasFor(template.replicas, scaleConfig !== undefined, view);
  return {
    resource: podCliqueScalingGroups,
    name,
    owner: blueprint.owner,
    ...withCopied({ labels: {}, annotations: copied }, own, view),
    fields: { spec: { replicas, minAvailable, cliqueNames } },
    replicas,
    reason: "its set declares it",
    activities: ["PodCliqueScalingGroupCreate", "PodCliqueScalingGroupCreateOrUpdate"],
  };
}
