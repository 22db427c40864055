/** Invariant 2: rules 1, 2, 4 and 5 of updates, which say how much one may take down. */
import type { Pod } from "../../../src/api/kubernetes/index.ts";
import type { Stored } from "../model/kinds.ts";
import { versionOf } from "../scenario/manifest.ts";
import { type CheckContext, type Violation, violated } from "./check.ts";
import {
  type Clique,
  type Component,
  componentsOf,
  type Place,
  placesIn,
  type Replica,
  type Unit,
} from "./set-tree.ts";
import {
  budgetOf,
  dueIncarnation,
  hasChanged,
  hasOpenUpdate,
  incarnationOf,
  isAvailable,
  isCurrent,
  isPlaced,
  isReady,
  placedIn,
  replicaBudgetOf,
  rolls,
  serving,
  servingUnits,
  shortOf,
  staying,
  sumOver,
  targetOf,
  uidOf,
  unitServes,
} from "./unit-state.ts";

const minute = 60_000;

/** An update takes this pod of a standalone clique, or else the place's group replica. */
export interface Takedown {
  readonly place: Place;
  readonly pod?: Stored<Pod>;
}

/** The pods or group replicas that have served since `by`, and whether the victim is one. */
export function servingAround({ place, pod }: Takedown, by?: number) {
  const { replica, clique, group, unit } = place;
  const all: unknown[] = group
    ? servingUnits(replica, group, by)
    : serving(clique, dueIncarnation(replica), by);
  const hit = all.includes(pod ?? unit);
  return { hit, left: all.length - Number(hit) };
}

export function checkBudgets(takedown: Takedown, context: CheckContext): Violation | undefined {
  if (hasNothingToLose(takedown, context)) return undefined;
  const { place } = takedown;
  const { name, replicas } = place.group ?? place.clique;
  const { unavailable, surge, minReadyMilliseconds } = budgetOf(place);
  const excused = withoutRoomAllAlong(place, context);

  // Pods beyond the size of their clique are not replaced.
  const surplus = place.group ? 0 : Math.max(0, place.clique.pods.length - replicas - surge);
  const flying = inFlight(place) - excused - surplus;
  if (flying >= unavailable + surge) {
    return violated(
      "2 (in flight)",
      `${name} has ${flying} in flight, and its limit is ${unavailable + surge}`,
    );
  }
  const { hit, left } = servingAround(takedown, context.now - minReadyMilliseconds);
  const floor = replicas - excused - unavailable;
  if (hit && left < floor) {
    return violated(
      "2 (budget)",
      `${name} is left with ${left} available, of the ${floor} it must keep`,
    );
  }
  return checkSetBudget(takedown, context);
}

/** Rule 1: units that are missing or restarting, and new ones that don't serve. */
function inFlight(place: Place): number {
  const { replica, clique, group } = place;
  if (!group) {
    const pods = staying(clique, dueIncarnation(replica));
    const starting = pods.filter((pod) => isCurrent(pod, clique) && !isReady(pod));
    return Math.max(0, clique.replicas - pods.length) + starting.length;
  }
  const holdsTarget = ({ object, resized, regrouped }: Clique, target: string) =>
    object &&
    !resized &&
    !regrouped &&
    versionOf(object.spec.podSpec, object.metadata.annotations) === target;
  const isNew = (unit: Unit) =>
    unit.every(
      (it) =>
        holdsTarget(it, targetOf(it)) &&
        staying(it, dueIncarnation(replica, unit)).every((pod) => isCurrent(pod, it)),
    );
  const surge = Math.min(group.replicas, budgetOf(place).surge);
  return group.units
    .slice(0, group.replicas + surge)
    .filter((unit) => isNew(unit) && !unitServes(replica, unit)).length;
}

/** Rule 2. */
function hasNothingToLose({ place, pod }: Takedown, { now, history }: CheckContext): boolean {
  // Times are stored to the second.
  const editedAt = (history.updateStartOf(place.tree)?.at ?? -Infinity) + 1000;
  const isGivenUp = (it: Stored<Pod>, patience = 10 * minute) => {
    const { everReady, downSince, failingSince } = history.ofPod(it);
    return (
      !isReady(it) &&
      ((everReady ? failingSince : downSince) <= editedAt || downSince + patience <= now)
    );
  };
  const { replica, clique, unit = [] } = place;
  if (pod) {
    const left = clique.pods.filter((it) => isReady(it) || !isCurrent(it, clique));
    return isGivenUp(pod, left.length < clique.minimum ? minute : undefined);
  }
  if (unit.every(({ replicas }) => replicas === 0)) return true;
  const cannotServe = (member: Clique) =>
    staying(member, dueIncarnation(replica, unit)).filter((it) => !isGivenUp(it)).length <
    member.minimum;
  const startedAt = ({ object }: Clique) =>
    Math.max(
      Date.parse(object?.metadata.creationTimestamp ?? ""),
      dueIncarnation(replica, unit),
      incarnationOf(object),
    );
  const neverServed = (member: Clique) =>
    member.pods.filter(
      (it) => history.ofPod(it).everReady && incarnationOf(it) >= dueIncarnation(replica, unit),
    ).length < member.minimum &&
    (startedAt(member) <= editedAt || startedAt(member) + 10 * minute <= now);
  return unit.some((member) => member.object && (cannotServe(member) || neverServed(member)));
}

/** Rule 4: its units that have no node, as far as their role had as few when the update began. */
function withoutRoomAllAlong(
  { tree, replica, clique, group }: Place,
  { history }: CheckContext,
): number {
  const component = group ?? clique;
  const role = component.template.name;
  const hadRoom = history.updateStartOf(tree)?.placedUnits.get(role) ?? 0;
  const lacking = sumOver(tree, role, (_, it) => it.replicas) - hadRoom;
  return Math.max(0, Math.min(component.replicas - placedIn(replica, component), lacking));
}

/** It is short of other units than those that rule 4 excuses, such as a scale-out's without room. */
function lacksMoreThanRoom(place: Place, context: CheckContext): boolean {
  const { replica, clique, group } = place;
  const up = group ? servingUnits(replica, group) : serving(clique, dueIncarnation(replica));
  return up.length + withoutRoomAllAlong(place, context) < (group ?? clique).replicas;
}

/** The set's status gives it the turn, and a role that it updates has units on the target already. */
function goesOnInTurn({ tree, replica }: Place): boolean {
  const turns = tree.set.status?.updateProgress?.currentlyUpdating ?? [];
  const hasNewUnit = (it: Component) =>
    "units" in it
      ? it.units.some((unit) => unit.every((member) => member.object && !hasChanged(member)))
      : it.pods.some((pod) => isCurrent(pod, it));
  return (
    turns.some((it) => it.replicaIndex === replica.index) &&
    componentsOf(replica).some((it) => hasOpenUpdate(it.object) && hasNewUnit(it))
  );
}

/** Rule 5. */
function checkSetBudget(takedown: Takedown, context: CheckContext): Violation | undefined {
  const { history } = context;
  const { tree, replica, group, clique } = takedown.place;
  const limit = replicaBudgetOf(tree.set);
  const others = tree.replicas.filter((it) => it !== replica);
  const refusal = (what: string, by: readonly Replica[]) =>
    violated(
      "2 (budget of set replicas)",
      `replica ${replica.index} ${what} ${by.map((it) => it.index)}`,
    );

  const isInFlight = (it: Replica) =>
    rolls(tree, it) &&
    componentsOf(it).some((part) => hasOpenUpdate(part.object) && history.wasTouched(uidOf(part)));
  // Its status may lag: one that serves whole on the target is no longer in flight.
  const hasArrived = (it: Replica) =>
    shortOf("replicas", it).length === 0 &&
    placesIn(tree).every(
      ({ replica, clique }) =>
        replica !== it || (!clique.resized && clique.pods.every((pod) => isCurrent(pod, clique))),
    );
  const flying = others.filter((it) => isInFlight(it) && !hasArrived(it));
  const begins = !history.hasBegun(replica) && !goesOnInTurn(takedown.place);
  if (begins && flying.length >= limit) return refusal("begins beside", flying);

  const { hit, left } = servingAround(takedown);
  const { replicas, minimum } = group ?? clique;
  if (!hit || left >= replicas || !isAvailable(replica)) return undefined;
  const isDisrupted = (it: Replica) =>
    isInFlight(it) &&
    placesIn(tree).some(
      (place) =>
        place.replica === it &&
        history.disrupted(tree, it.index).includes(uidOf(place.group ?? place.clique)) &&
        lacksMoreThanRoom(place, context),
    );
  const down = others.filter((it) => isDisrupted(it) || (left < minimum && !isAvailable(it)));
  const lacking = tree.replicas.length - (history.updateStartOf(tree)?.placedReplicas ?? 0);
  const excused = Math.min(down.filter((it) => !isPlaced(it)).length, Math.max(0, lacking));
  return down.length - excused < limit ? undefined : refusal("is disrupted beside", down);
}
