/** Invariants 3 and 4: which pods may be created, and when they may be released. */

import { podGangs } from "../../../src/api/index.ts";
import { type Pod, pods } from "../../../src/api/kubernetes/index.ts";
import { Annotation, Label } from "../../../src/api/labels.ts";
import { replicaName, stepSequence } from "../../../src/api/names.ts";
import { isPlaceholder } from "../../support/placeholders.ts";
import type { Stored } from "../model/kinds.ts";
import { controllerUid } from "../world/world.ts";
import { type Check, type CheckContext, violated, type Write } from "./check.ts";
import {
  baseCliques,
  type Clique,
  type Place,
  placesIn,
  readSetTree,
  setNameOf,
} from "./set-tree.ts";
import {
  budgetOf,
  dueIncarnation,
  gangOf,
  incarnationOf,
  indexOf,
  isGated,
  isLeaving,
} from "./unit-state.ts";

function placeOf(pod: Stored, context: CheckContext): Place | undefined {
  return placesIn(context.tree()).find(
    ({ clique }) => clique.object?.metadata.uid === controllerUid(pod),
  );
}

export const podCount: Check = ({ before, after }, context) => {
  if (before !== undefined || after?.kind !== pods.kind || isPlaceholder(after)) return undefined;
  const pod = after as Stored<Pod>;
  const place = placeOf(pod, context);
  if (place === undefined) return undefined;
  const { clique, group, unit } = place;
  const others = clique.pods.filter(({ metadata }) => metadata.name !== pod.metadata.name);
  const twin = others.find((other) => indexOf(other) === indexOf(pod));
  if (twin) return violated("4 (shared index)", `${twin.metadata.name} has index ${indexOf(pod)}`);
  const { surge } = budgetOf(place);
  if (others.length >= clique.replicas + (group ? 0 : surge)) {
    return violated("4 (too many pods)", `${clique.name} has ${others.length} already`);
  }
  if (group && unit && group.units.indexOf(unit) >= group.replicas + surge) {
    return violated("4 (too many pods)", `${clique.name} is beyond ${group.name}'s surge`);
  }
  return undefined;
};

export function releasedPod({ before, after }: Write): Stored<Pod> | undefined {
  if (after?.kind !== pods.kind) return undefined;
  const pod = after as Stored<Pod>;
  return !isGated(pod) && (!before || isGated(before as Stored<Pod>)) ? pod : undefined;
}

export function gangRelease(enforced: boolean): Check {
  return (write, context) => {
    const pod = releasedPod(write);
    if (pod === undefined || context.history.holdsItsPlace(gangOf(pod))) return undefined;
    // A release and a takedown or a new layout may leave together, and land in either order.
    const view = context.view.beforeTakedowns ?? context.view;
    const place = placesIn(readSetTree(view, setNameOf(pod))).find(
      ({ clique }) => clique.object?.metadata.uid === controllerUid(pod),
    );
    if (place === undefined) return undefined;
    if (!write.before && needsNoGate(place)) return undefined;
    const gang = gangOf(pod);
    if (
      pod.metadata.labels?.[Label.baseGang] &&
      !stepSequence(gang) &&
      !restartedAlone(pod, place)
    ) {
      const waiting = baseCliques(place.replica, place.group?.joining).find(
        ({ pods, minimum }) => pods.filter((it) => it.spec.nodeName).length < minimum,
      );
      if (waiting) return violated("3 (before its base)", `${waiting.name} is not scheduled`);
    }
    const lacking = enforced ? lackingClique(gang, place, context) : undefined;
    return lacking ? violated("3 (partial gang)", `${gang} lacks ${lacking}`) : undefined;
  };
}

/** The pod is of the incarnation that a policy or a request gave its group replica. */
function restartedAlone(pod: Stored, { replica, unit = [] }: Place): boolean {
  const raised = ({ object }: Clique) =>
    JSON.parse(object?.metadata.annotations?.[Annotation.restarts] ?? "{}").incarnation;
  const incarnation = incarnationOf(pod);
  return incarnation > dueIncarnation(replica) && unit.some((it) => raised(it) === incarnation);
}

/** Any one pod is its whole minimum, and there is nothing to steer it by. */
function needsNoGate({ tree, clique, group }: Place): boolean {
  const { cliques, topologyConstraint, priorityClassName } = tree.set.spec.template;
  const isAlone = cliques.length === 1 && !group && clique.minimum <= 1;
  return isAlone && !topologyConstraint && !priorityClassName;
}

function lackingClique(
  gang: string,
  { tree, replica, unit, group, clique }: Place,
  context: CheckContext,
): string | undefined {
  const object = context.view.all(podGangs).find(({ metadata }) => metadata.name === gang);
  if (object === undefined) return "its PodGang";
  const cliques = placesIn(tree).map(({ clique }) => clique);
  const unlisted = object.spec.podgroups.find(({ name, minReplicas, podReferences }) => {
    const members = cliques.find((it) => it.name === name)?.pods ?? [];
    const listed = members.filter((pod) =>
      podReferences.some((it) => it.name === pod.metadata.name),
    );
    return listed.length < minReplicas;
  });
  if (unlisted || stepSequence(gang)) return unlisted?.name;
  const { joining } = group ?? clique;
  const isBase = gang.startsWith(`${replicaName(tree.set.metadata.name, replica.index)}-add`)
    ? joining
    : gang === replicaName(tree.set.metadata.name, replica.index);
  // A coherent step answers for the pods that it has taken from this gang.
  const inSteps = context.view
    .all(podGangs)
    .filter(({ metadata }) => stepSequence(metadata.name))
    .flatMap(({ spec }) => spec.podgroups);
  const takenFrom = (clique: string): number => {
    const taken = inSteps.filter(({ name }) => name === clique);
    const isLeft = object.spec.podgroups.some(({ name }) => name === clique);
    return taken.length > 0 && !isLeft
      ? Infinity
      : taken.reduce((sum, it) => sum + it.minReplicas, 0);
  };
  return (isBase ? baseCliques(replica, joining) : unit)?.find(
    (it) => it.pods.length < it.minimum - takenFrom(it.name) && !isLeaving(replica, it),
  )?.name;
}
