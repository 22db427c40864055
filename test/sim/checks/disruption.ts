/** Invariants 2 and 5: what the operator may take down, and why. */
import { podCliqueScalingGroups, podCliques, podGangs } from "../../../src/api/index.ts";
import { parseDuration } from "../../../src/api/kubernetes/duration.ts";
import { type Pod, pods } from "../../../src/api/kubernetes/index.ts";
import { stepSequence } from "../../../src/api/names.ts";
import type { Stored } from "../model/kinds.ts";
import {
  baseCliques,
  type Clique,
  type Group,
  isExtra,
  type Place,
  placesIn,
  type Replica,
} from "./census.ts";
import { type Intent, type Moment, type Rule, type Violation, violated } from "./rule.ts";
import {
  budgetOf,
  dueIncarnation,
  gangOf,
  hasChanged,
  hasOpenUpdate,
  incarnationOf,
  indexOf,
  isAvailable,
  isBreached,
  isCurrent,
  isUpToDate,
  replicaBudgetOf,
  rolls,
  serving,
  servingUnits,
  shortOf,
  uidOf,
  unitServes,
} from "./standing.ts";

const overBudget = "2 (budget)";
const needless = "5 (needless deletion)";

/** An update takes a serving pod or group replica from this place. */
export interface Takedown {
  readonly place: Place;
  /** How many of the clique's pods or the group's replicas serve afterwards. */
  readonly left: number;
  /** The same, counting only those past `minReadySeconds`; absent if the victim isn't. */
  readonly availableLeft: number | undefined;
}

export function disruption(enforced: boolean): Rule {
  return (intent, moment) => {
    const found = classify(intent, moment);
    if (!found || !("place" in found)) return found;
    return enforced && isOwedToStep(found.place, moment) ? undefined : checkBudgets(found, moment);
  };
}

export function takedownIn(intent: Intent, moment: Moment): Takedown | undefined {
  const found = classify(intent, moment);
  return found && "place" in found ? found : undefined;
}

function classify({ before, after }: Intent, moment: Moment): Takedown | Violation | undefined {
  if (before === undefined) return undefined;
  if (before.kind === pods.kind) return after ? undefined : podDeletion(before, moment);
  if (before.kind !== podCliques.kind && before.kind !== podCliqueScalingGroups.kind)
    return undefined;
  if (after && incarnationOf(after) <= incarnationOf(before)) return undefined;

  const holds = (it: Clique | Group | undefined) =>
    it?.object?.metadata.uid === before.metadata.uid;
  const place = placesIn(moment.census()).find(
    ({ clique, group }) => holds(clique) || holds(group),
  );
  if (place === undefined) return undefined;
  const isMember = place.unit !== undefined && holds(place.clique);
  if (after === undefined)
    return isMember && isExtra(place) ? retirement(place) : stillWanted(before);
  if (incarnationOf(after) <= dueIncarnation(place.replica, isMember ? place.unit : []))
    return undefined;
  return isMember ? unitRestart(place, moment) : replicaRestart(place, moment);
}

function stillWanted({ metadata }: Stored): Violation {
  return violated(needless, `${metadata.name} is still wanted`);
}

function podDeletion({ metadata }: Stored, moment: Moment): Takedown | Violation | undefined {
  const isVictim = (pod: Stored<Pod>) => pod.metadata.uid === metadata.uid;
  const place = placesIn(moment.census()).find(({ clique }) => clique.pods.some(isVictim));
  if (place === undefined || isExtra(place)) return undefined;
  const { census, replica, clique, unit } = place;
  const due = dueIncarnation(replica, unit);
  const victim = serving(clique, due).find(isVictim);
  if (victim === undefined) return undefined;

  const others = serving(clique, due).filter((pod) => pod !== victim);
  const isDuplicate = others.some((pod) => indexOf(pod) === indexOf(victim));
  if (isDuplicate || isFailedPlacement(place)) return undefined;
  const outdated = !isCurrent(victim, clique) && rolls(census, replica);
  if (!outdated || unit !== undefined) {
    const spare = others.length >= clique.replicas;
    const late = outdated && !unit?.some(isUpToDate);
    return spare || late ? undefined : violated(needless, `${metadata.name} is Ready and wanted`);
  }
  const available = serving(clique, due, moment.now - budgetOf(place).minReadyMilliseconds);
  const surge = hasOpenUpdate(clique.object) ? budgetOf(place).surge : 0;
  const surplus = clique.pods.length > clique.replicas + surge;
  if (surplus && others.length >= clique.replicas) return undefined;
  const availableLeft = available.includes(victim) ? available.length - 1 : undefined;
  return { place, left: others.length, availableLeft };
}

/** Built-in placement starts a gang over when the scheduler refuses part of its first placement. */
function isFailedPlacement({ census, replica }: Place): boolean {
  return placesIn(census).some(
    (it) =>
      it.replica === replica &&
      it.clique.pods.some((pod) => pod.spec.affinity && !pod.spec.nodeName),
  );
}

/** A group replica beyond `replicas` may go at any time, unless it is a surge that others lean on. */
function retirement(place: Place): Violation | undefined {
  const { census, replica, group, unit = [] } = place;
  if (!group || !hasOpenUpdate(group.object) || !rolls(census, replica)) return undefined;
  const { surge, unavailable } = budgetOf(place);
  const isSurge = group.units.indexOf(unit) < group.replicas + Math.min(surge, group.replicas);
  const needed = servingUnits(replica, group).length <= group.replicas - unavailable;
  if (!isSurge || !needed || !unitServes(replica, unit)) return undefined;
  return violated(overBudget, `${group.name} still needs its surge`);
}

function unitRestart(place: Place, moment: Moment): Takedown | Violation | undefined {
  const { census, replica, group, unit = [] } = place;
  if (group === undefined || unit.some((clique) => isOverdue(clique, place, moment)))
    return undefined;
  if (!unit.some(hasChanged) || !rolls(census, replica)) {
    // A revert that comes after the order to restart finds pods that are current, but doomed.
    const due = dueIncarnation(replica, unit);
    const harmless = unit.every((clique) => serving(clique, due).length === 0);
    const message = `${place.clique.name}'s group replica is neither outdated nor breached for long`;
    return harmless ? undefined : violated(needless, message);
  }
  if (!unitServes(replica, unit)) return undefined;
  const available = servingUnits(replica, group, moment.now - budgetOf(place).minReadyMilliseconds);
  const availableLeft = available.includes(unit) ? available.length - 1 : undefined;
  return { place, left: servingUnits(replica, group).length - 1, availableLeft };
}

function replicaRestart(place: Place, moment: Moment): Violation | undefined {
  const { standalone, groups, index } = place.replica;
  const lacksUnits = (group: Group) =>
    group.units.slice(0, group.replicas).filter((unit) => !unit.some(isBreached)).length <
    group.minimum;
  const justified =
    standalone.some((clique) => isOverdue(clique, place, moment)) ||
    groups.some((group) => lacksUnits(group) && breachIsOld(group, place, moment));
  return justified
    ? undefined
    : violated(needless, `replica ${index} has no breach that is overdue`);
}

function isOverdue(clique: Clique, place: Place, moment: Moment): boolean {
  return isBreached(clique) && breachIsOld(clique, place, moment);
}

function breachIsOld({ object }: Clique | Group, { census }: Place, { now }: Moment): boolean {
  const breach = object?.status?.conditions?.find(({ type }) => type === "MinAvailableBreached");
  const delay = parseDuration(census.set.spec.template.terminationDelay ?? "4h") ?? 0;
  return breach?.status === "True" && Date.parse(breach.lastTransitionTime) + delay <= now;
}

/** A half-taken coherent step keeps the base gang from being scheduled, and still lacks this unit. */
function isOwedToStep({ census, replica, clique, unit }: Place, { picture }: Moment): boolean {
  const isBound = (pod: Stored<Pod>) => pod.spec.nodeName !== undefined;
  const unscheduled = baseCliques(replica).filter(
    (it) => it.pods.filter(isBound).length < it.minimum,
  );
  const steps = picture.all(podGangs).filter(({ metadata }) => stepSequence(metadata.name));
  return steps.some(({ metadata, spec }) => {
    const quotaOf = ({ name }: Clique) =>
      spec.podgroups.find((it) => it.name === name)?.minReplicas ?? 0;
    const joined = ({ pods }: Clique) => pods.filter((pod) => gangOf(pod) === metadata.name);
    const halfTaken = placesIn(census).some((it) => !joined(it.clique).every(isBound));
    return (
      halfTaken &&
      unscheduled.some((it) => quotaOf(it) > 0) &&
      (unit ?? [clique]).some((it) => joined(it).length < quotaOf(it))
    );
  });
}

/** Its update is open and it lacks units, which the operator can't tell from having the turn. */
function isShortInMidUpdate(replica: Replica): boolean {
  const short = shortOf("replicas", replica);
  return [...replica.standalone, ...replica.groups].some(
    (it) => hasOpenUpdate(it.object) && short.includes(uidOf(it)),
  );
}

function checkBudgets(
  { place, left, availableLeft }: Takedown,
  { past }: Moment,
): Violation | undefined {
  const { census, replica } = place;
  const { name, replicas, minimum } = place.group ?? place.clique;
  const floor = replicas - budgetOf(place).unavailable;
  if (availableLeft !== undefined && availableLeft < floor) {
    return violated(
      overBudget,
      `${name} is left with ${availableLeft} available, of the ${floor} it must keep`,
    );
  }
  if (left >= replicas) return undefined;

  const disrupted = past.disrupted(census.set.metadata.uid);
  // A replica that serves nothing costs nothing. One that a partition now holds has lost its turn.
  if (disrupted.has(replica.index) || !isAvailable(replica)) return undefined;
  const mayHaveTurn = isShortInMidUpdate(replica);
  const isDisrupted = (other: Replica) =>
    !mayHaveTurn &&
    shortOf("replicas", other).some((uid) => disrupted.get(other.index)?.includes(uid));
  const down = census.replicas.filter(
    (other) =>
      other !== replica &&
      ((rolls(census, other) && isDisrupted(other)) || (left < minimum && !isAvailable(other))),
  );
  if (down.length < replicaBudgetOf(census.set)) return undefined;
  const message = `replica ${replica.index} is disrupted while ${down.map((it) => it.index)} still is`;
  return violated("2 (budget of set replicas)", message);
}
