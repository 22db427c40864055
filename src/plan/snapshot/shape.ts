/**
 * A set's shape. It places what labels can't, by name: gangs and owned resources, which don't carry
 * all their indices, and any object whose labels were damaged.
 */

import { type DefaultedTemplate, standaloneIn } from "../../api/defaults.ts";
import { podGangs } from "../../api/index.ts";
import { workloads } from "../../api/kueue.ts";
import { Component, Label, wholeNumber } from "../../api/labels.ts";
import { gangOfWorkload, scaledGangIndex, splitName, withoutEpoch } from "../../api/names.ts";
import { gangObjectsOf } from "../../backends/index.ts";
import { distinct, groupBy } from "../data/collections.ts";
import type { Address } from "./address.ts";
import type { RevisionRecord } from "./record.ts";
import type { ChildView, OwnedResourceView } from "./views.ts";

/** The roles of a revision, and how they are grouped. */
export interface SetShape {
  readonly set: string;
  /** The newest revision's own, where this one also has the roles of earlier ones. */
  readonly latest?: SetShape | undefined;
  readonly standalone: readonly string[];
  readonly groups: readonly {
    readonly name: string;
    /** The replica whose scaled gang has the number 0. No edit moves it, so none renames a gang. */
    readonly firstScaled: number;
    readonly cliqueNames: readonly string[];
  }[];
}

export function shapeOf(
  set: string,
  template: DefaultedTemplate,
  firstScaled: RevisionRecord["firstScaled"] = {},
): SetShape {
  const groups = (template.podCliqueScalingGroups ?? []).map(
    ({ name, minAvailable, cliqueNames }) => ({
      name,
      firstScaled: new Map(Object.entries(firstScaled)).get(name) ?? minAvailable,
      cliqueNames,
    }),
  );
  return { set, standalone: standaloneIn(template), groups };
}

/** What a new record must say for its groups to keep their gangs' names. `records` is newest first. */
export function firstScaledOf(
  records: readonly RevisionRecord[],
  { podCliqueScalingGroups = [] }: DefaultedTemplate,
): RevisionRecord["firstScaled"] {
  const known = records.flatMap(
    (record) => shapeOf("", record.template, record.firstScaled).groups,
  );
  const entries = podCliqueScalingGroups.flatMap(({ name, minAvailable }) => {
    const first = known.find((group) => group.name === name)?.firstScaled ?? minAvailable;
    return first === minAvailable ? [] : [[name, first] as const];
  });
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

type Recorded = Pick<RevisionRecord, "template" | "firstScaled">;

/** That of the first record, with the groups and members that only the others have: they may still run. */
export function shapeAcross(set: string, records: readonly [Recorded, ...Recorded[]]): SetShape {
  const shapes = records.map((it) => shapeOf(set, it.template, it.firstScaled));
  const namesakes = groupBy(
    shapes.flatMap((it) => it.groups),
    ({ name }) => name,
  );
  const groups = [...namesakes.values()].map((all) => ({
    ...all[0],
    cliqueNames: distinct(all.flatMap((it) => it.cliqueNames)),
  }));
  const standalone = distinct(shapes.flatMap((it) => it.standalone));
  return { set, standalone, groups, latest: shapes[0] };
}

/**
 * Labels that name a role outside the shape may have been edited, so they count only if the name
 * fits no other. Undefined if neither gives it a place.
 */
export function locate(shape: SetShape | undefined, view: ChildView): Address | undefined {
  const { address } = view;
  if (!shape || (address && hasRole(shape, address))) return address;
  return locateByName(shape, view) ?? address;
}

export function hasRole({ standalone, groups }: SetShape, { group, clique }: Address): boolean {
  const roles = group ? groups.find(({ name }) => name === group)?.cliqueNames : standalone;
  return roles !== undefined && (clique === undefined || roles.includes(clique));
}

function locateByName(shape: SetShape, view: ChildView): Address | undefined {
  switch (view.type) {
    case "pod":
      return locateClique(shape, view.clique);
    case "clique":
      return locateClique(shape, view.name);
    case "group":
      return locateGroup(shape, view.name);
    case "gang":
      return locateGang(shape, view.name);
    case "owned":
      return locateOwned(shape, view);
  }
}

export function locateClique(shape: SetShape, name: string): Address | undefined {
  const inSet = splitName(shape.set, name);
  if (!inSet) return undefined;
  const replica = inSet.index;
  if (shape.standalone.includes(inSet.rest)) return { replica, clique: inSet.rest };
  for (const group of shape.groups) {
    const inGroup = splitName(group.name, inSet.rest);
    if (inGroup && group.cliqueNames.includes(inGroup.rest)) {
      return { replica, group: group.name, groupReplica: inGroup.index, clique: inGroup.rest };
    }
  }
  return undefined;
}

function locateGroup(shape: SetShape, name: string): Address | undefined {
  const inSet = splitName(shape.set, name);
  const group = shape.groups.find((candidate) => candidate.name === inSet?.rest);
  return inSet && group && { replica: inSet.index, group: group.name };
}

/** Scaled gangs sit with their group replica; the base gang and all others with the set replica. */
export function locateGang(shape: SetShape, gang: string): Address | undefined {
  const served = withoutEpoch(shape.set, gang);
  const inSet = splitName(shape.set, served ?? gang);
  if (!inSet) return undefined;
  for (const group of shape.groups) {
    const groupReplica = scaledGangIndex(group.name, inSet.rest, served ? 0 : group.firstScaled);
    if (groupReplica === undefined) continue;
    if (served && groupReplica < group.firstScaled) break;
    return { replica: inSet.index, group: group.name, groupReplica, gang };
  }
  return { replica: inSet.index, gang };
}

function locateOwned(shape: SetShape, view: OwnedResourceView): Address | undefined {
  const { name, labels, controller, resource } = view;
  if (labels[Label.component] === Component.claim) return locateClaim(shape, view);
  if (resource === workloads) return locateGang(shape, gangOfWorkload(name));
  if (controller?.kind === podGangs.kind) return locateGang(shape, controller.name);
  if (gangObjectsOf(resource)) return locateGang(shape, name);
  return { replica: splitName(shape.set, name)?.index };
}

/** A claim's labels name the object that declares it. */
function locateClaim(shape: SetShape, { name, labels }: OwnedResourceView): Address | undefined {
  const { [Label.clique]: clique, [Label.group]: group } = labels;
  if (clique !== undefined) {
    const address = locateClique(shape, clique);
    return address && { ...address, podIndex: splitName(clique, name)?.index };
  }
  if (group === undefined) return { replica: wholeNumber(labels[Label.replicaIndex]) };
  const address = locateGroup(shape, group);
  return address && { ...address, groupReplica: wholeNumber(labels[Label.groupReplicaIndex]) };
}
