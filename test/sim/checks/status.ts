/** Invariants 1 and 7: what a status may claim, and how large it may be. */
import type { Stored } from "../model/kinds.ts";
import { type Check, violated } from "./check.ts";
import { restsAtPartition } from "./partitions.ts";
import { mustRepack } from "./reshaping.ts";
import { type Component, componentsOf, isExtra, type Place, placesIn } from "./set-tree.ts";
import { dueIncarnation, incarnationOf, isUpToDate, rolls } from "./unit-state.ts";

interface Progressing {
  readonly observedGeneration?: number;
  readonly updateProgress?: { readonly updateEndedAt?: string };
}

const statusOf = (object: Stored | undefined): Progressing => object?.status ?? {};

/** A partition among pods that must restart together holds them all. */
function isHeldWhole(place: Place): boolean {
  const hasPartition = ({ template }: Component) => Boolean(template.rollingUpdate?.partition);
  return (
    (mustRepack(place, "set") && componentsOf(place.replica).some(hasPartition)) ||
    (!place.group && mustRepack(place, "clique") && hasPartition(place.clique))
  );
}

export const updateEnd: Check = ({ before, after }, context) => {
  const [was, now] = [statusOf(before), statusOf(after)];
  const ended = now.updateProgress?.updateEndedAt;
  if (after === undefined || ended === undefined) return undefined;
  // A set that acknowledges an edit while its last update stands ended claims that it is done too.
  const acknowledges =
    after.kind === "PodCliqueSet" && now.observedGeneration !== was.observedGeneration;
  if (ended === was.updateProgress?.updateEndedAt && !acknowledges) return undefined;

  // A member makes no more pods as it is, once its group replica is scaled away or ordered to restart.
  const isSpent = (it: Place) =>
    isExtra(it) ||
    (it.unit && incarnationOf(it.clique.object) < dueIncarnation(it.replica, it.unit));
  const places = placesIn(context.tree()).filter((it) => !isSpent(it) || it.clique.pods.length > 0);
  // A component gives up its turn at its partition. The set's update stays open.
  const due =
    after.kind === "PodCliqueSet"
      ? places
      : places.filter((it) => !restsAtPartition(it) && !(context.repacksWhole && isHeldWhole(it)));
  const stale = due.find(
    ({ tree, replica, clique, group }) =>
      [tree.set, group?.object, clique.object].some(
        (it) => it?.metadata.uid === after.metadata.uid,
      ) &&
      rolls(tree, replica) &&
      ((group ?? clique).removed ? after.kind === "PodCliqueSet" : !isUpToDate(clique)),
  );
  return stale && violated("1 (ended early)", `${stale.clique.name} still has outdated pods`);
};

const boundedLists = new Set([
  "conditions",
  "lastErrors",
  "currentlyUpdating",
  "schedulerTopologyStatuses",
]);
const longestList = 5;
const mostBytes = 2_048;

/** Scenarios are too small for growth to show in bytes, so any list that could grow is refused. */
export const statusSize: Check = ({ before, after }) => {
  if (after?.status === undefined || after.status === before?.status) return undefined;
  // Its lists are the kubelet's, and one pod's.
  if (after.kind === "Pod") return undefined;
  let growing: string | undefined;
  const { length } = JSON.stringify(after.status, (key, value) => {
    if (Array.isArray(value) && !(boundedLists.has(key) && value.length <= longestList))
      growing = key;
    return value;
  });
  if (growing) return violated("7 (status size)", `the list ${growing} can grow with the fleet`);
  return length > mostBytes ? violated("7 (status size)", `${length} bytes`) : undefined;
};
