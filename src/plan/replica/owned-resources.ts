import { computeDomains } from "../../api/index.ts";
import { horizontalPodAutoscalers } from "../../api/kubernetes/index.ts";
import { componentName } from "../../api/names.ts";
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
import { cliquesIn, type OwnedResources, type ReplicaNode, resourceKey } from "../snapshot/tree.ts";
import type { MissingClaim } from "../spec/missing-claims.ts";
import type { ResolvedSpec } from "../spec/resolve.ts";
import { type ComponentRole, isGroup } from "../spec/roles.ts";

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
  leaving: ReadonlySet<ComponentRole>,
): Outcome {
  if (resolved.frozen) return idle;
  const { owned } = node;
  const inputs = [resolved, index, ...groupPods];
  const { kept, discards } = resolved.cache.memo("replicaResources", owned, inputs, () => {
    const holder = setClaims(resolved);
    // A removed group's record may be older than its autoscaler, which is left as it is.
    const left = [...leaving].filter(isGroup).map(({ name }) => ({
      resource: horizontalPodAutoscalers,
      name: componentName(resolved.name, index, name),
    }));
    // A clique and the group that takes its place may have one name.
    const byKey = new Map(
      replicaResources(resolved, index, owned, groupPods).map((it) => [
        resourceKey(it.resource, it.name),
        it,
      ]),
    );
    for (const { resource, name } of left) byKey.delete(resourceKey(resource, name));
    const others = [...byKey.values()];
    const domains = desiredDomains(resolved, index);
    const possible = resolved.makesDomains ? [...others, ...domains] : others;
    const wanted = [...others, ...left, ...domains, ...claimsAt(holder, index)];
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
