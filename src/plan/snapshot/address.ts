import type { DefaultedTemplate } from "../../api/defaults.ts";
import { Component, Label } from "../../api/labels.ts";
import { afterEpoch, splitName } from "../../api/names.ts";
import { wholeNumber } from "./project.ts";
import type { ChildView, OwnedResourceView } from "./views.ts";

/** As much of a set as decides what its children are called. */
export interface SetShape {
  readonly set: string;
  readonly standalone: readonly string[];
  /** The cliques that make claims for each pod. */
  readonly claiming: readonly string[];
  readonly groups: readonly {
    readonly name: string;
    readonly minAvailable: number;
    readonly cliqueNames: readonly string[];
  }[];
}

/** Where an object sits in its set: as deep as it goes. Empty for the set's own companions. */
export interface Address {
  readonly replica?: number;
  readonly group?: string;
  readonly groupReplica?: number;
  readonly clique?: string;
  /** In a clique that makes claims for each pod. */
  readonly podIndex?: number;
  readonly gang?: string;
}

export function shapeOf(set: string, template: DefaultedTemplate): SetShape {
  const groups = (template.podCliqueScalingGroups ?? []).map(
    ({ name, minAvailable, cliqueNames }) => ({ name, minAvailable, cliqueNames }),
  );
  const standalone = template.cliques
    .map((clique) => clique.name)
    .filter((name) => !groups.some((group) => group.cliqueNames.includes(name)));
  const claiming = template.cliques
    .filter((clique) => clique.resourceSharing?.some(({ scope }) => scope === "PerReplica"))
    .map((clique) => clique.name);
  return { set, standalone, claiming, groups };
}

/** Undefined for a name that the set would never generate. */
export function locate(shape: SetShape, view: ChildView): Address | undefined {
  switch (view.type) {
    case "pod":
      return locateInClique(shape, view.clique, view.index);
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

function locateClique(shape: SetShape, name: string): Address | undefined {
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

function locateInClique(
  shape: SetShape,
  clique: string,
  podIndex: number | undefined,
): Address | undefined {
  const address = locateClique(shape, clique);
  return shape.claiming.includes(address?.clique ?? "") ? { ...address, podIndex } : address;
}

function locateGroup(shape: SetShape, name: string): Address | undefined {
  const inSet = splitName(shape.set, name);
  const group = shape.groups.find((candidate) => candidate.name === inSet?.rest);
  return inSet && group && { replica: inSet.index, group: group.name };
}

/** Scaled gangs sit with their group replica; the base gang and all others with the set replica. */
export function locateGang(shape: SetShape, gang: string): Address | undefined {
  const inSet = splitName(shape.set, gang);
  if (!inSet) return undefined;
  const inEpoch = afterEpoch(inSet.rest);
  for (const group of shape.groups) {
    const inGroup = splitName(group.name, inEpoch ?? inSet.rest);
    if (inGroup?.rest !== "") continue;
    const groupReplica = inGroup.index + (inEpoch === undefined ? group.minAvailable : 0);
    if (groupReplica < group.minAvailable) break;
    return { replica: inSet.index, group: group.name, groupReplica, gang };
  }
  return { replica: inSet.index, gang };
}

function locateOwned(shape: SetShape, view: OwnedResourceView): Address | undefined {
  const component = view.labels[Label.component];
  if (component === Component.claim) return locateClaim(shape, view);
  if (view.resource.kind === "PodGroup") return locateGang(shape, view.name);
  return { replica: splitName(shape.set, view.name)?.index };
}

function locateClaim(shape: SetShape, { name, labels }: OwnedResourceView): Address | undefined {
  const clique = labels[Label.clique];
  if (clique !== undefined) return locateInClique(shape, clique, splitName(clique, name)?.index);
  const group = labels[Label.group];
  if (group === undefined) return { replica: wholeNumber(labels[Label.replicaIndex]) };
  const address = locateGroup(shape, group);
  return address && { ...address, groupReplica: wholeNumber(labels[Label.groupReplicaIndex]) };
}
