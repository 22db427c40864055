/** The writes that carry out a gang's outcomes. Each is offered until the cache shows that it is done. */
import { Annotation } from "../api/labels.ts";
import type { Action, Patch } from "../plan/actions/actions.ts";
import type { PodGroupRequest } from "../plan/actions/gang-request.ts";
import { encodeRecord, isRecorded } from "../plan/gang/placement-record.ts";
import { liftGate } from "../plan/objects/pod.ts";
import type { PodView } from "../plan/snapshot/views.ts";
import { type Cache, isLeaving, isStranded } from "./cache.ts";
import { awaitedNodes, isDeferring } from "./deferral.ts";
import { domainAt, isHeldElsewhere } from "./domains.ts";
import { type Gang, isDown, releasedPods } from "./gang.ts";
import type { Outcome } from "./outcome.ts";
import { holdRoom, isCrowdedOut, isStale, placeholderAt, withdraw } from "./placeholders.ts";
import type { PodInfo } from "./pod-info.ts";
import {
  deletePod,
  dropNomination,
  markUnschedulable,
  nominate,
  preempt,
  selectDomain,
  targetOf,
} from "./pod-writes.ts";
import { reservedNode, Tier } from "./reservations.ts";
import { timing } from "./timing.ts";

export interface WriteContext {
  readonly cache: Cache;
  readonly now: number;
  viewOf(uid: string): PodView | undefined;
}

export function* writesOf(gang: Gang, context: WriteContext): Generator<Action> {
  yield* afterRelease(gang, context);
  yield* awaitPredecessors(gang, context);
  yield* answerSurvey(gang);
  let mayGoOn = true;
  for (const outcome of gang.outcomes) {
    if (outcome.type === "Moves") {
      yield* move(gang, outcome, context);
      return;
    }
    const together = outcome.tier !== Tier.extra || outcome.type === "Waits";
    const pods = outcome.pods.map(({ uid }) => context.cache.pod(uid));
    const gated = pods.filter((pod): pod is PodInfo => pod?.gated === true && pod.live);
    // Nothing that can't be undone happens before every pod is there and has its nomination.
    let isPrepared = pods.every((pod) => pod?.live);
    const awaited = isDeferring(gang, context.now) && awaitedNodes(outcome, context.cache);
    for (const pod of gated) {
      const node = awaited && context.cache.reservations.of(pod.slot)?.node;
      if (node && node !== pod.nominated && awaited.has(node)) {
        isPrepared = false;
        continue;
      }
      const write = prepare(pod, outcome, context);
      isPrepared &&= !write;
      if (write) yield write;
      else if (!together && mayGoOn) yield* release(gang, outcome, [pod], context);
    }
    if (together && isPrepared && mayGoOn) {
      yield* outcome.type === "Waits"
        ? evict(gang, outcome, context)
        : release(gang, outcome, gated, context);
    }
    if (outcome.tier !== Tier.extra) mayGoOn = gated.length === 0;
  }
}

function* answerSurvey({ request, domainsFound }: Gang): Generator<Patch> {
  if (!domainsFound || domainsFound !== request.survey?.generationHash) return;
  const metadata = { annotations: { [Annotation.domainsFound]: domainsFound } };
  const reason = "the domains that its update requires have room";
  yield { verb: "patch", target: request.gang, reason, patch: () => ({ metadata }) };
}

/** The next write that a gated pod needs, if any, to show its outcome. */
function prepare(pod: PodInfo, outcome: Outcome, { cache, now }: WriteContext): Action | undefined {
  const node = reservedNode(cache.reservations.of(pod.slot));
  const asks =
    outcome.type === "Unschedulable" &&
    outcome.shortage.cause !== "volume" &&
    !node &&
    !pod.hasOtherGates;
  const domain = asks ? outcome.domains.get(pod.uid) : undefined;
  const labels =
    domain ??
    (outcome.type === "Fits" || outcome.type === "Waits"
      ? cache.cluster.host(node ?? "")?.facts.labels
      : undefined);
  if (labels && isHeldElsewhere(pod, labels)) {
    return {
      ...deletePod(pod, "it has asked for a node in one domain, and its gang goes to another"),
      ifUnchanged: true,
    };
  }
  const selection = domain && selectDomain(pod, domain);
  if (selection) {
    return {
      verb: "patch",
      target: targetOf(pod),
      reason: "its node must be in its gang's domain",
      patch: () => selection,
    };
  }
  if (asks) return pod.unschedulable && !pod.nominated ? undefined : markUnschedulable(pod, now);
  const isFree =
    outcome.type === "Fits" &&
    !outcome.nominate &&
    !pod.nominated &&
    !placeholderAt(pod.slot, cache);
  const wanted = isFree ? undefined : node;
  // A gang that is only held up for a moment must not call off the nodes that are on their way.
  const isMarkWrong = pod.unschedulable && (outcome.type !== "Held" || wanted);
  return pod.nominated !== wanted || isMarkWrong ? nominate(pod, wanted, now) : undefined;
}

/** The new room is held where kube-scheduler and a restarted operator can see it, before any pod goes. */
function* move(
  { request, groups }: Gang,
  { pods, nodes, replica }: Extract<Outcome, { type: "Moves" }>,
  { cache, now }: WriteContext,
): Generator<Action> {
  const requestFor = (pod: PodInfo): PodGroupRequest | undefined =>
    request.groups[groups.findIndex(({ scope }) => scope.clique === pod.slot?.scope.clique)];
  let isPrepared = true;
  for (const pod of pods) {
    const [group, node] = [requestFor(pod), cache.reservations.of(pod.slot)?.node];
    if (!group?.move || !node || node !== nodes.get(pod.uid) || !cache.pod(pod.uid)?.live) return;
    const successor = { clique: group.move.clique, spec: () => group.podSpec, node };
    const write = holdRoom(pod, successor, cache, now);
    isPrepared &&= !write;
    if (write) yield write;
  }
  const first = groups.findIndex(({ scope }) => scope.groupReplica === replica);
  const restart = isPrepared && request.groups[first]?.move?.restart();
  if (restart) yield restart;
}

/** A pod with claims is made only after its predecessor, so until then a placeholder has its nomination. */
function* awaitPredecessors({ groups }: Gang, { cache, now }: WriteContext): Generator<Action> {
  for (const { request, missing } of groups) {
    if (!request.predecessors || missing === 0) continue;
    const { clique, pods } = request.predecessors;
    for (const pod of pods.flatMap(({ uid }) => cache.pod(uid) ?? [])) {
      const node = reservedNode(cache.reservations.of(pod.slot));
      if (!node || !isLeaving(pod, now)) continue;
      const write = holdRoom(pod, { clique, node, spec: () => request.podSpec }, cache, now);
      if (write) yield write;
    }
  }
}

function* evict(
  gang: Gang,
  { pods, victims }: Extract<Outcome, { type: "Waits" }>,
  { cache, now }: WriteContext,
): Generator<Action> {
  // An earlier outcome's write may be about to release one of them, or take its nomination.
  const after = pods.map(({ uid }) => uid);
  for (const { uid } of victims) {
    const victim = cache.pod(uid);
    if (!victim?.live || cache.unpreemptable.has(uid)) continue;
    // Room may have come free beside it.
    if (cache.hasChanged(victim.node)) continue;
    const onRefused = (): void => {
      cache.unpreemptable.add(uid);
      cache.nodeChanged(victim.node);
    };
    const report = { subject: gang.request.gang, eventPrefix: "Preemption", quiet: true };
    yield { ...preempt(victim, gang.key, now), ...report, after, onRefused };
  }
}

function* release(
  gang: Gang,
  outcome: Outcome,
  pods: readonly PodInfo[],
  context: WriteContext,
): Generator<Action> {
  const { cache, now } = context;
  if (outcome.type !== "Fits" || !gang.request.releasable) return;
  if (pods.some(({ uid }) => gang.request.early?.has(uid))) return;
  const nodes = pods.map((pod) => cache.reservations.of(pod.slot)?.node);
  if (pods.some((pod, at) => nodes[at] !== outcome.nodes.get(pod.uid))) return;
  // kube-scheduler would count these against the pods.
  const stale = [...new Set(nodes)].flatMap((node) =>
    [...cache.nominations.get(node ?? "")].filter((it) => isStale(it, cache, now)),
  );
  if (stale.length === 0 && pods.some((pod, at) => isCrowdedOut(pod, nodes[at], cache))) return;
  const first =
    stale.length > 0 ? stale.map((it) => withdraw(it, now)) : record(gang, outcome, cache);
  yield* first;
  const listedIn = gang.request.listsLater ? undefined : gang.request.gang;
  for (const [at, pod] of first.length > 0 ? [] : pods.entries()) {
    const [view, group] = [
      context.viewOf(pod.uid),
      gang.groups.find(({ scope }) => scope.clique === pod.slot?.scope.clique),
    ];
    if (!view || !group) continue;
    const selection = selectDomain(pod, domainAt(gang, group, cache.cluster.host(nodes[at] ?? "")));
    yield liftGate(view, "its gang fits", listedIn, selection);
  }
}

/** It goes before the first gate, so that an operator that takes over halfway knows what was under way. */
function record(gang: Gang, outcome: Extract<Outcome, { type: "Fits" }>, cache: Cache): Patch[] {
  const { pods, tier } = outcome;
  const target = cache.gangs.get(gang.key);
  if (!target || tier === Tier.extra || pods.length < 2 || !isDown(gang)) return [];
  if (isRecorded(target.annotations[Annotation.placement], pods)) return [];
  const report = { subject: target, eventPrefix: "PlacementRecord", quiet: true };
  const patch = { metadata: { annotations: { [Annotation.placement]: encodeRecord(pods) } } };
  return [
    {
      verb: "patch",
      target,
      reason: "to record which pods start together",
      ...report,
      patch: () => patch,
    },
  ];
}

/** Looks after the pods that kube-scheduler has not bound as it should. */
function* afterRelease(gang: Gang, { cache, now }: WriteContext): Generator<Action> {
  const { failure, request } = gang;
  if (!failure && cache.nominees.size === 0) return;
  const released = releasedPods(gang)
    .flatMap(({ uid }) => cache.pod(uid) ?? [])
    .filter((pod) => pod.live);
  const doomed = released.filter((pod) => failure?.pods.has(pod.uid));
  // The unbound ones go last: after a restart, they are what shows that the placement was incomplete.
  const bound = doomed.filter((pod) => pod.node);
  for (const pod of bound.length > 0 ? bound : doomed) {
    const reason = `its gang's placement stayed incomplete: ${failure?.cause}`;
    const message = `Deleted pod ${pod.name}: ${reason}`;
    yield {
      ...deletePod(pod, reason),
      event: { on: request.gang, type: "Warning", reason: "PlacementRefused", message },
    };
  }
  for (const pod of released.filter((it) => it.nominated && isStranded(it, cache, now))) {
    if (now >= (pod.unschedulable?.since ?? now) + timing.refused) yield dropNomination(pod);
  }
}
