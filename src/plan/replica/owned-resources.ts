import { computeDomains } from "../../api/index.ts";
import { type Action, combine, idle, type Outcome } from "../actions/actions.ts";
import { batchedByKind } from "../actions/batches.ts";
import {
  claimsAt,
  desiredDomains,
  ensureClaims,
  findMissingClaims,
  findMissingDomains,
  setClaims,
} from "../objects/claims.ts";
import { discardOwned, ensureOwned } from "../objects/ensure.ts";
import { replicaResources } from "../objects/replica.ts";
import { cliquesIn, type OwnedResources, type ReplicaNode } from "../snapshot/tree.ts";
import type { MissingClaim } from "../spec/missing-claims.ts";
import type { ResolvedSpec } from "../spec/resolve.ts";

/** Of a set replica's own claims and ComputeDomains. */
export function findMissingDevices(
  resolved: ResolvedSpec,
  index: number,
  owned: OwnedResources,
): MissingClaim[] {
  return [
    ...findMissingClaims(setClaims(resolved), index, owned),
    ...findMissingDomains(resolved, index, owned),
  ];
}

/** Keeps a set replica's Service, autoscalers, disruption budgets and devices. */
export function ensureReplicaResources(
  resolved: ResolvedSpec,
  index: number,
  node: ReplicaNode,
  groupPods: readonly number[],
): Outcome {
  if (resolved.frozen) return idle;
  const { owned } = node;
  const inputs = [resolved, index, ...groupPods];
  const { kept, discards } = resolved.cache.memo("replicaResources", owned, inputs, () => {
    const holder = setClaims(resolved);
    const others = replicaResources(resolved, index, owned, groupPods);
    const domains = desiredDomains(resolved, index);
    const possible = resolved.makesDomains ? [...others, ...domains] : others;
    const wanted = [...others, ...domains, ...claimsAt(holder, index)];
    return {
      kept: combine([
        batchedByKind(ensureOwned(possible, owned)),
        ensureClaims(resolved, holder, index, owned),
      ]),
      discards: discardOwned(wanted, owned, resolved.owner),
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
