import type { RevisionRecord } from "../snapshot/record.ts";
import type { BaseView, Incarnation } from "../snapshot/views.ts";
import type { MissingClaim } from "./missing-claims.ts";
import type { GroupRole, ResolvedSpec, Role } from "./resolve.ts";
import type { RestartState } from "./restart-policy.ts";
import type { CliqueContent } from "./revision-match.ts";
import type { CliqueSize } from "./templates.ts";

/** The gang of a coherent step that is under way. */
export interface Step {
  readonly gang: string;
  /** By PodClique name: how many of its pods the step must bring. */
  readonly quotas: ReadonlyMap<string, number>;
  /** It has been scheduled: it takes replacements in, but nothing more goes down for it. */
  readonly placed: boolean;
}

/** What `rollingUpdate.partition` comes to in one standalone clique or group. */
export interface Partition {
  /** At least 1, and at most its replicas. */
  readonly count: number;
  /** The last revision that all its units had. A held unit that is missing is made from it. */
  readonly stable: RevisionRecord;
}

/** What every part of one set replica knows about that replica. */
export interface ReplicaContext {
  readonly resolved: ResolvedSpec;
  readonly index: number;
  /** It is among the lowest replicas, as many as the set's partition holds back. */
  readonly partitioned: boolean;
  readonly name: string;
  /** A pause, a partition or a frozen set keeps it on the templates that it runs. */
  readonly held: boolean;
  /** By name in the template, for the components that hold units back. */
  readonly partitions: ReadonlyMap<string, Partition>;
  /** The generation hashes that its outdated units are routed by, oldest first. */
  readonly oldRevisions: readonly string[];
  /** Its update has begun, and is free to go on. */
  readonly rolling: boolean;
  readonly incarnation: Incarnation;
  /** Of the set's and the replica's claims and ComputeDomains. */
  readonly missingClaims: readonly MissingClaim[];
  readonly restart: RestartState;
  /** What a standalone clique or a group that is created now is annotated with. */
  readonly layout: readonly [name: string, previous: string | undefined];
  /** The gang of the roles that it is gaining. */
  readonly addedGang: AddedGang | undefined;
  /** The component that is being planned is one of those. */
  readonly joining: boolean;
  /** The template no longer has it. */
  readonly leaving: boolean;
  readonly baseGang: string;
  readonly baseScheduled: boolean;
  readonly base: ReadonlyMap<string, BaseRole>;
  readonly step: Step | undefined;
  /** The PodClique that has the pod which stands for it in the set's `/scale` selector. */
  readonly representative: string | undefined;
  /** Equal for contexts of one resolved spec and index that agree on all of the above. */
  readonly key: string;
  /** Coherent roles wait for each other, so their deadlines all count from the last to advance. */
  readonly progressedAt: string | undefined;
}

export interface AddedGang {
  readonly name: string;
  /** All its PodCliques do. */
  readonly exists: boolean;
  readonly scheduled: boolean;
}

/** One role's PodCliques in the base gang. */
export interface BaseRole {
  readonly cliques: readonly Dependency[];
  /** If the role has moved, as to a renamed group: its cliques in the part that is removed. */
  readonly leaving?: readonly Dependency[] | undefined;
  readonly exist: boolean;
  /** An init container that watched them now would see the truth. */
  readonly watchable: boolean;
}

export interface Membership {
  readonly group: GroupRole;
  readonly groupName: string;
  readonly index: number;
  /** The pods of the members before it, in its group replica. */
  readonly offset: number;
  /** The pods of its group replica, by the revision that this runs. */
  readonly groupPods: number;
  /** What each member of its group replica runs. */
  readonly cliques: readonly CliqueContent[];
}

/** What the plan of one PodClique knows of its set replica and its group. */
export interface CliqueContext {
  readonly replica: ReplicaContext;
  readonly role: Role;
  readonly name: string;
  readonly owner: BaseView;
  readonly member: Membership | undefined;
  /** As declared: by the template if it is standalone, else by the revision that it runs. */
  readonly size: CliqueSize;
  /** The gang that its pods join, unless a coherent step takes them. */
  readonly homeGang: string;
  readonly incarnation: Incarnation;
  /** A member's own, where its set replica's does not say it all. */
  readonly restart?: RestartState;
  /** The PodCliques that it starts after. */
  readonly startsAfter: readonly Dependency[];
  /** Of the claims and ComputeDomains above it. */
  readonly missingClaims: readonly MissingClaim[];
  /** Its group replica is about to be scaled away, or waits its turn for room: nothing is created. */
  readonly withheld: boolean;
  /** Its pods' init containers would see the truth about those cliques. */
  readonly watchable: boolean;
}

export interface Dependency {
  readonly clique: string;
  readonly count: number;
}

/** A member has none: its group holds whole replicas. */
export function partitionOf({ replica, role, member }: CliqueContext): Partition | undefined {
  return member ? undefined : replica.partitions.get(role.name);
}

export function restartOf({ restart, replica }: CliqueContext): RestartState {
  return restart ?? replica.restart;
}

/** A replica that restarts alone only takes its own place again, so a broken base must not keep it down. */
export function awaitsBase(context: CliqueContext): boolean {
  return isScaled(context) && !context.replica.baseScheduled && !restartOf(context).restartedAlone;
}

export function isScaled(context: CliqueContext): boolean {
  return context.homeGang !== context.replica.baseGang;
}
