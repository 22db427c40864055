/** How many units a standalone clique or a group may leave old. */
import { Annotation } from "../../../src/api/labels.ts";
import type { Stored } from "../model/kinds.ts";
import { type Component, componentsOf, isExtra, type Place, placesIn } from "./set-tree.ts";
import { dueIncarnation, hasChanged, isCurrent, staying } from "./unit-state.ts";

export function askedPartition({ template, replicas }: Component): number {
  return Math.min(replicas, template.rollingUpdate?.partition ?? 0);
}

/** Of the place's group, or else of its standalone clique. */
export function oldUnitsIn({ tree, replica, clique, group }: Place): number {
  if (!group)
    return staying(clique, dueIncarnation(replica)).filter((it) => !isCurrent(it, clique)).length;
  const old = placesIn(tree).filter(
    (it) => it.group === group && !isExtra(it) && hasChanged(it.clique),
  );
  return new Set(old.map(({ unit }) => unit)).size;
}

/** Of a member, all that it has if its group replica is old. */
export function oldPodsAt({ clique, unit }: Place): Stored[] {
  return clique.pods.filter((pod) => unit?.some(hasChanged) ?? !isCurrent(pod, clique));
}

/** At the size that it is about to have: the template's, unless someone has scaled it. */
function resized(component: Component): Component {
  const { object } = component;
  const { replicas = component.replicas } = object?.spec ?? {};
  const declared = "units" in component ? component.template : component.template.spec;
  const follows = object?.metadata.annotations?.[Annotation.templateReplicas] === String(replicas);
  return { ...component, replicas: follows ? (declared.replicas ?? 1) : replicas };
}

/** Under Coherent, one role's partition also keeps the minimum of the others, or all of them. */
function mayKeep({ tree, replica, clique, group }: Place): number {
  const component = group ?? clique;
  const asked = askedPartition(component);
  const holding = componentsOf(replica)
    .flatMap((it) => [it, resized(it)])
    .filter((it) => askedPartition(it) > 0);
  if (tree.set.spec.updateStrategy?.type !== "Coherent" || holding.length === 0) return asked;
  if (holding.some((it) => askedPartition(it) === it.replicas)) return component.replicas;
  return component.template.rollingUpdate?.partition === undefined ? component.minimum : asked;
}

/** It has old units, but no more than a partition may keep. */
export function restsAtPartition(place: Place): boolean {
  const { replica, clique, group } = place;
  const [old, most] = [oldUnitsIn(place), mayKeep(place)];
  // Held pods come back old from a restart.
  const restarts = !group && staying(clique, dueIncarnation(replica)).length < clique.pods.length;
  return (old > 0 || (restarts && most > 0)) && old <= most;
}
