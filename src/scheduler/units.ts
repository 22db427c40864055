/** Puts a gang's pods and constraints in the terms of `fit/`. */

import type { StringMap } from "../api/kubernetes/resource.ts";
import { selects } from "../api/kubernetes/selectors.ts";
import { Label } from "../api/labels.ts";
import type { Constraint, GangRequest } from "../plan/actions/gang-request.ts";
import { groupBy } from "../plan/data/collections.ts";
import type { Cache } from "./cache.ts";
import type { Host } from "./fit/host.ts";
import type { Tenant } from "./fit/shape.ts";
import { type Level, levelsOf, type Member, type Spread, type Unit, unitsOf } from "./fit/unit.ts";
import type { Batch, Gang, PodGroup } from "./gang.ts";
import { type Reservation, Tier } from "./reservations.ts";
import { keysOf, parentOf } from "./scope.ts";

export interface Selection {
  readonly tier: Tier;
  readonly pods: ReadonlyMap<PodGroup, readonly Member[]>;
  later?(group: PodGroup): readonly Member[];
  readonly anchors?: Batch["anchors"];
  /** How many of a unit's placed pods to look at. */
  readonly mostPeers?: number;
}

/** Enough to tell which domain a unit is in, whatever its size. */
const usualPeers = 64;

/** Nested units: the set replica, its group replicas, and their cliques. */
export function unitOf(gang: Gang, selection: Selection, cache: Cache): Unit {
  const { tier, pods, mostPeers = usualPeers } = selection;
  const levels = levelsOf(gang.request.levels);
  const levelAt = (key: string | undefined): Level | undefined =>
    levels.find((it) => it.key === key);
  const spread = (
    key: string | undefined,
    id: string,
    placed: () => string[],
  ): Spread | undefined => {
    const level = levelAt(key);
    return level && { id, level, placed };
  };
  const packing = (key: string, constraint: Constraint | undefined): Partial<Unit> => {
    if (!constraint) return {};
    const own = constraintOf(constraint, key, pods);
    const anchor = selection.anchors?.get(key);
    const isPeer = (it: Tenant): boolean => madeFor(constraint, it).required === own.required;
    return {
      required: levelAt(own.required),
      preferred: levelAt(own.preferred),
      peers: anchor ? [anchor] : placedIn(key, mostPeers, gang, tier, cache, { isPeer }),
    };
  };
  const replicaUnit = (
    name: string,
    key: string,
    constraint: Constraint | undefined,
    parts: Unit[],
  ): Unit => {
    const parent = parentOf(key);
    const siblings = (): string[] =>
      [
        ...new Set([
          ...cache.released.replicasOf(parent),
          ...cache.reservations.index.replicasOf(parent),
        ]),
      ]
        .filter((other) => other !== key)
        .flatMap((other) => placedIn(other, 1, gang, tier, cache, { anyGang: true }));
    return {
      name,
      ...packing(key, constraint),
      spread: spread(constraint?.spread, parent, siblings),
      parts,
    };
  };
  const cliqueUnit = (group: PodGroup): Unit => {
    const { scope, request } = group;
    return {
      name: roleOf(group),
      ...packing(scope.clique, request.constraint),
      spreadPods: spread(request.constraint?.spread, scope.clique, () =>
        placedIn(scope.clique, Infinity, gang, tier, cache, { anyGang: true }),
      ),
      pods: pods.get(group) ?? [],
      later: selection.later?.(group) ?? [],
    };
  };

  const byGroupReplica = groupBy(pods.keys(), (group) => group.scope.groupReplica);
  const parts = [...byGroupReplica].flatMap(([key, groups]): readonly Unit[] => {
    const { address, groupConstraint } = groups[0].request;
    if (!key) return groups.map(cliqueUnit);
    return [
      replicaUnit(`a replica of ${address.group}`, key, groupConstraint, groups.map(cliqueUnit)),
    ];
  });
  const replica = gang.groups[0]?.scope.replica ?? "";
  return replicaUnit("the set replica", replica, gang.request.constraint, parts);
}

/** The constraint that a pod, or the pod of a reservation, was made for. */
export function madeFor(constraint: Constraint, { labels }: Tenant, hash = ""): Constraint {
  return constraint.former?.[labels[Label.templateHash] ?? hash] ?? constraint;
}

/** What binds those of these pods that are in a scope: the latest constraint, unless all predate it. */
export function constraintOf(
  constraint: Constraint,
  key: string,
  pods: ReadonlyMap<PodGroup, readonly Tenant[]>,
): Constraint {
  if (!constraint.former) return constraint;
  const groups = [...pods].filter(([{ scope }]) => keysOf(scope).includes(key));
  const all = groups.flatMap(([{ request }, members]) =>
    members.map((it) => madeFor(constraint, it, request.hash)),
  );
  const ofNextPod = constraint.former[groups[0]?.[0].request.hash ?? ""] ?? constraint;
  return all.includes(constraint) ? constraint : (all[0] ?? ofNextPod);
}

interface Among {
  readonly anyGang?: boolean;
  isPeer?(it: Tenant): boolean;
}

/**
 * The nodes of the pods that are placed in a scope. Those that only have a reservation count if the
 * gang is bound to follow them; with `anyGang`, also if they are merely its siblings.
 */
export function placedIn(
  key: string,
  most: number,
  gang: Gang,
  tier: Tier,
  cache: Cache,
  { anyGang = false, isPeer = () => true }: Among,
): string[] {
  const nodes: string[] = [];
  for (const pod of cache.released.in(key)) {
    if ((pod.gang === gang.key && !gang.keeps(pod)) || !isPeer(pod)) continue;
    // A refused pod has no node, but its selector still holds it to a domain.
    const node =
      cache.nodeOf(pod) ?? (pod.domain && hostsIn(pod.domain, cache.cluster.hosts)[0]?.name);
    if (node && nodes.push(node) === most) return nodes;
  }
  if (nodes.length > 0 && !anyGang) return nodes;
  const counts = (it: Reservation): boolean => {
    if (it.gang === gang.key)
      return anyGang ? cache.holds(it) : it.purpose !== "Later" && (it.tier ?? tier) < tier;
    return anyGang || it.purpose === "Release" || (it.purpose === "Wait" && it.tier === Tier.base);
  };
  for (const reservation of cache.reservations.index.in(key)) {
    if (counts(reservation) && isPeer(reservation) && nodes.push(reservation.node) === most) break;
  }
  return nodes;
}

export function hostsIn(domain: StringMap, hosts: readonly Host[]): Host[] {
  return hosts.filter(({ facts }) => selects({ matchLabels: domain }, facts.labels));
}

export function roleOf({ request }: PodGroup): string {
  return request.address.clique ?? request.name;
}

/** Stand-ins for pods of a podgroup that may not exist yet. */
export function standIns(
  group: PodGroup,
  length: number,
  namespace: string,
  cache: Cache,
): Member[] {
  if (length <= 0) return [];
  const like = group.gated[0] ?? {
    shape: cache.cluster.shapeOf(group.request.podSpec),
    namespace,
    labels: {},
  };
  return Array.from({ length }, () => ({ ...like, role: roleOf(group) }));
}

/** Whether placed pods have fixed a domain that some of the unit's pods must go to. */
export function isTied(unit: Unit): boolean {
  return unitsOf(unit).some(({ required, peers }) => required && peers?.length);
}

/** The narrowest domain that a podgroup requires: its node label, and the key of the pods that share it. */
export function requirementOf(
  { constraint }: GangRequest,
  { request, scope }: PodGroup,
): { readonly label: string; readonly scope: string } | undefined {
  const narrowestFirst = [
    { label: request.constraint?.required, scope: scope.clique },
    { label: request.groupConstraint?.required, scope: scope.groupReplica },
    { label: constraint?.required, scope: scope.replica },
  ];
  for (const { label, scope } of narrowestFirst) if (label && scope) return { label, scope };
  return undefined;
}
