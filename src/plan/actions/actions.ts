import type { JsonObject } from "../../api/json.ts";
import type { PodSpec } from "../../api/kubernetes/index.ts";
import type { KubeObject, Resource, StringMap } from "../../api/kubernetes/resource.ts";
import type { NewPodFields } from "../../api/validation/pod-fields.ts";
import { join, joinByKey, none, type Rope } from "../data/rope.ts";
import type { BaseView } from "../snapshot/views.ts";
import type { GangRequest } from "./gang-request.ts";
import type { QuotaDemand } from "./quota-demand.ts";

/** An event to record once a write has succeeded. */
export interface PlannedEvent {
  readonly on: BaseView;
  readonly type: "Normal" | "Warning";
  readonly reason: string;
  readonly message: string;
}

export type RestartScope = "set-replica" | "group-replica";
export type TerminationScope = RestartScope | "clique";

export interface ActionInfo {
  /** Why, in plain words. Events, logs and the command line all show it. */
  readonly reason: string;
  /** The object whose events and `lastErrors` report this write. */
  readonly subject?: BaseView;
  /** The prefix of those events' reasons, such as `PodGangDelete`. */
  readonly eventPrefix?: string;
  /** Only a failure is worth an event. */
  readonly quiet?: boolean;
  readonly event?: PlannedEvent;
  /** Writes that would fail alike share a key, and back off together. */
  readonly backoffKey?: string;
  /** It only reports a passing state, so on a busy cluster it may be put off until this time. */
  readonly canWaitUntil?: number;
  /**
   * The objects that it rests on, by UID or by `creationOf`. It waits while a change to one is in flight,
   * and a create holds up their deletion in turn.
   */
  readonly after?: readonly string[] | undefined;
  /** Nothing waits for it, so it is made slowly. */
  readonly background?: boolean;
  /** It terminates a gang, at this level. */
  readonly recycles?: TerminationScope;
  /** It restarts this replica, for a restart policy or on request. */
  readonly restarts?: {
    readonly scope: RestartScope;
    readonly name: string;
    readonly asked: boolean;
  };
  /** The API server turned the write down. Plans never set it; the gang scheduler does. */
  onRefused?(): void;
}

export interface Create extends ActionInfo {
  readonly verb: "create";
  readonly resource: Resource;
  readonly namespace: string;
  /** With `randomSuffix`, what the object is to the plan: for a pod, its hostname. */
  readonly name: string;
  /** The executor completes the object's `generateName`, and keeps that name for retries. */
  readonly randomSuffix?: boolean;
  /** For a pod, the hash of its template. */
  readonly template?: string;
  /** An unowned object that already has the name may be taken over. */
  readonly adoptable?: boolean;
  /** Judges an object that already has the name, where its owner does not tell whose it is. */
  ifTaken?(existing: KubeObject): NameTaken;
  /** For a revision: it is made only if the API server knows these. */
  readonly podFields?: readonly NewPodFields[];
  readonly owner: BaseView;
  object(): KubeObject;
}

/** The object serves, once it has any `labels`. Or else `holder` ends "an object that ...". */
export type NameTaken =
  | { readonly usable: true; readonly labels?: StringMap }
  | { readonly usable: false; readonly holder: string };

/** A JSON merge patch, which holds only if the target is still as the plan saw it. */
export interface Patch extends ActionInfo {
  readonly verb: "patch";
  readonly target: BaseView;
  readonly subresource?: "status";
  /** Lists are merged by key, as only built-in kinds allow. */
  readonly strategic?: boolean;
  /** It commits us to taking the target's pods down. */
  readonly disrupts?: boolean;
  /** Only if a live read shows that this new owner is not being deleted. */
  readonly adoptBy?: BaseView;
  patch(): JsonObject;
}

export interface Delete extends ActionInfo {
  readonly verb: "delete";
  readonly target: BaseView;
  /** The decision rests on the target's state, so any change to it calls the delete off. */
  readonly ifUnchanged?: boolean;
  /** Only once the target's controller is known to be gone, not merely unseen. */
  readonly ifOwnerGone?: boolean;
  /** Of a pod: the one that will take its place, and needs its room. */
  replacement?(): PodSpec;
}

export type Action = Create | Patch | Delete;

/** What any part of a plan yields. */
export interface Outcome {
  /** Writes that move the cluster towards the declared state. */
  readonly work: Rope<Action>;
  /** More such writes, by sort. `offerBatches` moves the first of each sort into `work`. */
  readonly batched: ReadonlyMap<string, Rope<Action>>;
  /** Writes that only describe it. They wait for the work, and so skip passing states. */
  readonly reports: Rope<Action>;
  /** Gangs for the gang scheduler to look at. */
  readonly requests: Rope<GangRequest>;
  /** What cliques need of Kueue, for their set replica to ask for. */
  readonly demands: Rope<QuotaDemand>;
  /** When to plan again even if nothing has changed. */
  readonly wakeAt: number;
}

export const idle: Outcome = {
  work: none,
  batched: new Map(),
  reports: none,
  requests: none,
  demands: none,
  wakeAt: Infinity,
};

export function doing(...work: readonly Rope<Action>[]): Outcome {
  const joined = join(work);
  return joined.length === 0 ? idle : { ...idle, work: joined };
}

export function wakingAt(wakeAt: number): Outcome {
  return wakeAt === Infinity ? idle : { ...idle, wakeAt };
}

export function combine(outcomes: readonly Outcome[]): Outcome {
  const busy = outcomes.filter((outcome) => outcome !== idle);
  if (busy.length <= 1) return busy[0] ?? idle;
  return {
    work: join(busy.map((outcome) => outcome.work)),
    batched: joinByKey(busy.map((outcome) => outcome.batched)),
    reports: join(busy.map((outcome) => outcome.reports)),
    requests: join(busy.map((outcome) => outcome.requests)),
    demands: join(busy.map((outcome) => outcome.demands)),
    wakeAt: busy.reduce((soonest, outcome) => Math.min(soonest, outcome.wakeAt), Infinity),
  };
}

/** Such as `delete Pod web-0-router-x7k2p`. */
export function describeAction(action: Action): string {
  const { resource, name } = action.verb === "create" ? action : action.target;
  const status = action.verb === "patch" && action.subresource ? "the status of " : "";
  return `${action.verb} ${status}${resource.kind} ${name}`;
}

/** Stands for a create in flight. The object can be seen before it is answered, and may yet be undone. */
export function creationOf(owner: string, { apiVersion, kind }: Resource, name: string): string {
  return `${owner}/${apiVersion}/${kind}/${name}`;
}
