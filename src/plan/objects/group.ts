import { podCliqueScalingGroups } from "../../api/index.ts";
import { Annotation, Component, childLabels, Label } from "../../api/labels.ts";
import { componentName } from "../../api/names.ts";
import { pickKeys } from "../data/json.ts";
import { replicasFor } from "../snapshot/sizes.ts";
import type { GroupView } from "../snapshot/views.ts";
import type { ReplicaContext } from "../spec/context.ts";
import type { GroupRole } from "../spec/resolve.ts";
import type { DesiredObject } from "./ensure.ts";
import { isOperatorKey, layoutAnnotations, withCopied } from "./metadata.ts";

export function desiredGroup(
  { resolved, index, layout, held }: ReplicaContext,
  { template }: GroupRole,
  view: GroupView | undefined,
): DesiredObject & { readonly replicas: number; readonly minAvailable: number } {
  const name = componentName(resolved.name, index, template.name);
  const { cliqueNames, scaleConfig } = template;
  const copied = {
    ...pickKeys(resolved.set.metadata.annotations, (key) => key === Annotation.mnnvlGroup),
    ...pickKeys(template.annotations, (key) => !isOperatorKey(key)),
  };
  const own = {
    labels: {
      ...childLabels(resolved.name, Component.group, name),
      [Label.replicaIndex]: String(index),
    },
    annotations: {
      [Annotation.templateReplicas]: String(template.replicas),
      ...(!view && layoutAnnotations(...layout)),
    },
  };
  const replicas = replicasFor(template.replicas, scaleConfig !== undefined, view);
  const minAvailable = minimumInForce(template.minAvailable, replicas, view, held);
  return {
    resource: podCliqueScalingGroups,
    name,
    owner: resolved.owner,
    ...withCopied({ labels: {}, annotations: copied }, own, view),
    fields: { spec: { replicas, minAvailable, cliqueNames } },
    replicas,
    minAvailable,
    reason: "its set declares it",
    eventPrefixes: ["PodCliqueScalingGroupCreate", "PodCliqueScalingGroupCreateOrUpdate"],
  };
}

/**
 * A higher `minAvailable` waits until the group has that many replicas available, or none on a node:
 * an edit alone must not breach what serves.
 */
function minimumInForce(
  declared: number,
  replicas: number,
  view: GroupView | undefined,
  held: boolean,
): number {
  const stored = view?.spec.minAvailable ?? declared;
  const { scheduledReplicas = 0, availableReplicas = 0 } = view?.status ?? {};
  const waits =
    stored < declared && scheduledReplicas > 0 && availableReplicas < Math.min(declared, replicas);
  return held || waits ? stored : declared;
}
