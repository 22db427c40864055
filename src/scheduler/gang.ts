import type { GangRequest, PodGroupRequest } from "../plan/actions/gang-request.ts";
import { sumOf } from "../plan/data/collections.ts";
import type { PodView } from "../plan/snapshot/views.ts";
import type { Cache } from "./cache.ts";
import type { Outcome } from "./outcome.ts";
import type { PodInfo } from "./pod-info.ts";
import { isFirm, Tier } from "./reservations.ts";
import { type Scope, scopeOf } from "./scope.ts";

/** The pods that one clique has in a gang. */
export interface PodGroup {
  readonly request: PodGroupRequest;
  readonly scope: Scope;
  /** Those that are past their gate, as they are now. It takes a walk over them all. */
  released(): PodInfo[];
  /** Those of them that have no node yet. `request.bound` counts the others. */
  readonly unbound: readonly PodInfo[];
  /** By index. */
  readonly gated: readonly PodInfo[];
  /** How many more must be released to reach the minimum. */
  readonly short: number;
  /** How many pods don't exist yet. */
  readonly missing: number;
  readonly withoutQuota: number;
}

/** A gang in the queue. A restart loses only its timers and backoffs. */
export interface Gang {
  readonly key: string;
  readonly set: string;
  request: GangRequest;
  groups: readonly PodGroup[];
  /** Whether it is one of its pods, and the plan is not about to delete it. */
  keeps(pod: PodInfo): boolean;
  priority: number;
  /** What the last cycle decided. Each gated pod is in one of them. */
  outcomes: readonly Outcome[];
  /** How many turns in a row have left pods of it waiting. */
  attempts: number;
  /** The cache's version at its last turn, if that left pods of it waiting. */
  triedVersion: number | undefined;
  /** When it is due for another turn. */
  wakeAt: number;
  /** Until when its preemption lets other pods be bound first. */
  defersUntil?: number | undefined;
  /** Its first placement, from the first release until the minimum is bound. */
  placement: { readonly startedAt: number; readonly troubledAt: number | undefined } | undefined;
  /** The generation hash of the survey that its last turn answered with a yes. */
  domainsFound?: string | undefined;
  /** Its last placement that failed. */
  failure: Failure | undefined;
}

export interface Failure {
  /** The UIDs of the pods that must go. */
  readonly pods: ReadonlySet<string>;
  readonly cause: string;
  readonly count: number;
  readonly restUntil: number;
  /** The nodes of the domains in which its pods were refused. */
  readonly avoid: ReadonlySet<string>;
}

/** Pods of one gang that get their nodes together or not at all. */
export interface Batch {
  readonly gang: Gang;
  readonly tier: Tier;
  readonly pods: ReadonlyMap<PodGroup, readonly PodInfo[]>;
  /** By scope, a node of the domain that its pods are the first to move to. */
  readonly anchors?: ReadonlyMap<string, string>;
}

export function podGroupsOf(set: string, request: GangRequest, cache: Cache): PodGroup[] {
  return request.groups.map((group) => {
    const infoOf = (views: readonly PodView[]): PodInfo[] =>
      views.flatMap(({ uid }) => cache.pod(uid) ?? []);
    const pods = infoOf(group.pending());
    const unbound = pods.filter(isReleased);
    const released = group.bound + unbound.length;
    // The planner is about to delete one of two pods with the same index.
    const byIndex = new Map(pods.map((pod) => [pod.slot?.index, pod]));
    const gated = [...byIndex.values()].filter((pod) => pod.live && pod.gated && pod.slot);
    return {
      request: group,
      scope: scopeOf(set, group.address),
      released: () => infoOf(group.pods()).filter(isReleased),
      unbound,
      gated: gated.sort((a, b) => (a.slot?.index ?? 0) - (b.slot?.index ?? 0)),
      short: Math.max(0, group.minimum - released),
      missing: Math.max(0, group.expected - released - gated.length),
      withoutQuota: group.withoutQuota ?? 0,
    };
  });
}

function isReleased({ live, gated }: PodInfo): boolean {
  return live && !gated;
}

export function keeperOf(groups: readonly PodGroup[]): Gang["keeps"] {
  let byClique: Map<string, PodGroupRequest> | undefined;
  return ({ uid, slot }) => {
    byClique ??= new Map(groups.map(({ scope, request }) => [scope.clique, request]));
    return slot !== undefined && byClique.get(slot.scope.clique)?.has(uid, slot.index) === true;
  };
}

export function isShort({ groups }: Gang): boolean {
  return groups.some((group) => group.short > 0);
}

export function mayMove({ groups }: Gang): boolean {
  return groups.some((group) => group.request.move);
}

/** Whether its turn begins with its minimum. */
export function isIncomplete(gang: Gang): boolean {
  return isShort(gang) || mayMove(gang);
}

/** Whether none of its pods is past the gate. */
export function isDown({ groups }: Gang): boolean {
  return groups.every(({ request, unbound }) => request.bound + unbound.length === 0);
}

export function isBound({ groups }: Gang): boolean {
  return groups.every(({ request }) => request.bound >= request.minimum);
}

export function podsIn({ released, gated }: PodGroup): PodInfo[] {
  return [...released(), ...gated];
}

export function releasedPods({ groups }: Gang): PodInfo[] {
  return groups.flatMap((group) => group.released());
}

export function unboundPods({ groups }: Gang): PodInfo[] {
  return groups.flatMap((group) => group.unbound);
}

export function podsOf({ pods }: Batch): PodInfo[] {
  return [...pods.values()].flat();
}

/** The pods that would bring the gang to its minimum, those with room first. Nothing if some don't exist. */
export function minimumOf(gang: Gang, { reservations }: Cache): Batch | undefined {
  if (gang.groups.some(({ gated, short }) => gated.length < short)) return undefined;
  const lacksRoom = (pod: PodInfo): number => Number(!isFirm(reservations.of(pod.slot)));
  const choose = ({ gated, short }: PodGroup): readonly PodInfo[] =>
    short === gated.length
      ? gated
      : gated.toSorted((a, b) => lacksRoom(a) - lacksRoom(b)).slice(0, short);
  const pods = new Map(gang.groups.map((group) => [group, choose(group)]));
  return { gang, tier: Tier[gang.request.tier], pods };
}

/** Whether it has yet to find room for its minimum. */
export function lacksRoom({ groups }: Gang, { reservations }: Cache): boolean {
  return groups.some(
    ({ scope, short }) =>
      short > 0 && [...reservations.index.in(scope.clique)].filter(isFirm).length < short,
  );
}

export function lacksQuota({ groups }: Gang): boolean {
  return groups.some((it) => it.withoutQuota > 0 && it.gated.length + it.missing < it.short);
}

export function pendingPods({ groups }: Gang): number {
  return sumOf(groups, ({ gated, unbound }) => gated.length + unbound.length);
}

export function expectedPods({ groups }: Gang): number {
  return sumOf(groups, ({ request }) => request.expected);
}

/** A gang's place in line, for its minimum or for its extra pods. */
export interface Turn {
  readonly gang: Gang;
  readonly tier: Tier;
}

export function inOrder(a: Turn, b: Turn): number {
  const [one, other] = [a.gang.request.gang, b.gang.request.gang];
  return (
    b.gang.priority - a.gang.priority ||
    a.tier - b.tier ||
    // A gang that has run is being repaired or updated, and the free room is likely its own.
    Number(!one.status?.lastScheduled) - Number(!other.status?.lastScheduled) ||
    one.createdAt - other.createdAt ||
    // Creation times are whole seconds. This puts web-2 before web-10.
    a.gang.key.length - b.gang.key.length ||
    Number(a.gang.key > b.gang.key) - Number(a.gang.key < b.gang.key)
  );
}
