import TinyQueue from "tinyqueue";
import { distinct, sumOf } from "../plan/data/collections.ts";
import { activate, nextLook, scheduleRetry, worthATurn } from "./activation.ts";
import { type Cache, isReservation } from "./cache.ts";
import { reviewPlacement } from "./failed-placement.ts";
import { tenantIn } from "./fit/shape.ts";
import {
  type Gang,
  inOrder,
  isDown,
  isIncomplete,
  isShort,
  pendingPods,
  type Turn,
} from "./gang.ts";
import type { Outcome } from "./outcome.ts";
import type { PodInfo } from "./pod-info.ts";
import type { Queue } from "./queue.ts";
import { hasDomains } from "./repack.ts";
import { type Purpose, type Reservation, Tier } from "./reservations.ts";
import { placeExtraPods, placeMinimum, type TurnContext } from "./turns.ts";
import { expireReservations, inheritRoom, reserveForLaterPods } from "./upkeep.ts";

export interface CycleResult {
  /** The gangs that have new `outcomes`. */
  readonly decided: ReadonlySet<Gang>;
  readonly withdrawn: readonly Gang[];
  /** How many pods without a node the changed requests have. */
  readonly podsRead: number;
  /** When the next cycle is due even if nothing changes. */
  readonly wakeAt: number;
}

/** A cycle ends after about this many looks at nodes and pods, and leaves the rest to the next. */
const effort = 200_000;
const effortPerVictim = 5;

/** Gives each gang that is worth a look its turn, in order, and reserves the nodes that it gets. */
export function runCycle(cache: Cache, queue: Queue, now: number): CycleResult {
  const context: TurnContext = {
    cache,
    queue,
    now,
    shortages: new Map(),
    openNodes: new Map(),
    unblocked: new Set(),
  };
  const { changed, withdrawn } = queue.takeChanges();
  for (const gang of changed) inheritRoom(gang, cache, queue);
  cache.forgetRefused(now);
  const expiresAt = expireReservations(cache, queue, now);
  activate(cache, queue, withdrawn, now);
  for (const gang of queue.active) {
    const { tier, releasable } = gang.request;
    if (tier === "scaled" || !releasable || !isShort(gang)) reserveForLaterPods(gang, cache, now);
  }

  const due = new Set([...queue.active, ...queue.unfinished, ...queue.hopeful.keys()]);
  const turns = new TinyQueue(
    [...due].map((gang) => queue.turnOf(gang)),
    inOrder,
  );
  const decided = new Set<Gang>();
  for (let spent = 0, turn = turns.pop(); turn && spent < effort; turn = turns.pop()) {
    const { gang, tier } = turn;
    const resumes = tier === Tier.extra && isIncomplete(gang);
    if (!resumes && !worthATurn(gang, context)) continue;
    if (!resumes) {
      Object.assign(gang, reviewPlacement(gang, cache, now));
      queue.setOutcomes(gang, []);
    }
    const { victimSearches } = cache;
    const { cost, affected } = takeTurn(turn, context);
    const nextAlike = scheduleRetry(gang, context);
    const dependants = distinct([...affected, nextAlike]);
    spent += cost + (cache.victimSearches - victimSearches) * cache.podCount * effortPerVictim;
    decided.add(gang);
    if (queue.unfinished.has(gang)) turns.push({ gang, tier: Tier.extra });
    // They come later in line, and so still have their turn in this cycle.
    queue.activate(dependants);
    for (const other of dependants.filter((it) => !due.has(it))) {
      due.add(other);
      turns.push(queue.turnOf(other));
    }
  }
  const wakeAt = Math.min(expiresAt, nextLook(cache, queue, now));
  return { decided, withdrawn, podsRead: sumOf(changed, pendingPods), wakeAt };
}

/** Also returns the gangs whose chances have changed with it. */
function takeTurn(
  { gang, tier }: Turn,
  context: TurnContext,
): { readonly cost: number; readonly affected: readonly Gang[] } {
  const { cache, queue, now, unblocked } = context;
  const isMinimum = tier !== Tier.extra;
  let [cost, moved] = [0, false];
  for (const outcome of isMinimum ? [placeMinimum(gang, context)] : placeExtraPods(gang, context)) {
    moved = apply(outcome, gang, context) || moved;
    queue.setOutcomes(gang, [...gang.outcomes, outcome]);
    cost += outcome.pods.length + (outcome.type === "Held" ? 0 : cache.cluster.hosts.length);
  }
  const { survey } = gang.request;
  gang.domainsFound = survey && hasDomains(gang, survey, cache) ? survey.generationHash : undefined;
  if (survey) cost += cache.cluster.hosts.length;
  const [first] = gang.outcomes;
  const hasMore =
    isMinimum && sumOf(gang.groups, ({ gated }) => gated.length) > (first?.pods.length ?? 0);
  queue.unfinished[hasMore ? "add" : "delete"](gang);
  if (!isMinimum || (!moved && first?.type !== "Unschedulable")) return { cost, affected: [] };

  const followers = queue.followersOf(gang);
  if (!moved) return { cost, affected: followers };
  for (const it of [gang, ...followers]) reserveForLaterPods(it, cache, now);
  const behind = unblocked.has(gang.set) ? [] : queue.heldIn(gang.set, "BehindMinimum");
  unblocked.add(gang.set);
  return { cost, affected: [...followers, ...behind] };
}

/** Makes the reservations agree with an outcome, and says whether any has come, gone or moved. */
function apply(outcome: Outcome, gang: Gang, { cache, queue, now }: TurnContext): boolean {
  const { reservations } = cache;
  for (const other of "displaced" in outcome ? outcome.displaced.filter(isReservation) : []) {
    reservations.cancel(other);
    queue.activate(queue.index.in(other.scope.clique));
  }
  // The pods beyond a minimum that is down and does not fit have no use for their room either.
  const givesUp = outcome.type === "Unschedulable" && outcome.tier !== Tier.extra && isDown(gang);
  let moved = false;
  for (const pod of givesUp ? gang.groups.flatMap((group) => group.gated) : outcome.pods) {
    const earlier = reservations.of(pod.slot);
    const [node, purpose] = roomFor(pod, outcome, earlier, gang) ?? [];
    // It is in nobody's way, and the next cycle would only make it again.
    if (!node && earlier?.purpose === "Later") continue;
    moved ||=
      node !== earlier?.node || (purpose !== earlier?.purpose && earlier?.tier === undefined);
    if (!node || !purpose || !pod.slot) {
      reservations.cancel(pod.slot);
    } else if (outcome.type !== "Held") {
      reservations.set({
        purpose,
        ...tenantIn(pod),
        ...pod.slot,
        priority: pod.priority,
        node,
        gang: gang.key,
        tier: outcome.tier,
        since: now,
      });
    } else if (earlier && purpose !== earlier.purpose) {
      reservations.set({ ...earlier, purpose });
    }
  }
  return moved;
}

function roomFor(
  { uid }: PodInfo,
  outcome: Outcome,
  earlier: Reservation | undefined,
  { request }: Gang,
): readonly [node: string | undefined, Purpose] | undefined {
  switch (outcome.type) {
    case "Fits":
      return [outcome.nodes.get(uid), request.releasable ? "Release" : "Wait"];
    case "Waits":
    case "Moves":
      return [outcome.nodes.get(uid), "Wait"];
    case "Unschedulable":
      return outcome.kept.has(uid)
        ? [outcome.kept.get(uid), "Wait"]
        : [outcome.claimed.get(uid), "Starvation"];
    case "Held": {
      const givesUp = outcome.reason === "Resting" || outcome.reason === "BaseIsUnschedulable";
      if (!earlier || givesUp || earlier.purpose === "Starvation") return undefined;
      return [earlier.node, earlier.purpose === "Release" ? "Wait" : earlier.purpose];
    }
  }
}
