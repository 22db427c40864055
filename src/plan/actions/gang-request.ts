import type { TopologyLevel } from "../../api/index.ts";
import type { PodSpec } from "../../api/kubernetes/index.ts";
import type { Address } from "../snapshot/address.ts";
import type { BaseView, GangView, PodView } from "../snapshot/views.ts";
import type { Patch } from "./actions.ts";

/** A topology constraint, as node label keys. */
export interface Constraint {
  readonly required: string | undefined;
  readonly preferred: string | undefined;
  readonly spread: string | undefined;
  /** By template hash, what pods were made for that predate `required`. They keep to that instead. */
  readonly former?: Readonly<Record<string, Constraint>> | undefined;
}

export interface Move {
  readonly clique: BaseView;
  /** The one write that condemns the replica's pods. */
  restart(): Patch | undefined;
}

/** Asks whether the domains that an update newly requires can hold their pods, before it takes any down. */
export interface Survey {
  readonly generationHash: string;
  /** Of the set replica's standalone cliques, by role. */
  readonly cliques: ReadonlyMap<string, Constraint | undefined>;
}

/** Terminating pods whose replacements can't be made, and so be nominated, until they are gone. */
export interface Predecessors {
  readonly clique: BaseView;
  readonly pods: readonly PodView[];
}

/** One podgroup of a gang that is not fully scheduled. */
export interface PodGroupRequest {
  /** The PodClique's name. */
  readonly name: string;
  readonly address: Address;
  /** The clique's own, and its group's. */
  readonly constraint: Constraint | undefined;
  readonly groupConstraint: Constraint | undefined;
  readonly minimum: number;
  /** How many pods it will have once replacements on their way exist. */
  readonly expected: number;
  /** How many more wait for quota. They get no node, but a domain is chosen for them too. */
  readonly withoutQuota?: number;
  /** What its next pod is made from. */
  readonly podSpec: PodSpec;
  readonly hash: string;
  /** Its live pods, without those that are about to be replaced. It takes a walk over them all. */
  pods(): readonly PodView[];
  /** Those of them that have no node, and how many have one. */
  pending(): readonly PodView[];
  readonly bound: number;
  /** It changes with the names of its pods. */
  readonly digest: number;
  has(uid: string, index: number): boolean;
  /** Its group replica has been broken for long enough to be moved, if it can't be repaired. */
  readonly move?: Move | undefined;
  readonly predecessors?: Predecessors | undefined;
}

/**
 * Offered to the gang scheduler for each gang with a pod that is missing, gated or unbound,
 * with a group replica that may move, or with a survey.
 * A request keeps its identity for as long as nothing in its set replica changes.
 */
export interface GangRequest {
  readonly gang: GangView;
  readonly tier: "base" | "scaled";
  /** Its minimum exists and is listed, and nothing else (its base gang, say) holds it back. */
  readonly releasable: boolean;
  /** It is so large that its pods start without waiting to be listed. */
  readonly listsLater?: boolean;
  /** Some of its pods come from a restart that was no update, and so go back to their nodes. */
  readonly restarted?: boolean;
  /** It has restarted, and is held back until its old pods have stopped. That wait has an end. */
  readonly awaitsOldPods?: boolean;
  /** By UID, pods that may be nominated but not released: their predecessors still use their quota. */
  readonly early?: ReadonlySet<string>;
  /** The set's own constraint, which binds all gangs of one set replica together. */
  readonly constraint: Constraint | undefined;
  readonly survey?: Survey | undefined;
  /** What an update makes the pods of this role from, in whichever gang. */
  latestPodSpec(role: string): PodSpec | undefined;
  /** The levels of the set's topology, widest first. */
  readonly levels: readonly TopologyLevel[];
  /** In the order of `gang.spec.podgroups`. */
  readonly groups: readonly PodGroupRequest[];
}
