/**
 * Where an object belongs in its set, by its labels. No template is read, so an object is found
 * whatever its index, and even if its role has left the set.
 */
import type { StringMap } from "../../api/kubernetes/resource.ts";
import { Component, Label, wholeNumber } from "../../api/labels.ts";
import { groupReplicaName, replicaName, withoutPrefix } from "../../api/names.ts";

/** As deep as it goes: empty for what the whole set shares. Names are the template's. */
export interface Address {
  readonly replica?: number;
  readonly group?: string;
  readonly groupReplica?: number;
  readonly clique?: string;
  /** Of a claim that is made for one pod. */
  readonly podIndex?: number;
  readonly gang?: string;
}

/** Labels can be edited and names can't, so labels count only if they lead to the name. */
function componentAt(
  set: string,
  object: string,
  labels: StringMap,
): { readonly replica: number; readonly name: string } | undefined {
  const replica = wholeNumber(labels[Label.replicaIndex]);
  if (replica === undefined) return undefined;
  const name = withoutPrefix(replicaName(set, replica), object);
  return name === undefined ? undefined : { replica, name };
}

export function groupAddress(set: string, name: string, labels: StringMap): Address | undefined {
  const component = componentAt(set, name, labels);
  return component && { replica: component.replica, group: component.name };
}

/** Of the PodClique `name`, given its own labels or those of one of its pods. */
export function cliqueAddress(set: string, name: string, labels: StringMap): Address | undefined {
  const groupName = labels[Label.group];
  if (groupName === undefined) {
    const isStandalone = labels[Label.component] === Component.standaloneClique;
    const component = isStandalone ? componentAt(set, name, labels) : undefined;
    return component && { replica: component.replica, clique: component.name };
  }
  const { replica, group } = groupAddress(set, groupName, labels) ?? {};
  const groupReplica = wholeNumber(labels[Label.groupReplicaIndex]);
  if (group === undefined || groupReplica === undefined) return undefined;
  const clique = withoutPrefix(groupReplicaName(groupName, groupReplica), name);
  return clique === undefined ? undefined : { replica, group, groupReplica, clique };
}
