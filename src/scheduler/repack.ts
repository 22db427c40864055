/**
 * An update takes pods to a newly required domain one by one. The first of them fixes it for all,
 * so it must choose one that holds them all, in free room and in the room that they have now.
 */
import type { Constraint, Survey } from "../plan/actions/gang-request.ts";
import { type Cache, isReservation, type Occupant } from "./cache.ts";
import type { Tenant } from "./fit/shape.ts";
import { solve } from "./fit/solve.ts";
import { levelsOf, type Member, type Unit } from "./fit/unit.ts";
import { type Batch, type Gang, podsOf } from "./gang.ts";
import { madeFrom } from "./move.ts";
import type { Shortage } from "./outcome.ts";
import { Tier } from "./reservations.ts";
import { keysOf, type Slot } from "./scope.ts";
import { constraintOf, madeFor, placedIn } from "./units.ts";

export interface Choice {
  readonly anchors: NonNullable<Batch["anchors"]>;
  /** Why no domain holds them all. */
  readonly shortage?: Shortage;
}

/** By scope. */
type Constraints = readonly (readonly [string, Constraint | undefined])[];

export function chooseDomains(batch: Batch, cache: Cache): Choice {
  const cliques = [...batch.pods].filter(([, pods]) => pods.length > 0);
  const constraints = cliques.map(([it]) => [it.scope.clique, it.request.constraint] as const);
  return choose(batch, constraints, cache);
}

export function hasDomains(gang: Gang, { cliques }: Survey, cache: Cache): boolean {
  const constraints = [...cliques].map(([role, it]) => [`${replicaOf(gang)}/${role}`, it] as const);
  return !choose({ gang, tier: Tier.extra, pods: new Map() }, constraints, cache).shortage;
}

function replicaOf({ groups }: Gang): string {
  return groups[0]?.scope.replica ?? "";
}

/** The set replica's domain, and within it each clique's. */
function choose(batch: Batch, cliques: Constraints, cache: Cache): Choice {
  const { gang, tier, pods } = batch;
  const anchors = new Map<string, string>();
  const all: Constraints = [[replicaOf(gang), gang.request.constraint], ...cliques];
  if (!all.some(([, constraint]) => constraint?.former)) return { anchors };
  const levels = levelsOf(gang.request.levels);
  let around: Unit = { name: "the set replica" };
  for (const [key, constraint] of all) {
    if (!constraint || constraintOf(constraint, key, pods) !== constraint) continue;
    const required = levels.find((it) => it.key === constraint.required);
    const isPeer = (it: Tenant): boolean => madeFor(constraint, it) === constraint;
    let peers = placedIn(key, 1, gang, tier, cache, { isPeer });
    const occupants = constraint.former && peers.length === 0 ? occupantsIn(key, cache) : [];
    if (!occupants.every(isPeer)) {
      const members = successorsIn(key, occupants, batch, cache);
      const whole = { ...around, parts: [{ name: "all of them", required, pods: members }] };
      const solution = cache.without(occupants, () => solve(whole, cache.cluster, { levels }));
      if (!solution.fits) {
        const message = `no ${required?.name} holds the ${members.length} pods that must share one: ${solution.reason}`;
        return { anchors, shortage: { cause: "room", message, scattered: false } };
      }
      peers = [...solution.assignment.values()].slice(0, 1);
      for (const node of peers) anchors.set(key, node);
    }
    if (key === replicaOf(gang)) around = { ...around, required, peers };
  }
  return { anchors };
}

function slotOf(it: Occupant): Slot | undefined {
  return isReservation(it) ? it : it.slot;
}

function isIn(key: string, it: Occupant): boolean {
  const slot = slotOf(it);
  return slot !== undefined && keysOf(slot.scope).includes(key);
}

function occupantsIn(key: string, cache: Cache): Occupant[] {
  return [
    ...[...cache.terminating].filter((pod) => isIn(key, pod)),
    ...cache.reservations.index.in(key),
    ...cache.released.in(key),
  ];
}

/** One for each slot, at home where that is now, so that pods that share a domain already stay in it. */
function successorsIn(
  key: string,
  occupants: readonly Occupant[],
  batch: Batch,
  cache: Cache,
): Member[] {
  const members = new Map<string, Member>();
  const lasting = occupants.filter((it) => isReservation(it) || it.live);
  for (const it of [...podsOf(batch).filter((pod) => isIn(key, pod)), ...lasting]) {
    const { scope, index } = slotOf(it) ?? {};
    const role = scope?.clique.split("/").at(-1) ?? "";
    const podSpec = batch.gang.request.latestPodSpec(role);
    if (!podSpec) continue;
    const successor = { ...madeFrom(it, podSpec, cache), role, home: cache.nodeOf(it) };
    members.set(`${scope?.clique}/${index}`, successor);
  }
  return [...members.values()];
}
