/** How pods, units and replicas are doing, and what the set's fields allow. */
import type { PodCliqueSet, RollingUpdate } from "../../../src/api/index.ts";
import type { Pod } from "../../../src/api/kubernetes/index.ts";
import { Annotation, gangGate, Label } from "../../../src/api/labels.ts";
import type { Stored } from "../model/kinds.ts";
import { versionOf } from "../scenario/manifest.ts";
import { annotationOf, labelOf } from "../world/damaged-metadata.ts";
import {
  type Clique,
  type Component,
  componentsOf,
  type Group,
  type Place,
  type Replica,
  type SetTree,
  type Unit,
} from "./set-tree.ts";

export function readySince({ status }: Stored<Pod>): number {
  const condition = status?.conditions?.find(({ type }) => type === "Ready");
  return condition?.status === "True" ? Date.parse(condition.lastTransitionTime ?? "") : Infinity;
}

export const isReady = (pod: Stored<Pod>) => readySince(pod) < Infinity;
export const isGated = ({ spec }: Stored<Pod>) =>
  spec.schedulingGates?.some(({ name }) => name === gangGate) === true;
export const isUnschedulable = ({ status }: Pod) =>
  status?.conditions?.some((it) => it.type === "PodScheduled" && it.reason === "Unschedulable") ===
  true;
export const isVictim = ({ status }: Pod) =>
  status?.conditions?.some(
    (it) =>
      it.type === "DisruptionTarget" &&
      it.status === "True" &&
      it.reason === "PreemptionByScheduler",
  ) === true;
export const indexOf = (pod: Stored<Pod>) => Number(labelOf(pod, Label.podIndex));
export const gangOf = (object: Stored) => labelOf(object, Label.gang) ?? "";

export const targetOf = ({ template }: Clique) =>
  versionOf(template.spec.podSpec, template.annotations);

export function isCurrent({ spec, metadata }: Stored<Pod>, clique: Clique): boolean {
  return versionOf(spec, metadata.annotations) === targetOf(clique);
}

export const isUpToDate = (clique: Clique) =>
  !clique.resized && clique.pods.every((pod) => !clique.regrouped && isCurrent(pod, clique));

/** A member without pods has only its own spec to say which template it is on. */
export function hasChanged(clique: Clique): boolean {
  const { object, pods } = clique;
  if (pods.length > 0 || object === undefined || clique.resized) return !isUpToDate(clique);
  return versionOf(object.spec.podSpec, object.metadata.annotations) !== targetOf(clique);
}

/** Whether an update may take anything down in this replica. */
export function rolls({ set }: SetTree, { rank }: Replica): boolean {
  const { type, paused, partition = 0 } = set.spec.updateStrategy ?? {};
  return type !== "OnDelete" && !paused && rank >= partition;
}

export function incarnationOf(object: Stored | undefined): number {
  return Number((object && annotationOf(object, Annotation.incarnation)) ?? 0);
}

/** Pods below this have been ordered to restart, with their group replica or their set replica. */
export function dueIncarnation(replica: Replica, unit: Unit = []): number {
  const holders = [...replica.standalone, ...replica.groups, ...unit];
  const objects = [...holders.map(({ object }) => object), ...(unit[0]?.formerPeers ?? [])];
  return Math.max(...objects.map((it) => (restartsAlone(it) ? 0 : incarnationOf(it))));
}

/** Once its group replica has restarted, a member that is resized to 0 is no part of the minimum. */
export function isLeaving(replica: Replica, member: Clique): boolean {
  if (!member.resized || member.template.spec.replicas !== 0) return false;
  const unit = replica.groups.flatMap(({ units }) => units).find((it) => it.includes(member));
  return incarnationOf(member.object) < dueIncarnation(replica, unit);
}

export function restartsAlone(object: Stored | undefined): boolean {
  return object?.metadata.annotations?.[Annotation.restartsAlone] !== undefined;
}

/** Its pods that have not been ordered to restart. */
export function staying(clique: Clique, due: number): Stored<Pod>[] {
  const least = Math.max(due, incarnationOf(clique.object));
  return clique.pods.filter((pod) => incarnationOf(pod) >= least);
}

/** Ready since `by` or earlier, and not ordered to restart. */
export function serving(clique: Clique, due: number, by = Number.MAX_VALUE): Stored<Pod>[] {
  return staying(clique, due).filter((pod) => readySince(pod) <= by);
}

export function unitServes(replica: Replica, unit: Unit, by?: number): boolean {
  const due = dueIncarnation(replica, unit);
  const hasMinimum = (it: Clique) => serving(it, due, by).length >= it.minimum;
  return unit.every((it) => it.object && (hasMinimum(it) || isLeaving(replica, it)));
}

export function servingUnits(replica: Replica, group: Group, by?: number): Unit[] {
  return group.units.filter((unit) => unitServes(replica, unit, by));
}

export const uidOf = ({ object }: Clique | Group) => object?.metadata.uid ?? "";

/** The UIDs of the cliques and groups that lack their minimum, or some of their replicas. */
export function shortOf(need: "minimum" | "replicas", replica: Replica, among?: "all"): string[] {
  const due = dueIncarnation(replica);
  return [
    ...replica.standalone.filter((clique) => serving(clique, due).length < clique[need]),
    ...replica.groups.filter((group) => servingUnits(replica, group).length < group[need]),
  ]
    .filter((it) => among === "all" || !it.joining || replica.hasLostOldRole)
    .map(uidOf);
}

/** How many of its units have their nodes. */
export function placedIn(replica: Replica, component: Component): number {
  const bound = (clique: Clique, unit?: Unit) =>
    staying(clique, dueIncarnation(replica, unit)).filter((pod) => pod.spec.nodeName).length;
  const placed =
    "units" in component
      ? component.units.filter((unit) =>
          unit.every((it) => it.object && bound(it, unit) >= it.minimum),
        ).length
      : bound(component);
  return Math.min(placed, component.replicas);
}

/** Adds up one role over all set replicas. */
export function sumOver(
  { replicas }: SetTree,
  role: string,
  count: (replica: Replica, component: Component) => number,
): number {
  return replicas
    .flatMap((replica) =>
      componentsOf(replica)
        .filter((it) => it.template.name === role)
        .map((it) => count(replica, it)),
    )
    .reduce((sum, it) => sum + it, 0);
}

export const isPlaced = (replica: Replica) =>
  componentsOf(replica).every((it) => it.object && placedIn(replica, it) >= it.minimum);

export const isAvailable = (replica: Replica) => shortOf("minimum", replica).length === 0;

/** A pod that is only slow to start, and has never crashed, counts as sound. */
export function isBreached(clique: Clique): boolean {
  const sound = clique.pods.filter((pod) => {
    const [container] = pod.status?.containerStatuses ?? [];
    return pod.spec.nodeName && (isReady(pod) || !(container?.started || container?.restartCount));
  });
  return sound.length < clique.minimum;
}

function amount(value: number | string, of: number, round: (share: number) => number): number {
  return typeof value === "number" ? value : round((Number.parseInt(value, 10) * of) / 100);
}

export interface Budget {
  readonly unavailable: number;
  readonly surge: number;
  readonly minReadyMilliseconds: number;
}

/** Of the place's group, or else of its standalone clique. */
export function budgetOf({ tree, clique, group }: Place): Budget {
  const { replicas, minimum, template } = group ?? clique;
  const pace: RollingUpdate = template.rollingUpdate ?? {};
  const surge = amount(pace.maxSurge ?? 0, replicas, Math.ceil);
  const coherent = tree.set.spec.updateStrategy?.type === "Coherent";
  const least = Math.max(coherent ? minimum : 0, surge > 0 ? 0 : 1);
  return {
    surge,
    unavailable: Math.max(least, amount(pace.maxUnavailable ?? 1, replicas, Math.floor)),
    minReadyMilliseconds: (pace.minReadySeconds ?? 0) * 1000,
  };
}

export function replicaBudgetOf({ spec }: PodCliqueSet): number {
  return Math.max(
    1,
    amount(spec.updateStrategy?.maxUnavailable ?? 1, spec.replicas ?? 0, Math.floor),
  );
}

export function hasOpenUpdate(
  object: { status?: { updateProgress?: { updateEndedAt?: string } } } | undefined,
): boolean {
  const progress = object?.status?.updateProgress;
  return progress !== undefined && !progress.updateEndedAt;
}
