/** Invariant 5: what the operator may take down, and why. What an update takes goes on to its budgets. */

import { podCliqueScalingGroups, podCliques, podGangs } from "../../../src/api/index.ts";
import { parseDuration } from "../../../src/api/kubernetes/duration.ts";
import { type Pod, pods } from "../../../src/api/kubernetes/index.ts";
import { stepSequence } from "../../../src/api/names.ts";
import type { Stored } from "../model/kinds.ts";
import { wasDamaged } from "../world/damaged-metadata.ts";
import { checkBudgets, type Takedown } from "./budgets.ts";
import { type Check, type CheckContext, type Violation, violated, type Write } from "./check.ts";
import { rackOf } from "./nominations.ts";
import { askedPartition } from "./partitions.ts";
import { preemptorsOf } from "./preemption.ts";
import { hasOldShape, mustRepack } from "./reshaping.ts";
import { isRestart, needlessRestart } from "./restarts.ts";
import {
  baseCliques,
  type Clique,
  type Group,
  isExtra,
  type Place,
  placesIn,
  readSetTree,
} from "./set-tree.ts";
import {
  budgetOf,
  dueIncarnation,
  gangOf,
  hasChanged,
  hasOpenUpdate,
  incarnationOf,
  indexOf,
  isBreached,
  isCurrent,
  isGated,
  isReady,
  isUpToDate,
  isVictim,
  restartsAlone,
  rolls,
  serving,
  servingUnits,
  staying,
  unitServes,
} from "./unit-state.ts";
import { claimsOf } from "./volume-claims.ts";

const overBudget = "2 (budget)";
const needless = "5 (needless deletion)";

export function disruption(enforced: boolean): Check {
  return (write, context) => {
    const found = classify(write, context);
    if (!found || !("place" in found)) return found;
    return enforced && isOwedToStep(found.place, context)
      ? undefined
      : checkBudgets(found, context);
  };
}

export function takedownIn(write: Write, context: CheckContext): Takedown | undefined {
  const found = classify(write, context);
  return found && "place" in found ? found : undefined;
}

function classify(
  { before, after }: Write,
  context: CheckContext,
): Takedown | Violation | undefined {
  if (before === undefined) return undefined;
  if (before.kind === pods.kind) return after ? undefined : podDeletion(before, context);
  if (before.kind !== podCliques.kind && before.kind !== podCliqueScalingGroups.kind)
    return undefined;
  if (after && incarnationOf(after) <= incarnationOf(before)) return undefined;

  const holds = (it: Clique | Group | undefined) =>
    it?.object?.metadata.uid === before.metadata.uid;
  const place = placesIn(context.tree()).find(({ clique, group }) => holds(clique) || holds(group));
  if (place === undefined) return undefined;
  if (!after && (place.group ?? place.clique).removed) return undefined;
  const isMember = place.unit !== undefined && holds(place.clique);
  // A create that a webhook has damaged is undone.
  const isNew = context.now - Date.parse(before.metadata.creationTimestamp ?? "") < 2_000;
  if (after === undefined && wasDamaged(before) && isNew) return undefined;
  if (after === undefined)
    return isMember && isExtra(place) ? retirement(place) : stillWanted(before);
  if (restartsAlone(after)) {
    const message = `${before.metadata.name} has no breach that is overdue`;
    return isOverdue(place.clique, place, context) ||
      (context.repacksWhole && mustRepack(place, "clique"))
      ? undefined
      : violated(needless, message);
  }
  if (incarnationOf(after) <= dueIncarnation(place.replica, isMember ? place.unit : []))
    return undefined;
  if (isRestart(before, after)) {
    // The role that failed may be deleted by the same plan.
    const judge = (it: Place) => needlessRestart(before, after, it, context.history.failures);
    return judge(place) && judge(asStored(place, context));
  }
  return isMember ? unitRestart(place, context) : replicaRestart(place, context);
}

/** The place without the writes to cliques and groups that are only under way. */
function asStored(place: Place, { view }: CheckContext): Place {
  const tree =
    view.beforeTakedowns && readSetTree(view.beforeTakedowns, place.tree.set.metadata.name);
  return placesIn(tree).find(({ clique }) => clique.name === place.clique.name) ?? place;
}

function stillWanted({ metadata }: Stored): Violation {
  return violated(needless, `${metadata.name} is still wanted`);
}

function podDeletion(
  { metadata }: Stored,
  context: CheckContext,
): Takedown | Violation | undefined {
  const isDeleted = (pod: Stored<Pod>) => pod.metadata.uid === metadata.uid;
  const place = placesIn(context.tree()).find(({ clique }) => clique.pods.some(isDeleted));
  if (place === undefined || isExtra(place)) return undefined;
  const { tree, replica, clique, unit } = place;
  const due = dueIncarnation(replica, unit);
  const victim = staying(clique, due).find(isDeleted);
  if (victim === undefined) return undefined;

  const ready = isReady(victim);
  const others = (ready ? serving : staying)(clique, due).filter((pod) => pod !== victim);
  const isDuplicate = others.some((pod) => indexOf(pod) === indexOf(victim));
  if (isDuplicate || isFailedPlacement(victim, context)) return undefined;
  if (isVictim(victim) && preemptorsOf(victim, context.view).length > 0) return undefined;
  // A create that a webhook has damaged is undone.
  if (wasDamaged(victim) && !context.history.ofPod(victim).everReady) return undefined;
  // A member's pods are ranks, so it keeps the lowest, Ready or not.
  const spare = unit ? indexOf(victim) >= clique.replicas : others.length >= clique.replicas;
  // A pod with claims goes with its index, once neither the size nor a surge reaches that.
  const reach =
    clique.replicas +
    (hasOpenUpdate(clique.object) ? Math.min(clique.replicas, budgetOf(place).surge) : 0);
  if (claimsOf(victim).length > 0 && indexOf(victim) >= reach) return undefined;
  const outdated = !isCurrent(victim, clique) && rolls(tree, replica);
  if (!outdated || unit !== undefined) {
    const late = outdated && !unit?.some(isUpToDate);
    if (spare || late || isRetiredSurge(victim, place)) return undefined;
    if (context.history.wasRestoredReady(victim))
      return violated("5 (restored pod lost)", `${metadata.name} came back Ready, and is wanted`);
    return ready ? violated(needless, `${metadata.name} is Ready and wanted`) : undefined;
  }
  const replaced =
    others.filter((pod) => isReady(pod) && isCurrent(pod, clique)).length >= clique.replicas;
  // An update gets its surge only once the status that opens it is stored.
  const isOpen = [place, asStored(place, context)].every((it) => hasOpenUpdate(it.clique.object));
  const surge = isOpen ? Math.min(clique.replicas, budgetOf(place).surge) : 0;
  const surplus = replaced || clique.pods.length > clique.replicas + surge;
  return surplus && spare ? undefined : { place, pod: victim };
}

/** All its other pods are Ready on the target, or are held by its partition, Ready or not. */
function isRetiredSurge(victim: Stored<Pod>, { replica, clique, unit }: Place): boolean {
  if (unit || !hasOpenUpdate(clique.object)) return false;
  const others = staying(clique, dueIncarnation(replica)).filter((pod) => pod !== victim);
  const updated = others.filter((pod) => isCurrent(pod, clique) && isReady(pod));
  const old = others.filter((pod) => !isCurrent(pod, clique));
  return updated.length + Math.min(old.length, askedPartition(clique)) >= clique.replicas;
}

/** The gang scheduler drops a gated pod that selects the wrong rack, and a gang that has bound only in part. */
function isFailedPlacement(victim: Stored<Pod>, { history, now, builtIn }: CheckContext): boolean {
  if (!builtIn) return false;
  if (isGated(victim)) return rackOf(victim) !== undefined;
  const hadItsMinute = Date.parse(victim.metadata.creationTimestamp ?? "") + 60_000 <= now;
  return hadItsMinute && !history.wasInWholeGang(victim);
}

/** A group replica beyond `replicas` may go at any time, unless it is a surge that others lean on. */
function retirement(place: Place): Violation | undefined {
  const { tree, replica, group, unit = [] } = place;
  if (!group || !hasOpenUpdate(group.object) || !rolls(tree, replica)) return undefined;
  const { surge, unavailable } = budgetOf(place);
  const isSurge = group.units.indexOf(unit) < group.replicas + Math.min(surge, group.replicas);
  const needed = servingUnits(replica, group).length <= group.replicas - unavailable;
  if (!isSurge || !needed || !unitServes(replica, unit) || hasOutlivedItsUse(place, group))
    return undefined;
  return violated(overBudget, `${group.name} still needs its surge`);
}

/** As for pods: every regular replica serves on the target, or is held by the partition, Ready or not. */
function hasOutlivedItsUse({ replica }: Place, group: Group): boolean {
  const regular = group.units.slice(0, group.replicas);
  const old = regular.filter((unit) => unit.some(hasChanged));
  const updated = regular.filter((unit) => !old.includes(unit) && unitServes(replica, unit));
  return updated.length + Math.min(old.length, askedPartition(group)) >= group.replicas;
}

function unitRestart(place: Place, context: CheckContext): Takedown | Violation | undefined {
  const { tree, replica, group, unit = [] } = place;
  if (group === undefined || unit.some((clique) => isOverdue(clique, place, context)))
    return undefined;
  if (takesItsShapeOnDelete(place) || mayMove(place, context)) return undefined;
  if (!unit.some(hasChanged) || !rolls(tree, replica)) {
    // A revert that comes after the order to restart finds pods that are current, but doomed.
    const due = dueIncarnation(replica, unit);
    const harmless = unit.every((clique) => serving(clique, due).length === 0);
    const message = `${place.clique.name}'s group replica is neither outdated nor breached for long`;
    return harmless ? undefined : violated(needless, message);
  }
  return { place };
}

/** It has lacked nodes in its required rack for two minutes. */
function mayMove({ tree, unit = [] }: Place, { now, builtIn }: CheckContext): boolean {
  const lacksNodes = ({ pods, minimum }: Clique) =>
    pods.filter((pod) => pod.spec.nodeName && !hasLostNode(pod)).length < minimum;
  return (
    builtIn &&
    tree.set.spec.template.topologyConstraint !== undefined &&
    unit.some(lacksNodes) &&
    unit.some((clique) => breachedSince(clique) + 120_000 <= now)
  );
}

function hasLostNode(pod: Stored<Pod>): boolean {
  return !isReady(pod) && pod.status?.containerStatuses?.[0]?.ready === true;
}

function takesItsShapeOnDelete({ tree, unit = [] }: Place): boolean {
  const hasLostPod = unit.some(({ pods, replicas }) => pods.length < replicas);
  const { type, paused } = tree.set.spec.updateStrategy ?? {};
  return type === "OnDelete" && !paused && hasLostPod && unit.some(hasOldShape);
}

function replicaRestart(place: Place, context: CheckContext): Violation | undefined {
  const { standalone, groups, index } = place.replica;
  // A member that is absent may come back at another size than the template's.
  const isDown = (member: Clique) => !member.object || isBreached(member);
  const lacksUnits = (group: Group) =>
    group.units.slice(0, group.replicas).filter((unit) => !unit.some(isDown)).length <
    group.minimum;
  const justified =
    (context.repacksWhole && mustRepack(place, "set")) ||
    standalone.some((clique) => isOverdue(clique, place, context)) ||
    groups.some((group) => lacksUnits(group) && breachIsOld(group, place, context));
  return justified
    ? undefined
    : violated(needless, `replica ${index} has no breach that is overdue`);
}

function isOverdue(clique: Clique, place: Place, context: CheckContext): boolean {
  return isBreached(clique) && breachIsOld(clique, place, context);
}

function breachIsOld(breached: Clique | Group, { tree }: Place, { now }: CheckContext): boolean {
  const delay = parseDuration(tree.set.spec.template.terminationDelay ?? "4h") ?? 0;
  return breachedSince(breached) + delay <= now;
}

function breachedSince({ object }: Clique | Group): number {
  const breach = object?.status?.conditions?.find(({ type }) => type === "MinAvailableBreached");
  return breach?.status === "True" ? Date.parse(breach.lastTransitionTime) : Infinity;
}

/** A half-taken coherent step keeps the base gang from being scheduled, and still lacks this unit. */
function isOwedToStep({ tree, replica, clique, unit }: Place, { view }: CheckContext): boolean {
  const isBound = (pod: Stored<Pod>) => pod.spec.nodeName !== undefined;
  const unscheduled = baseCliques(replica).filter(
    (it) => it.pods.filter(isBound).length < it.minimum,
  );
  const steps = view.all(podGangs).filter(({ metadata }) => stepSequence(metadata.name));
  return steps.some(({ metadata, spec }) => {
    const quotaOf = ({ name }: Clique) =>
      spec.podgroups.find((it) => it.name === name)?.minReplicas ?? 0;
    const joined = ({ pods }: Clique) => pods.filter((pod) => gangOf(pod) === metadata.name);
    const halfTaken = placesIn(tree).some((it) => !joined(it.clique).every(isBound));
    return (
      halfTaken &&
      unscheduled.some((it) => quotaOf(it) > 0) &&
      (unit ?? [clique]).some((it) => joined(it).length < quotaOf(it))
    );
  });
}
