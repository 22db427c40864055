import type { LabelSelector } from "../api/kubernetes/index.ts";
import { MultiMap } from "../plan/data/multimap.ts";
import type { GangView } from "../plan/snapshot/views.ts";
import { Cluster } from "./fit/cluster.ts";
import type { Host } from "./fit/host.ts";
import { isRefused, type PodInfo } from "./pod-info.ts";
import { type Reservation, Reservations } from "./reservations.ts";
import type { Slot } from "./scope.ts";
import { ScopeIndex } from "./scope-index.ts";
import { timing } from "./timing.ts";

/** Whatever takes up room on a node. */
export type Occupant = PodInfo | Reservation;

export function isReservation(occupant: Occupant): occupant is Reservation {
  return "purpose" in occupant;
}

export function occupantsOf(host: Host | undefined): Occupant[] {
  return [...(host?.tenants ?? [])] as Occupant[];
}

export interface DisruptionBudget {
  readonly namespace: string;
  readonly selector: LabelSelector | undefined;
  readonly allowed: number;
  /** The names of the pods that `allowed` has counted already. */
  readonly disrupted: readonly string[];
}

/** The cluster as the scheduler sees it: nodes, everybody's pods, and our reservations. */
export class Cache {
  readonly cluster = new Cluster();
  readonly reservations = new Reservations(this.cluster, (node) => this.nodeChanged(node));
  /** Our live pods that are past their gate. */
  readonly released = new ScopeIndex<PodInfo>();
  readonly terminating = new Set<PodInfo>();
  readonly unschedulable = new Set<PodInfo>();
  /** Refused or foreign pods that are nominated to a node. */
  readonly nominees = new Set<PodInfo>();
  /** By node, the gated pods and placeholders that we have nominated to it. */
  readonly nominations = new MultiMap<string, PodInfo>();
  /** By clique. */
  readonly placeholders = new MultiMap<string, PodInfo>();
  /** The UIDs of the pods whose placeholder the API server refused. */
  readonly withoutPlaceholder = new Set<string>();
  /** By `namespace/name`. */
  readonly gangs = new Map<string, GangView>();
  /** By namespace. */
  readonly budgets = new MultiMap<string, DisruptionBudget>();
  /** By node, until when it is avoided because its kubelet rejected a pod, as after a GPU has failed. */
  readonly suspects = new Map<string, number>();
  /** The UIDs of the victims whose deletion the API server refused. */
  readonly unpreemptable = new Set<string>();
  /** How often all pods have been searched for victims, which takes long. */
  victimSearches = 0;
  readonly #pods = new Map<string, PodInfo>();
  /** By UID, where we expect a released pod to be bound. */
  readonly #assumed = new Map<string, string>();
  readonly #priorities = new Map<number, number>();
  #changed = new Set<string>();
  #version = 0;

  /** Rises with every change that could let a waiting gang fit. */
  get version(): number {
    return this.#version;
  }

  get podCount(): number {
    return this.#pods.size;
  }

  get lowestPriority(): number {
    return Math.min(...this.#priorities.keys());
  }

  pod(uid: string): PodInfo | undefined {
    return this.#pods.get(uid);
  }

  /** The node on which it takes up room. A gated pod has none but through its reservation. */
  nodeOf(occupant: Occupant): string | undefined {
    if (isReservation(occupant) || occupant.node) return occupant.node;
    if (occupant.gated || occupant.placeholderFor || !occupant.live) return undefined;
    return occupant.nominated ?? occupant.pinned ?? this.#assumed.get(occupant.uid);
  }

  /** False while `without` has it out of the cluster. */
  holds(reservation: Reservation): boolean {
    return this.cluster.host(reservation.node)?.tenants.has(reservation) ?? false;
  }

  /** Runs `use` as if these were gone. */
  without<T>(occupants: readonly Occupant[], use: () => T): T {
    for (const it of occupants) this.cluster.remove(this.nodeOf(it) ?? "", it);
    try {
      return use();
    } finally {
      for (const it of occupants) this.cluster.add(this.nodeOf(it) ?? "", it);
    }
  }

  /** The room on a node has changed, or else something that bears on all of them. */
  nodeChanged(node?: string): void {
    this.#version++;
    if (node !== undefined) this.#changed.add(node);
  }

  get hasChangedNodes(): boolean {
    return this.#changed.size > 0;
  }

  /** Since the last cycle. */
  hasChanged(node: string | undefined): boolean {
    return node !== undefined && this.#changed.has(node);
  }

  takeChangedNodes(): ReadonlySet<string> {
    const changed = this.#changed;
    this.#changed = new Set();
    return changed;
  }

  /** Stops expecting the pods that kube-scheduler has kept refusing. At first it may only be behind. */
  forgetRefused(now: number): void {
    for (const [uid, node] of this.#assumed) {
      const pod = this.pod(uid);
      if (!pod?.unschedulable || now < pod.unschedulable.since + timing.refused) continue;
      this.#file(pod, "delete");
      this.#assumed.delete(uid);
      this.#file(pod, "add");
      this.nodeChanged(node);
    }
  }

  #keepRoom(like: PodInfo, slot: Slot, node: string, since: number): void {
    const { scope, index } = slot;
    const undecided = { purpose: "Replacement", gang: undefined, tier: undefined } as const;
    this.reservations.set({ ...like, ...undecided, terminating: false, scope, index, node, since });
  }

  /** Both are of one pod. */
  updatePod(before: PodInfo | undefined, after: PodInfo | undefined, now: number): void {
    const from = before && this.nodeOf(before);
    if (before) this.#file(before, "delete");
    this.#followReservation(before, after, from, now);
    if (after) this.#file(after, "add");
    else if (before)
      for (const uids of [this.withoutPlaceholder, this.unpreemptable]) uids.delete(before.uid);
    if (after?.slot && after.rejectedBy)
      this.suspects.set(after.rejectedBy, now + timing.suspicion);

    if (before?.placeholderFor && !after) this.nodeChanged(before.nominated);

    const to = after && this.nodeOf(after);
    const isSame = before?.labels === after?.labels && before?.live === after?.live;
    const resized = before?.node === after?.node && before?.shape !== after?.shape;
    if (from !== undefined && (from !== to || !isSame || resized)) this.nodeChanged(from);
    if (after && to !== undefined && to !== from) {
      this.nodeChanged(this.cluster.host(to)?.isOverbooked(after.shape) ? to : undefined);
    }
  }

  /** A slot's room passes from a pod to a reservation, and on to the next pod. */
  #followReservation(
    before: PodInfo | undefined,
    after: PodInfo | undefined,
    from: string | undefined,
    now: number,
  ): void {
    const pod = after ?? before;
    const slot = pod?.slot ?? pod?.placeholderFor;
    if (!pod || !slot) return;
    if (!after?.live || after.node) this.#assumed.delete(pod.uid);
    if (!after?.live) {
      // After a restart, a pod may be terminating when it is first seen.
      const node = before ? before.live && from : after?.node;
      const earlier = this.reservations.of(slot);
      if (node && !pod.preempted && (!earlier || earlier.purpose === "Later")) {
        this.#keepRoom(pod, slot, node, now);
      } else if (!after && from && earlier?.node === from) {
        // Its deadlines count from when the room is really free.
        this.reservations.set({ ...earlier, since: now });
      }
    } else if (after.gated || after.placeholderFor) {
      if (!before && after.nominated) this.#keepRoom(after, slot, after.nominated, now);
    } else if (before?.gated) {
      const node = this.reservations.handOver(slot)?.node;
      if (node && !after.node && !after.hasOtherGates) this.#assumed.set(pod.uid, node);
      if (node && node !== this.nodeOf(after)) this.nodeChanged(node);
    }
  }

  #file(pod: PodInfo, change: "add" | "delete"): void {
    const { slot, placeholderFor, nominated, priority } = pod;
    const node = this.nodeOf(pod);
    if (change === "add") this.#pods.set(pod.uid, pod);
    else this.#pods.delete(pod.uid);
    if (node !== undefined) this.cluster[change === "add" ? "add" : "remove"](node, pod);
    if (slot && pod.live && !pod.gated) this.released[change](slot.scope, pod);
    if (pod.node && !pod.live) this.terminating[change](pod);
    if (pod.unschedulable) this.unschedulable[change](pod);
    if (placeholderFor) this.placeholders[change](placeholderFor.scope.clique, pod);
    if (nominated && node === undefined) this.nominations[change](nominated, pod);
    if (nominated && node !== undefined && (!slot || isRefused(pod))) this.nominees[change](pod);
    const count = (this.#priorities.get(priority) ?? 0) + (change === "add" ? 1 : -1);
    if (count > 0) this.#priorities.set(priority, count);
    else this.#priorities.delete(priority);
  }
}

/** Until when a terminating pod can be expected to go. Giving up on a victim costs another. */
export function expectedGoneBy({ deadline = -Infinity, preempted }: PodInfo): number {
  return deadline + (preempted ? timing.overdueVictim : timing.overdue);
}

export function isLeaving(occupant: Occupant, now: number): occupant is PodInfo {
  return !isReservation(occupant) && now < expectedGoneBy(occupant);
}

/** Refused, and kube-scheduler does not seem to be preempting for it either. */
export function isStranded(pod: PodInfo, { cluster }: Cache, now: number): boolean {
  return (
    isRefused(pod) &&
    !occupantsOf(cluster.host(pod.nominated ?? "")).some((it) => isLeaving(it, now))
  );
}
