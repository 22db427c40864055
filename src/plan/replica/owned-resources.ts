import { computeDomains } from "../../api/index.ts";
import { type Action, combine, idle, type Outcome } from "../actions/actions.ts";
import { batchedByKind } from "../actions/batches.ts";
import { createMemo } from "../data/memo.ts";
import {
  claimsAt,
  keepClaims,
  lackingClaims,
  lackingDomains,
  setClaims,
  wantedDomains,
} from "../objects/claims.ts";
import { discardCompanions, keepCompanions } from "../objects/ensure.ts";
import { replicaCompanions } from "../objects/replica.ts";
import { type Companions, cliquesIn, type ReplicaNode } from "../snapshot/tree.ts";
import type { Lack } from "../spec/missing-claims.ts";
import type { Blueprint } from "../spec/resolve.ts";

interface Upkeep {
  readonly kept: Outcome;
  readonly discards: readonly Action[];
}

const upkeeps = createMemo<Upkeep>();

/** Of a set replica's own claims and ComputeDomains. */
export function lackingDevices(
  blueprint: Blueprint,
  index: number,
  companions: Companions,
): Lack[] {
  return [
    ...lackingClaims(setClaims(blueprint), index, companions),
    ...lackingDomains(blueprint, index, companions),
  ];
}

/** Keeps a set replica's Service, autoscalers, disruption budgets and devices. */
export function keepEquipment(
  blueprint: Blueprint,
  index: number,
  node: ReplicaNode,
  groupPods: readonly number[],
): Outcome {
  if (blueprint.frozen) return idle;
  const { companions } = node;
  const { kept, discards } = upkeeps(companions, [blueprint, index, ...groupPods], () => {
    const holder = setClaims(blueprint);
    const others = replicaCompanions(blueprint, index, companions, groupPods);
    const domains = wantedDomains(blueprint, index);
    const possible = blueprint.makesDomains ? [...others, ...domains] : others;
    const wanted = [...others, ...domains, ...claimsAt(holder, index)];
    return {
      kept: combine([
        batchedByKind(keepCompanions(possible, companions)),
        keepClaims(blueprint, holder, index, companions),
      ]),
      discards: discardCompanions(wanted, companions, blueprint.owner),
    };
  });
  return combine([kept, batchedByKind(discards.filter((action) => !cutsOffPods(action, node)))]);
}

/** A ComputeDomain goes after the last pod that uses it, terminating ones included. */
export function cutsOffPods(action: Action, node: ReplicaNode): boolean {
  if (action.verb !== "delete" || action.target.resource !== computeDomains) return false;
  return [...cliquesIn(node)]
    .flatMap(({ live, terminating }) => [...live.values(), ...terminating.values()].flat())
    .some((pod) => pod.domain === action.target.name);
}
