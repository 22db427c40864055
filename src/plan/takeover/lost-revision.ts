/**
 * Rebuilds a deleted revision that alone had a role which still runs. Without one, that role would
 * be dropped from every set replica at once, and not repaired where it is held.
 */

import { Annotation } from "../../api/labels.ts";
import { withoutPrefix } from "../../api/names.ts";
import { sumOf } from "../data/collections.ts";
import type { RevisionRecord } from "../snapshot/record.ts";
import {
  firstScaledOf,
  hasRole,
  locateClique,
  type SetShape,
  shapeAcross,
} from "../snapshot/shape.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import type { GroupReplicaNode, ReplicaNode } from "../snapshot/tree.ts";
import { childOf, isUpdating, type SetView } from "../snapshot/views.ts";
import { firstLayout, layoutName, layoutOf } from "../spec/layouts.ts";
import { removedHash } from "../spec/roles.ts";
import { hashOf } from "../spec/templates.ts";
import { isIn, type RunningClique } from "./lost-role.ts";
import { recordedClique, templateOf, type Unit } from "./lost-template.ts";

/** Its status vouches that nothing runs but its template. */
export function hasNoOldUnits({ generation, status }: SetView): boolean {
  return (
    status?.observedGeneration === generation &&
    status.currentRevision === status.updateRevision &&
    !isUpdating(status)
  );
}

/** `latest` is the record of the set's template, stored or not. Undefined if no role lacks a record. */
export function rebuildRevision(
  snapshot: Snapshot,
  latest: RevisionRecord,
): RevisionRecord | undefined {
  const { set, tree, revisions } = snapshot;
  if (hasNoOldUnits(set)) return undefined;
  const records = revisions.flatMap(({ record }) => record ?? []);
  const shape = shapeAcross(set.name, [latest, ...records]);
  const all = tree.replicas.values().flatMap((replica) => unitsIn(set, replica));
  const first = all.find((unit) => isLost(unit, shape, records));
  if (!first) return undefined;

  const layout = layoutRunBy(first);
  // Those in their turn already have the new startup order.
  const units = all
    .filter((unit) => layoutRunBy(unit) === layout)
    .sort((a, b) => Number(isInTurn(a)) - Number(isInTurn(b)));
  const lost = units.filter((unit) => isLost(unit, shape, records));
  const kept = units.filter((unit) => !mayHaveJoined(unit, shape));
  const chosen = onePerRole([...mostTelling(lost), ...kept]);
  const template = templateOf(snapshot, chosen, shape, records);
  const cliqueHashes = Object.fromEntries(chosen.flat().map((it) => [it.name, it.view.hash]));
  // Holds and routing labels go by the name that it had.
  const { currentRevision = "" } = set.status ?? {};
  const wasCurrent = !revisions.some(({ name }) => name === currentRevision);
  return {
    ...latest,
    rebuilt: true,
    generationHash:
      (wasCurrent && withoutPrefix(set.name, currentRevision)) ||
      hashOf(JSON.stringify([cliqueHashes, layout])),
    cliqueHashes,
    layout: layout === firstLayout ? undefined : layout,
    firstScaled: firstScaledOf(records, template),
    template,
  };
}

function unitsIn(set: SetView, replica: ReplicaNode): Unit[] {
  const running = (unit: GroupReplicaNode, group?: RunningClique["group"]): RunningClique[] =>
    [...unit.cliques].flatMap(([name, node]) => {
      const view = childOf(group?.view ?? set, node.clique);
      return view && view.hash !== removedHash ? { name, view, node, unit, replica, group } : [];
    });
  const groupReplicas = [...replica.groups].flatMap(([name, { group, replicas }]) => {
    const view = childOf(set, group);
    return view ? replicas.values().map((it) => running(it, { name, view })) : [];
  });
  return [...running(replica).map((it) => [it]), ...groupReplicas].flatMap(([first, ...rest]) =>
    first ? [[first, ...rest] as const] : [],
  );
}

/** A stray object, such as a copy that someone made, belongs to a layout or to peers that are on record. */
function isLost(unit: Unit, shape: SetShape, records: readonly RevisionRecord[]): boolean {
  const [{ group }] = unit;
  if (unit.every((clique) => isIn(shape, clique))) return false;
  return group && hasRole(shape, { group: group.name })
    ? !unit.some((clique) => recordedClique(clique, records))
    : !records.some((it) => layoutName(it) === layoutRunBy(unit));
}

/** In a set replica's turn, the one that it comes from. */
function layoutRunBy([{ view, group }]: Unit): string {
  const component = group?.view ?? view;
  return component.annotations[Annotation.previousLayout] ?? layoutOf(component);
}

function isInTurn([{ view, group }]: Unit): boolean {
  return Annotation.previousLayout in (group?.view ?? view).annotations;
}

/** In a set replica's turn, the roles that it gains share no gang with those that it loses. */
function mayHaveJoined(unit: Unit, shape: SetShape): boolean {
  if (!isInTurn(unit)) return false;
  const [{ view, replica }] = unit;
  const lists = [...replica.gangs.values()].map((it) => it.gang?.spec.podgroups ?? []);
  const own = lists.find((podgroups) => podgroups.some(({ name }) => name === view.name));
  return !own?.some(({ name }) => !locateClique(shape, name));
}

/** First those with the most pods and claims to read from. */
function mostTelling(units: readonly Unit[]): Unit[] {
  const countOf = (unit: Unit): number =>
    sumOf(unit, ({ node }) => Math.sign(node.live.size) + Math.sign(node.volumeClaims.size));
  return units.toSorted((a, b) => countOf(b) - countOf(a));
}

/** A clique that moves into or out of a group runs in both places, and is taken from the first. */
function onePerRole(units: readonly Unit[]): Unit[] {
  const taken = new Set<string>();
  return units.filter((unit) => {
    const keys = unit.flatMap(({ name, group }) => [name, ...(group ? [`${group.name}/`] : [])]);
    if (keys.some((key) => taken.has(key))) return false;
    for (const key of keys) taken.add(key);
    return true;
  });
}
