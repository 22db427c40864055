/** Finds nodes for one batch. It changes nothing. */
import { type Cache, isLeaving, isReservation, type Occupant } from "./cache.ts";
import { deferringTo } from "./deferral.ts";
import type { Host } from "./fit/host.ts";
import type { Unit } from "./fit/unit.ts";
import { type Batch, expectedPods, type Gang, inOrder, isBound, podsOf } from "./gang.ts";
import type { Decision, Nodes, Shortage } from "./outcome.ts";
import type { PodInfo } from "./pod-info.ts";
import { Problem } from "./problem.ts";
import type { Queue } from "./queue.ts";
import { chooseDomains } from "./repack.ts";
import { type Reservation, Tier } from "./reservations.ts";
import { giveUp, unschedulable } from "./unschedulable.ts";
import { preempt } from "./victims.ts";

export interface Context {
  readonly cache: Cache;
  readonly queue: Queue;
  readonly now: number;
  /** By equivalence class, what batches have failed on since room was last freed. */
  readonly shortages: Map<string, Shortage>;
}

/** `open` are the nodes that it may use besides those that it has reserved; by default, all. */
export function decide(
  batch: Batch,
  open: readonly Host[] | undefined,
  context: Context,
): Decision {
  const { cache, queue } = context;
  // Another scheduler may have nodes or resources that we can't see. Only a domain is worth the risk.
  if (
    batch.gang.request.levels.length === 0 &&
    podsOf(batch).some((pod) => !pod.forKubeScheduler)
  ) {
    return { type: "Fits", nodes: new Map(), displaced: [], nominate: false };
  }
  const own = podsOf(batch).flatMap((pod) => cache.reservations.of(pod.slot) ?? []);
  const { anchors, shortage } = chooseDomains(batch, cache);
  return cache.without(own, () => {
    const followers = batch.tier === Tier.base ? queue.followersOf(batch.gang) : [];
    const problem = new Problem({ ...batch, anchors }, cache, { open, followers });
    if (shortage) return unschedulable(problem, shortage, cache);
    const settled =
      awayFromSuspects(problem, context) ??
      problem.atHome() ??
      aheadOfPreemptors(problem, own, context);
    if (settled) return fits(problem, settled, [], context);
    const kind = own.length === 0 && !open ? equivalenceClass(problem, cache) : undefined;
    const known = context.shortages.get(kind ?? "");
    if (known) return unschedulable(problem, known, cache);
    const decision = search(problem, new Set(own), context);
    if (!kind || decision.type !== "Unschedulable") return decision;
    const shared = { equivalenceClass: kind, ...decision.shortage };
    context.shortages.set(kind, shared);
    return { ...decision, shortage: shared };
  });
}

/** Tries free room, then what gives way, then what is about to be free, and only then preemption. */
function search(problem: Problem, own: ReadonlySet<Reservation>, context: Context): Decision {
  const { cache, queue, now } = context;
  // Most batches have no room of their own and find free room, and so never need these.
  const early = own.size === problem.pods.length ? leavingPods(context) : undefined;
  // Room of its own that is about to be free beats any compromise.
  const awaited = early && cache.without(early, () => problem.atHome());
  const first = problem.solve({ strict: awaited !== undefined });
  const free = problem.nodesOf(first);
  if (free) return fits(problem, free, [], context);
  const leaving = early ?? leavingPods(context);
  if (awaited) return waits(awaited, [], leaving);

  const { dependants, others } = givingWayTo(problem.batch, own, context);
  const yielding = [...dependants, ...others];
  // A follower that loses its room calls off its victims, so theirs is no room to count on.
  const followers = problem.batch.tier === Tier.extra ? [] : queue.followersOf(problem.batch.gang);
  const theirs = victimsOf(followers, cache);
  const certain = leaving.filter((pod) => !theirs.has(pod));
  const taking = (room: readonly Occupant[]): Decision | undefined =>
    cache.without(room, () => {
      const nodes = problem.place();
      return nodes && fits(problem, nodes, problem.inTheWay(nodes, room), context);
    });
  return (
    (dependants.length > 0 ? taking(dependants) : undefined) ??
    (others.length > 0 ? taking(yielding) : undefined) ??
    cache.without([...yielding, ...certain], () => {
      const solution = yielding.length + certain.length > 0 ? problem.solve() : first;
      const freed = problem.nodesOf(solution);
      const found = freed ? { nodes: freed, victims: [] } : preempt(problem, cache, now);
      if (!found) return giveUp(problem, solution, cache, now);
      const gone = [...new Set([...found.victims, ...theirs])];
      const displaced = cache.without(gone, () => problem.inTheWay(found.nodes, yielding));
      return waits(found.nodes, [...found.victims, ...displaced], certain);
    })
  );
}

/** Those that are terminating, and those that an earlier turn has chosen as victims. */
function leavingPods({ cache, queue, now }: Context): PodInfo[] {
  const terminating = [...cache.terminating].filter((pod) => isLeaving(pod, now));
  return [...terminating, ...victimsOf(queue.preempting, cache)];
}

/** Those that still run. */
function victimsOf(gangs: Iterable<Gang>, cache: Cache): Set<PodInfo> {
  const victims = new Set<PodInfo>();
  for (const outcome of [...gangs].flatMap((gang) => gang.outcomes)) {
    for (const { uid } of outcome.type === "Waits" ? outcome.victims : []) {
      const victim = cache.pod(uid);
      if (victim?.live) victims.add(victim);
    }
  }
  return victims;
}

function waits(nodes: Nodes, inTheWay: readonly Occupant[], leaving: readonly PodInfo[]): Decision {
  const used = new Set(nodes.values());
  return {
    type: "Waits",
    nodes,
    victims: inTheWay.flatMap((it) => (isReservation(it) || !it.node ? [] : it)),
    leaving: leaving.filter((pod) => used.has(pod.node ?? "")),
    displaced: inTheWay.filter(isReservation),
  };
}

/** The room that a batch may take if it fits nowhere else. */
function givingWayTo(
  batch: Batch,
  own: ReadonlySet<Reservation>,
  { cache, queue }: Context,
): { readonly dependants: Occupant[]; readonly others: Occupant[] } {
  const { gang, tier } = batch;
  // These pods can't start before this minimum does.
  const gangs = new Set(tier === Tier.extra ? [] : [gang, ...queue.followersOf(gang)]);
  const cliques = new Set(
    [...gangs].flatMap(({ groups }) => groups.map(({ scope }) => scope.clique)),
  );
  const dependants: Occupant[] = [];
  const others: Occupant[] = [...cache.nominees].filter((pod) => pod.priority < gang.priority);
  for (const it of cache.reservations.all()) {
    const holder = queue.get(it.gang);
    const isBehind = (): boolean =>
      !holder || inOrder(batch, { gang: holder, tier: it.tier ?? tier }) < 0;
    if (own.has(it)) continue;
    if (holder ? gangs.has(holder) : cliques.has(it.scope.clique)) dependants.push(it);
    else if (it.purpose === "Later" || (it.purpose === "Starvation" && isBehind())) others.push(it);
  }
  return { dependants, others };
}

/** A later turn may have overbooked its nodes, counting on victims that still run. */
function aheadOfPreemptors(
  problem: Problem,
  own: readonly Reservation[],
  { cache, queue, now }: Context,
): Nodes | undefined {
  const deferring = deferringTo(own, cache, queue, now);
  return deferring.length > 0 ? cache.without(deferring, () => problem.atHome()) : undefined;
}

/** A node that rejected a pod looks free, so the replacement would be sent straight back. */
function awayFromSuspects(problem: Problem, { cache, now }: Context): Nodes | undefined {
  const { avoid } = problem.batch.gang.failure ?? {};
  if (cache.suspects.size === 0 && !avoid?.size) return undefined;
  const isSuspect = (node: string): boolean =>
    now < (cache.suspects.get(node) ?? 0) || avoid?.has(node) === true;
  if (problem.pods.every(({ home }) => home && !isSuspect(home))) return undefined;
  return problem.place({ hosts: problem.hosts.filter(({ name }) => !isSuspect(name)) });
}

function fits(
  problem: Problem,
  nodes: Nodes,
  displaced: readonly Occupant[],
  context: Context,
): Decision {
  return { type: "Fits", nodes, displaced, nominate: needsSteering(problem, context) };
}

/** A nomination costs a write, and overrides kube-scheduler's own preferences. */
function needsSteering({ batch, pods, hosts }: Problem, { cache, queue }: Context): boolean {
  // Room must not stand idle for a pod that someone else may never release.
  if (pods.some((pod) => pod.hasOtherGates)) return false;
  if (batch.gang.request.levels.length > 0 || cache.suspects.size > 0) return true;
  if (batch.gang.request.restarted && pods.some((pod) => pod.home)) return true;
  // Where room is short, a pod that goes astray takes a node that another gang is given.
  const expected = expectedPods(batch.gang);
  const demand = expected + Math.max(expected, queue.gatedPods) + cache.unschedulable.size;
  const samples = new Map(pods.map((pod) => [pod.shape, pod]));
  return [...samples.values()].some((sample) => {
    if (sample.shape.devices > 0 || sample.shape.hasPodTerms || sample.shape.channel) return true;
    let lack = demand;
    for (const host of hosts) {
      lack -= host.slots(sample);
      if (lack <= 0) return false;
    }
    return true;
  });
}

/** Equal for batches that fit, or fail to, alike. */
function equivalenceClass(
  { unit, pods, batch }: Problem,
  { cluster, reservations, released, lowestPriority }: Cache,
): string {
  const { gang, tier } = batch;
  const kindOf = cluster.classifier(pods);
  const sign = ({ name, required, peers, pods = [], parts = [] }: Unit): string =>
    `${name};${required?.id};${required ? peers : ""};${pods.map(kindOf)}(${parts.map(sign)})`;
  const { replica = "", groupReplica } = gang.groups[0]?.scope ?? {};
  // The room of its own later pods gives way to it, and so does that of the gangs that follow it.
  const dependants = (tier === Tier.scaled && groupReplica) || replica;
  const ranks = new Set(pods.map((pod) => `${pod.priority} ${pod.mayPreempt}`));
  const circumstances = [
    tier,
    gang.request.releasable,
    isBound(gang),
    reservations.index.in(dependants).size > 0 && gang.key,
    // It spares the pods of its own set.
    gang.priority > lowestPriority && released.replicasOf(gang.set).size > 0 && gang.set,
  ];
  return `${circumstances};${[...ranks]};${sign(unit)}`;
}
