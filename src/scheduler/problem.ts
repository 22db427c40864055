import { groupBy } from "../plan/data/collections.ts";
import type { Cache, Occupant } from "./cache.ts";
import type { Host } from "./fit/host.ts";
import { fitsAtHome, type Solution, type SolveOptions, solve } from "./fit/solve.ts";
import { type Level, levelsOf, type Member, type Unit } from "./fit/unit.ts";
import type { Batch, Gang, PodGroup } from "./gang.ts";
import type { Nodes } from "./outcome.ts";
import type { PodInfo } from "./pod-info.ts";
import { isFirm, Tier } from "./reservations.ts";
import { roleOf, standIns, unitOf } from "./units.ts";

/** A gated pod. Its `home` is the node of its reservation. */
export type Candidate = PodInfo & Member;

interface Options {
  /** The nodes that it may use besides its own; by default, all. */
  readonly open?: readonly Host[] | undefined;
  /** The scaled gangs for which a base gang chooses the domain too. */
  readonly followers?: readonly Gang[];
  /** In place of the nodes that its pods have reserved. */
  readonly homes?: Nodes;
}

/** A batch made ready for the search. Its own reservations must be out of the cluster meanwhile. */
export class Problem {
  readonly batch: Batch;
  readonly unit: Unit;
  readonly pods: readonly Candidate[];
  readonly hosts: readonly Host[];
  readonly #cache: Cache;
  readonly #levels: readonly Level[];
  readonly #open: readonly Host[] | undefined;

  constructor(batch: Batch, cache: Cache, { open, followers = [], homes }: Options = {}) {
    const { gang, tier } = batch;
    const isOpen = open && new Set(open.map((host) => host.name));
    const homeOf = ({ uid, slot }: PodInfo): string | undefined => {
      if (homes) return homes.get(uid);
      const reservation = cache.reservations.of(slot);
      const isClosed = isOpen && !isOpen.has(reservation?.node ?? "");
      return isClosed && !isFirm(reservation) ? undefined : reservation?.node;
    };
    const candidatesOf = (group: PodGroup, pods: readonly PodInfo[]): Candidate[] =>
      pods.map((pod) => ({ role: roleOf(group), home: homeOf(pod), ...pod }));
    const pods = new Map([...batch.pods].map(([group, it]) => [group, candidatesOf(group, it)]));
    const { namespace } = gang.request.gang;
    const rest = (group: PodGroup, placing: number): Member[] => {
      const { gated, missing, withoutQuota } = group;
      return standIns(group, gated.length + missing + withoutQuota - placing, namespace, cache);
    };
    const plansAhead = tier !== Tier.extra && !homes && gang.request.levels.length > 0;
    const later = plansAhead ? (group: PodGroup): Member[] => rest(group, group.short) : undefined;
    const unit = unitOf(gang, { tier, pods, later, anchors: batch.anchors }, cache);
    const chooses = plansAhead && unit.required && !unit.peers?.length;
    const scaled = chooses
      ? followers.flatMap(({ groups }) => groups.flatMap((it) => rest(it, 0)))
      : [];

    this.batch = batch;
    this.unit = Object.assign(unit, { later: scaled });
    this.pods = [...pods.values()].flat();
    const own = this.pods.flatMap(({ home }) => cache.cluster.host(home ?? "") ?? []);
    this.#open = open && [...new Set([...open, ...own])];
    this.hosts = this.#open ?? cache.cluster.hosts;
    this.#cache = cache;
    this.#levels = levelsOf(gang.request.levels);
  }

  /** The nodes that its pods have reserved, if all have one and they fit there as things stand. */
  atHome(): Nodes | undefined {
    if (this.pods.some((pod) => !pod.home) || !fitsAtHome(this.unit, this.#cache.cluster))
      return undefined;
    return new Map(this.pods.map((pod) => [pod.uid, pod.home ?? ""]));
  }

  solve({ hosts = this.#open, strict }: Pick<SolveOptions, "hosts" | "strict"> = {}): Solution {
    return solve(this.unit, this.#cache.cluster, { hosts, strict, levels: this.#levels });
  }

  place(options?: Pick<SolveOptions, "hosts" | "strict">): Nodes | undefined {
    return this.nodesOf(this.solve(options));
  }

  nodesOf(solution: Solution): Nodes | undefined {
    if (!solution.fits) return undefined;
    return new Map(this.pods.map((pod) => [pod.uid, solution.assignment.get(pod) ?? ""]));
  }

  /**
   * Which of `others` are in the way of the pods on these nodes. All must be out of the cluster, and
   * are so again afterwards. Each that can stay does, in the given order.
   */
  inTheWay<T extends Occupant>(nodes: Nodes, others: readonly T[]): T[] {
    if (others.length === 0) return [];
    const cache = this.#cache;
    const { unit, pods } = new Problem(this.batch, cache, { homes: nodes });
    const byNode = groupBy(pods, (pod) => pod.home);
    const sift = (unitNear: (node: string) => Unit): T[] | undefined => {
      const staying = new Set<T>();
      for (const it of others) {
        const node = cache.nodeOf(it) ?? "";
        const near = unitNear(node);
        cache.cluster.add(node, it);
        if (near.pods?.length === 0 || fitsAtHome(near, cache.cluster)) staying.add(it);
        else cache.cluster.remove(node, it);
      }
      const fits = fitsAtHome(unit, cache.cluster);
      for (const it of staying) cache.cluster.remove(cache.nodeOf(it) ?? "", it);
      return fits ? others.filter((it) => !staying.has(it)) : undefined;
    };
    // Node by node is enough, unless affinity or spread reaches over a wider domain.
    const byItsNode = (node: string): Unit => ({ name: node, pods: byNode.get(node) ?? [] });
    const hasTerms = pods.some(({ shape }) => shape.attracts.length + shape.spreads.length > 0);
    return (hasTerms ? undefined : sift(byItsNode)) ?? sift(() => unit) ?? [...others];
  }
}
