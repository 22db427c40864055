import { computeDomains } from "../../api/index.ts";
import type { Action } from "../actions.ts";
import type { Blueprint } from "../blueprint/blueprint.ts";
import { createMemo } from "../data/memo.ts";
import { keepExactly, setClaims, wantedClaims, wantedDomains } from "../objects/claims.ts";
import { replicaCompanions } from "../objects/companions.ts";
import type { Wanted } from "../objects/keep.ts";
import { type Companions, cliquesIn, companionKey, type ReplicaNode } from "../snapshot/tree.ts";
import { type CompanionView, childOf } from "../snapshot/views.ts";

/** A set replica's Service, autoscalers, disruption budgets, claims and ComputeDomains. */
export interface Equipment {
  readonly work: readonly Action[];
  /** A claim or ComputeDomain that its pods can't do without. */
  readonly lacking: Wanted | undefined;
}

const equipments = createMemo<Equipment>();

export function equipmentOf(
  blueprint: Blueprint,
  index: number,
  companions: Companions,
): Equipment {
  return equipments(companions, [blueprint, index], () => {
    const { owner } = blueprint;
    const devices = [
      ...wantedClaims(blueprint, setClaims(blueprint), index),
      ...wantedDomains(blueprint, index),
    ];
    const stored = (it: Wanted): CompanionView | undefined =>
      companions.get(companionKey(it.resource, it.name));
    const possible = blueprint.shortcoming ? devices.filter(stored) : devices;
    const wanted = [...replicaCompanions(blueprint, index, companions), ...possible];
    return {
      work: keepExactly(wanted, companions, owner).work,
      lacking: devices.find((device) => !childOf(owner, stored(device))),
    };
  });
}

/** A ComputeDomain goes after the last pod that uses it, terminating ones included. */
export function cutsOffPods(action: Action, node: ReplicaNode): boolean {
  if (action.verb !== "delete" || action.target.resource !== computeDomains) return false;
  return [...cliquesIn(node)]
    .flatMap(({ live, terminating }) => [...live.values(), ...terminating.values()].flat())
    .some((pod) => pod.domain === action.target.name);
}
