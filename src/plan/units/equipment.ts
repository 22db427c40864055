import { computeDomains } from "../../api/index.ts";
import type { Action } from "../actions.ts";
import type { Blueprint } from "../blueprint/blueprint.ts";
import { createMemo } from "../data/memo.ts";
import { keepExactly, setClaims, wantedClaims, wantedDomains } from "../objects/claims.ts";
import { replicaCompanions } from "../objects/companions.ts";
import type { Wanted } from "../objects/keep.ts";
import { type Companions, cliquesIn, companionKey, type ReplicaNode } from "../snapshot/tree.ts";
import { type CompanionView, childOf } from "../snapshot/views.ts";

/** A set replica's claims and ComputeDomains. */
interface Devices {
  /** Without those that the cluster can't make. */
  readonly wanted: readonly Wanted[];
  /** One that its pods can't do without. */
  readonly lacking: Wanted | undefined;
}

const devices = createMemo<Devices>();
const upkeeps = createMemo<readonly Action[]>();

export function devicesOf(blueprint: Blueprint, index: number, companions: Companions): Devices {
  return devices(companions, [blueprint, index], () => {
    const all = [
      ...wantedClaims(blueprint, setClaims(blueprint), index),
      ...wantedDomains(blueprint, index),
    ];
    const stored = (it: Wanted): CompanionView | undefined =>
      companions.get(companionKey(it.resource, it.name));
    return {
      wanted: blueprint.shortcoming ? all.filter(stored) : all,
      lacking: all.find((device) => !childOf(blueprint.owner, stored(device))),
    };
  });
}

/** Keeps a set replica's Service, autoscalers, disruption budgets and devices. */
export function keepEquipment(
  blueprint: Blueprint,
  index: number,
  companions: Companions,
  groupPods: readonly number[],
): readonly Action[] {
  return upkeeps(companions, [blueprint, index, ...groupPods], () => {
    const wanted = [
      ...replicaCompanions(blueprint, index, companions, groupPods),
      ...devicesOf(blueprint, index, companions).wanted,
    ];
    return keepExactly(wanted, companions, blueprint.owner).work;
  });
}

/** A ComputeDomain goes after the last pod that uses it, terminating ones included. */
export function cutsOffPods(action: Action, node: ReplicaNode): boolean {
  if (action.verb !== "delete" || action.target.resource !== computeDomains) return false;
  return [...cliquesIn(node)]
    .flatMap(({ live, terminating }) => [...live.values(), ...terminating.values()].flat())
    .some((pod) => pod.domain === action.target.name);
}
