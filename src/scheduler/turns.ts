/** What one gang's turn comes to: an outcome for its minimum, or several for its extra pods. */
import { Label } from "../api/labels.ts";
import { groupBy } from "../plan/data/collections.ts";
import type { Cache } from "./cache.ts";
import { type Context, decide } from "./decide.ts";
import { isResting } from "./failed-placement.ts";
import type { Host } from "./fit/host.ts";
import {
  type Batch,
  type Gang,
  isDown,
  isShort,
  lacksRoom,
  minimumOf,
  type PodGroup,
  podsOf,
} from "./gang.ts";
import { findMove } from "./move.ts";
import type { Decision, HoldReason, Outcome } from "./outcome.ts";
import type { PodInfo } from "./pod-info.ts";
import { isFirm, Tier } from "./reservations.ts";
import { nodesLeftTo } from "./tiers.ts";

export interface TurnContext extends Context {
  /** By set and tier, the nodes that its waiting minimums leave. */
  readonly openNodes: Map<string, readonly Host[] | undefined>;
  /** The sets whose held gangs have been called back in this cycle. */
  readonly unblocked: Set<string>;
}

function held(reason: HoldReason, tier: Tier, pods: readonly PodInfo[]): Outcome {
  return { type: "Held", reason, tier, pods };
}

const nothingToPlace: Decision = { type: "Fits", nodes: new Map(), displaced: [], nominate: false };

export function placeMinimum(gang: Gang, context: TurnContext): Outcome {
  const tier = Tier[gang.request.tier];
  const batch = minimumOf(gang, context.cache);
  const reason = holdOf(gang, context);
  if (batch && !reason) {
    // The pods on a dead node still count as released.
    const decision = isShort(gang) ? attempt(batch, context) : nothingToPlace;
    const isStuck = decision === nothingToPlace || decision.type === "Unschedulable";
    const move = isStuck && gang.request.releasable && findMove(gang, context.cache, context.now);
    return move || { tier, pods: podsOf(batch), ...decision };
  }
  return held(
    reason ?? "NotReleasable",
    tier,
    gang.groups.flatMap((group) => group.gated),
  );
}

/** A scaled gang gets its room as soon as its base has, or gangs behind it would take it in between. */
function holdOf(gang: Gang, { cache, queue, now }: Context): HoldReason | undefined {
  if (isResting(gang, now)) return "Resting";
  if (gang.request.releasable) return undefined;
  // Its own nodes are not free yet, and a turn would give it others.
  if (gang.request.awaitsOldPods) return "NotReleasable";
  const bases = gang.request.tier === "scaled" ? queue.basesOf(gang) : [];
  const verdicts = bases.flatMap(({ outcomes: [first] }) =>
    first?.tier === Tier.base ? first.type : [],
  );
  if (verdicts.includes("Unschedulable") && isDown(gang)) return "BaseIsUnschedulable";
  const isOnItsWay = (base: Gang): boolean =>
    base.groups.some(({ unbound, short }) => short > 0 || unbound.length > 0);
  const follows = bases.some(isOnItsWay) && !bases.some((base) => lacksRoom(base, cache));
  return follows ? undefined : "NotReleasable";
}

/** Lazy: each outcome must be applied before the next is asked for. */
export function* placeExtraPods(gang: Gang, context: TurnContext): Generator<Outcome> {
  const { cache, now } = context;
  const [minimum] = gang.outcomes;
  const inMinimum = new Set(minimum?.pods);
  const isNext = gang.request.releasable && (minimum?.type ?? "Fits") === "Fits";
  const reason = isResting(gang, now) ? "Resting" : !isNext && "NotReleasable";
  for (const group of gang.groups) {
    const pods = group.gated.filter((pod) => !inMinimum.has(pod));
    if (pods.length === 0) continue;
    if (reason) {
      yield held(reason, Tier.extra, pods);
      continue;
    }
    // Pods of two revisions may be bound to different domains.
    for (const peers of groupBy(pods, ({ labels }) => labels[Label.templateHash]).values()) {
      for (const alike of byInheritance(peers, cache))
        yield* asManyAsFit(gang, group, alike, context);
    }
  }
}

/** Pods whose own room is free, then those whose predecessor is still there, then the rest by shape. */
function byInheritance(pods: readonly PodInfo[], { reservations, cluster }: Cache): PodInfo[][] {
  const kinds = groupBy(pods, (pod) => {
    const home = reservations.of(pod.slot);
    if (!isFirm(home)) return pod.shape.id;
    return cluster.host(home.node)?.isOverbooked(home.shape) ? -1 : -2;
  });
  return [...kinds].sort(([a], [b]) => a - b).map(([, alike]) => alike);
}

/** Halving finds how many fit in a few tries, even of thousands. */
function* asManyAsFit(
  gang: Gang,
  group: PodGroup,
  all: readonly PodInfo[],
  context: TurnContext,
): Generator<Outcome> {
  const tier = Tier.extra;
  for (let rest = all, count = all.length; rest.length > 0; ) {
    const pods = rest.slice(0, count);
    const decision = attempt({ gang, tier, pods: new Map([[group, pods]]) }, context);
    const failed = decision.type === "Unschedulable" || decision.type === "Held";
    if (failed && pods.length > 1) {
      count = pods.length >> 1;
    } else if (failed && !isFirm(context.cache.reservations.of(pods[0]?.slot))) {
      yield { ...forAll(decision, rest), tier, pods: rest };
      return;
    } else {
      yield { ...decision, tier, pods };
      rest = rest.slice(pods.length);
    }
  }
}

/** What holds for one pod holds for its like. */
function forAll(decision: Decision, pods: readonly PodInfo[]): Decision {
  const [domain] = decision.type === "Unschedulable" ? decision.domains.values() : [];
  if (decision.type !== "Unschedulable" || !domain) return decision;
  return { ...decision, domains: new Map(pods.map((pod) => [pod.uid, domain])) };
}

function attempt(batch: Batch, context: TurnContext): Decision {
  const { cache, queue, now, openNodes } = context;
  const { gang, tier } = batch;
  const inherits = podsOf(batch).some((pod) => isFirm(cache.reservations.of(pod.slot)));
  // Gangs that don't exist yet may be due first, or have to follow this one into its domain.
  const hasFollowers =
    gang.request.constraint?.required &&
    isDown(gang) &&
    gang.groups.some(({ scope }) => scope.groupReplica);
  if (now < queue.growingUntil(gang.set) && !inherits && (tier !== Tier.base || hasFollowers)) {
    return { type: "Held", reason: "SetIsGrowing" };
  }
  const key = `${gang.set} ${tier}`;
  if (tier !== Tier.base && !openNodes.has(key))
    openNodes.set(key, nodesLeftTo(tier, gang.set, context));
  const open = openNodes.get(key);
  if (open?.length === 0 && !inherits) return { type: "Held", reason: "BehindMinimum" };
  const decision = decide(batch, open, context);
  const isBehind =
    decision.type === "Unschedulable" &&
    open &&
    open.length < cache.cluster.hosts.length &&
    !inherits;
  return isBehind ? { type: "Held", reason: "BehindMinimum" } : decision;
}
