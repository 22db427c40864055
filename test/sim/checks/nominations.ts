/** What the operator may say in a pod's status, and where it may send the pod. */

import { type Pod, pods } from "../../../src/api/kubernetes/index.ts";
import { isPlaceholder } from "../../support/placeholders.ts";
import type { Stored } from "../model/kinds.ts";
import type { Change } from "../model/storage.ts";
import { topology } from "../scenario/manifest.ts";
import { controllerUid } from "../world/world.ts";
import { type Check, type Violation, violated } from "./check.ts";
import { releasedPod } from "./pods.ts";
import { isMarked } from "./reshaping.ts";
import { componentsOf, type Place, placesIn } from "./set-tree.ts";
import {
  dueIncarnation,
  isCurrent,
  isGated,
  isUnschedulable,
  staying,
  uidOf,
} from "./unit-state.ts";

/** Judges a stored write of the operator. Autoscalers and kube-scheduler act on the truth. */
export function misleadingPod({ before, object, removed }: Change): Violation | undefined {
  if (object.kind !== pods.kind || removed) return undefined;
  const [was, pod] = [before as Stored<Pod> | undefined, object as Stored<Pod>];
  const wrong = (what: string) => violated("12 (pod status)", `${pod.metadata.name} ${what}`);
  if (isPlaceholder(pod) && !pod.spec.schedulingGates?.length)
    return wrong("is a placeholder, and has no gate");
  if (!was || !isUnschedulable(pod)) return undefined;
  if (!isGated(was))
    return isUnschedulable(was) ? undefined : wrong("was marked Unschedulable after its release");
  if (!isGated(pod)) return wrong("was released while marked Unschedulable");
  return pod.status?.nominatedNodeName ? wrong("is both Unschedulable and nominated") : undefined;
}

export const rackOf = ({ spec }: Stored<Pod>) => spec.nodeSelector?.[topology.rackLabel];

/** A nomination is only a wish, so a pod must select the rack that its set replica requires. */
export const requiredDomain: Check = (write, context) => {
  const pod = releasedPod(write);
  const places = placesIn(pod && context.tree());
  const own = places.find(
    ({ clique }) => pod && clique.object?.metadata.uid === controllerUid(pod),
  );
  if (!pod || !own?.tree.set.spec.template.topologyConstraint) return undefined;
  // The constraint applies once every pod of the replica has been made for it.
  const isBehind = ({ replica, clique, unit }: Place) =>
    replica === own.replica &&
    (clique.removed || clique.resized || isMarked(clique)) &&
    [pod, ...staying(clique, dueIncarnation(replica, unit))].some(
      (it) => controllerUid(it) === uidOf(clique) && !isCurrent(it, clique),
    );
  if (places.some(isBehind) || componentsOf(own.replica).some((it) => it.removed)) return undefined;
  const check = "13 (required domain)";
  if (!rackOf(pod)) return violated(check, "it selects no rack");
  const apart = places
    .filter(({ replica }) => replica === own.replica)
    .flatMap(({ replica, clique, unit }) => staying(clique, dueIncarnation(replica, unit)))
    .find((peer) => !isGated(peer) && (rackOf(peer) ?? rackOf(pod)) !== rackOf(pod));
  return apart && violated(check, `${apart.metadata.name} is in ${rackOf(apart)}`);
};
