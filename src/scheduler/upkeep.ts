/** Matches reservations to the pods that want them, ahead of a cycle's turns. */
import { sumOf } from "../plan/data/collections.ts";
import { type Cache, isReservation, occupantsOf } from "./cache.ts";
import { solve } from "./fit/solve.ts";
import { levelsOf, type Member } from "./fit/unit.ts";
import { type Gang, isDown, type PodGroup } from "./gang.ts";
import type { Queue } from "./queue.ts";
import { covers, reachesOf } from "./reach.ts";
import { type Reservation, Tier } from "./reservations.ts";
import { timing } from "./timing.ts";
import { isTied, requirementOf, roleOf, standIns, unitOf } from "./units.ts";

/** The reservations in a podgroup's clique that no pod has, and that no other gang has decided about. */
function spareIn(gang: Gang, { scope, gated }: PodGroup, { reservations }: Cache): Reservation[] {
  const indices = new Set(gated.map((pod) => pod.slot?.index));
  return [...reservations.index.in(scope.clique)].filter(
    (it) => !indices.has(it.index) && (it.gang ?? gang.key) === gang.key,
  );
}

/** A pod inherits from its namesake, or else from a pod of its clique that has no successor. */
export function inheritRoom(gang: Gang, cache: Cache, queue: Queue): void {
  const { reservations, cluster } = cache;
  for (const group of gang.groups) {
    if (reservations.index.in(group.scope.clique).size === 0) continue;
    const spare = spareIn(gang, group, cache);
    for (const { slot } of group.gated) {
      const room = reservations.of(slot) ?? spare.pop();
      if (!slot || !room || (room.gang === gang.key && room.index === slot.index)) continue;
      reservations.handOver(room);
      reservations.set({ ...room, index: slot.index, gang: gang.key });
      // A starving gang was waiting for this room to be given up, and it has not been.
      for (const claim of occupantsOf(cluster.host(room.node)).filter(isReservation)) {
        if (claim.purpose !== "Starvation" || !cluster.host(room.node)?.isOverbooked(room.shape))
          continue;
        reservations.cancel(claim);
        queue.activate(queue.index.in(claim.scope.clique));
      }
    }
  }
}

/** Steers other gangs away from the room that pods are bound to need in the domain of their peers. */
export function reserveForLaterPods(gang: Gang, cache: Cache, now: number): void {
  const { request, groups, key, priority } = gang;
  if (!groups.some((group) => requirementOf(request, group))) return;
  const { reservations, cluster } = cache;
  const slots = new Map<Member, Pick<Reservation, "scope" | "index">>();
  const roomless = (group: PodGroup): Member[] => {
    const { scope, gated, missing, withoutQuota } = group;
    cancelUseless(gang, group, cache);
    const spare = spareIn(gang, group, cache);
    const coming = missing + withoutQuota - spare.length;
    const members = standIns(group, coming, request.gang.namespace, cache);
    // No pod has such an index, so the first to come will inherit.
    const lowest = spare.reduce((least, it) => Math.min(least, it.index), 0);
    members.forEach((member, at) => void slots.set(member, { scope, index: lowest - 1 - at }));
    for (const pod of gated) {
      if (!pod.slot || reservations.of(pod.slot)) continue;
      const member = { ...pod, role: roleOf(group) };
      slots.set(member, pod.slot);
      members.push(member);
    }
    return members;
  };
  const pods = new Map(groups.map((group) => [group, roomless(group)]));
  if (slots.size === 0) return;
  const unit = unitOf(gang, { tier: Tier.extra, pods }, cache);
  if (!isTied(unit)) return;
  const solution = solve(unit, cluster, { levels: levelsOf(request.levels) });
  for (const [member, node] of solution.fits ? solution.assignment : []) {
    const slot = slots.get(member);
    const later = { purpose: "Later", gang: key, tier: Tier.extra, since: now } as const;
    if (slot) reservations.set({ ...member, ...slot, ...later, node, priority });
  }
}

/** Room on a node that is closed, or in a domain that the minimum has left, is no room. */
function cancelUseless(gang: Gang, group: PodGroup, cache: Cache): void {
  const reserved = [...cache.reservations.index.in(group.scope.clique)];
  const [reach] = reserved.length > 0 ? reachesOf(gang, [group], Tier.extra, cache) : [];
  for (const it of reserved.filter(
    ({ purpose }) => purpose === "Later" || purpose === "Replacement",
  )) {
    const host = cache.cluster.host(it.node);
    const isTaken = it.purpose === "Later" && host?.isOverbooked(it.shape);
    if (
      !host ||
      isTaken ||
      (reach && !covers(it.purpose === "Later" ? { ...reach, shape: it.shape } : reach, host))
    )
      cache.reservations.cancel(it);
  }
}

/** Cancels the reservations that no pod will come for, and says when to look again. */
export function expireReservations(cache: Cache, queue: Queue, now: number): number {
  let wakeAt = Infinity;
  for (const clique of [...cache.reservations.cliques]) {
    const all = [...cache.reservations.index.in(clique)];
    const gangs = [...queue.index.in(clique)];
    const groups = gangs.flatMap((gang) =>
      gang.groups.filter(({ scope }) => scope.clique === clique),
    );
    const taken = new Set(groups.flatMap(({ gated }) => gated.map((pod) => pod.slot?.index)));
    let missing = sumOf(groups, (group) => group.missing);
    let withoutQuota = sumOf(groups, (group) => group.withoutQuota);
    const isStalled = gangs.every(
      (gang) => !gang.request.releasable && !gang.request.awaitsOldPods && isDown(gang),
    );
    // The pods that this room is for are still on their old nodes.
    if (
      gangs.some(
        ({ outcomes: [first] }) =>
          first?.type === "Moves" && all[0]?.scope.groupReplica === first.replica,
      )
    )
      continue;
    for (const reservation of all.sort((a, b) => Math.abs(a.index) - Math.abs(b.index))) {
      const { index, since, scope, purpose } = reservation;
      const isWanted =
        taken.has(index) || missing-- > 0 || (purpose === "Later" && withoutQuota-- > 0);
      // The plan may not have seen the loss yet, or not have made the gang that will ask.
      const unclaimed =
        purpose === "Replacement"
          ? Math.max(since + timing.unclaimed, queue.growingUntil(scope.set))
          : 0;
      const expiresAt = !isWanted
        ? unclaimed
        : isStalled && purpose !== "Later"
          ? since + timing.down
          : Infinity;
      if (now < expiresAt) {
        wakeAt = Math.min(wakeAt, expiresAt);
        // The pod that inherited it has gone, as with a scale-in, so nobody must die for want of this room.
        if (!isWanted && reservation.gang)
          cache.reservations.set({ ...reservation, gang: undefined });
        continue;
      }
      cache.reservations.cancel(reservation);
      queue.activate(gangs);
    }
  }
  return wakeAt;
}
