import type {
  LastError,
  PodCliqueScalingGroupSpec,
  PodCliqueScalingGroupStatus,
  PodCliqueSet,
  PodCliqueSetStatus,
  PodCliqueSpec,
  PodCliqueStatus,
  PodGangSpec,
  PodGangStatus,
} from "../../api/index.ts";
import type { JsonObject } from "../../api/json.ts";
import type { OwnerReference, Resource, StringMap } from "../../api/kubernetes/resource.ts";
import type { Tolerations } from "../../api/kueue.ts";
import type { Address } from "./address.ts";
import type { PodExit } from "./pod-exits.ts";
import type { PodHealth } from "./pod-health.ts";
import type { RevisionRecord } from "./record.ts";

/** What the gang scheduler says of a gang. */
export interface PlacementResult {
  readonly waiting?: {
    readonly reason: string;
    readonly message: string;
    /** What pods beyond the minimum wait for, if that is not simply room. */
    readonly cause?: string;
  };
  readonly score?: number;
}

/** What the operator knows of an object that the cluster doesn't. Losing it is harmless. */
export interface Notes {
  /** A write that takes it down may have landed, or may yet: budgets count it as down. */
  readonly disrupted?: boolean;
  readonly failure?: LastError;
  /** On a clique, by template hash: since when pods of that template could not be created. */
  readonly refusedSince?: Readonly<Record<string, string>>;
  readonly placement?: PlacementResult;
}

export interface Owner {
  readonly kind: string;
  readonly name: string;
  readonly uid: string;
  /** The reference names another version of grove.io than ours do. */
  readonly atOtherVersion?: true;
}

/** The fields of an object that plans read. Stores keep nothing else. */
export interface BaseView {
  readonly resource: Resource;
  readonly namespace: string;
  readonly name: string;
  readonly uid: string;
  readonly resourceVersion: string;
  /** The set that it belongs to, if any. */
  readonly set: string | undefined;
  readonly controller: Owner | undefined;
  /** Kept only while the controller's reference is yet to be written, with the whole list. */
  readonly otherOwners: readonly OwnerReference[];
  readonly finalizers: readonly string[];
  readonly terminating: boolean;
  readonly createdAt: number;
  /** When this operator first saw it, by its own clock. */
  readonly knownSince: number;
  /** Of a pod, a clique or a group whose labels are whole. `locate` finds the others'. */
  readonly address?: Address;
  readonly notes?: Notes;
}

export interface LabelledView extends BaseView {
  readonly generation: number;
  readonly labels: StringMap;
  readonly annotations: StringMap;
}

export interface StatusView<Status> extends LabelledView {
  readonly status: Status | undefined;
  /** When this operator saw the status last change. */
  readonly statusSince: number;
}

export interface SetView extends StatusView<PodCliqueSetStatus> {
  readonly type: "set";
  /** What the user wrote. It keeps its identity through status writes. */
  readonly intent: PodCliqueSet;
}

/** A unit's pods are replaced together when this rises above theirs. */
export interface Incarnation {
  /** About the time at which it was raised, in milliseconds; 0 at first. */
  readonly value: number;
  /** Gang terminations in close succession, or 0 if an update raised it. Any other restart counts as 1. */
  readonly recycles: number;
  /** It was raised for one PodClique, and the rest of its replica does not follow. */
  readonly alone?: boolean;
}

/** A `spec.replicas` that would take its set past a limit. */
export interface RefusedScale {
  readonly asked: number;
  /** What plans read as its `spec.replicas`. */
  readonly kept: number;
  readonly limit: string;
}

/** A gang that keeps a name which Coppice would not give it. */
export interface InheritedGang {
  readonly name: string;
  /** The name of the set replica or group replica whose home it is. */
  readonly serves: string;
}

export interface GroupView extends StatusView<PodCliqueScalingGroupStatus> {
  readonly type: "group";
  readonly refusedScale?: RefusedScale;
  readonly spec: PodCliqueScalingGroupSpec;
  readonly incarnation: Incarnation;
}

export interface CliqueView extends StatusView<PodCliqueStatus> {
  readonly type: "clique";
  readonly refusedScale?: RefusedScale;
  readonly spec: PodCliqueSpec;
  /** Equal for pod specs that mean the same. */
  readonly podSpecText: string;
  /** The gang that its label names, if another operator named that. */
  readonly inheritedGang?: InheritedGang;
  readonly hash: string;
  readonly incarnation: Incarnation;
}

export interface GangView extends StatusView<PodGangStatus> {
  readonly type: "gang";
  /** Itself, if another operator named it. */
  readonly inheritedGang?: InheritedGang;
  /** With every `podReferences` emptied. */
  readonly spec: PodGangSpec;
  /** For each podgroup, the sum of its references' `nameDigest`. */
  readonly referenceDigests: readonly number[];
  /** When this operator saw the spec last change. */
  readonly specSince: number;
}

/** Of a pod that takes its quota from Kueue. */
export interface PodQuota {
  /** The ID of the Workload that has quota for it. Empty while none has. */
  readonly workload: string;
  readonly nodeSelector: StringMap | undefined;
  readonly tolerations: Tolerations | undefined;
  /** It is Grove's, and Kueue's `pod` integration has not let go of it. */
  readonly managedByKueue: boolean;
}

/** The names of a pod's ResourceClaims. */
export interface ClaimNames {
  /** Made for it from a template. */
  readonly own: readonly string[];
  /** Other pods may name these too. */
  readonly shared: readonly string[];
}

export interface PodView extends BaseView, PodHealth {
  readonly type: "pod";
  readonly clique: string;
  readonly index: number;
  readonly groupPodIndex: number | undefined;
  readonly hash: string;
  /** Its `grove.io/routing-revision`. */
  readonly routing: string | undefined;
  /** A PodClique controls it, but its hostname gives it no index there. */
  readonly misnamed: boolean;
  /** It has lost a label or an annotation by which it is known. */
  readonly mislabelled: boolean;
  /** It is on a node, and does not tell node autoscalers whether they may evict it. */
  readonly unannotated: boolean;
  /** It stands for its set replica in the set's `/scale` selector. */
  readonly representative: boolean;
  readonly deletionCost: number;
  readonly gang: string;
  /** It names a KAI PodGroup. */
  readonly grouped: boolean;
  /** Its scheduler counts it in another gang than its label names. */
  readonly inWrongGroup: boolean;
  /** It uses claims that are made for its index alone. */
  readonly hasOwnClaims: boolean;
  /** It needs the identity of its set's startup order. */
  readonly usesIdentity: boolean;
  /** The ComputeDomain that it joins. */
  readonly domain: string | undefined;
  /** Those in its containers' resources. */
  readonly gpus: number;
  readonly claims: ClaimNames | undefined;
  /** The names of its volumes that are PersistentVolumeClaims. */
  readonly claimedVolumes: readonly string[] | undefined;
  readonly incarnation: number;
  readonly gates: readonly string[];
  /** Held by our own gate. */
  readonly gated: boolean;
  readonly quota: PodQuota | undefined;
  readonly phase: string;
  readonly nodeName: string | undefined;
  readonly scheduled: boolean;
  /** In kube-scheduler's queue: free to be placed, and neither bound nor refused yet. */
  readonly queued: boolean;
  readonly ready: boolean;
  readonly readySince: number;
  /** When it failed or succeeded, if it has. */
  readonly stoppedAt: number;
  /** Of all its containers. */
  readonly restarts: number;
  /** The latest restart of one of its containers. */
  readonly lastRestart: PodExit | undefined;
  /** How it ended, unless it is live. */
  readonly end: string | undefined;
  /** If it is terminating, until when it may still answer its peers. */
  readonly runsUntil: number;
  /** What the scheduler or the kubelet says is wrong. */
  readonly problem: string | undefined;
}

export interface RevisionView extends LabelledView {
  readonly type: "revision";
  readonly number: number;
  /** Undefined if the data is not a record that this release can read. */
  readonly record: RevisionRecord | undefined;
  /** It was deleted while it was its set's current revision, and is yet to be stored again. */
  readonly gone?: true;
}

/** Anything else that we own: Services, autoscalers, claims, schedulers' objects. */
export interface OwnedResourceView extends LabelledView {
  readonly type: "owned";
  readonly body: JsonObject;
}

export type ChildView = GroupView | CliqueView | GangView | PodView | OwnedResourceView;
export type View = SetView | RevisionView | ChildView;

export function isOwnedBy(view: BaseView, owner: BaseView | undefined): boolean {
  return owner !== undefined && view.controller?.uid === owner.uid;
}

/** The view, if it is a working child of `owner`. Terminating children count as absent. */
export function childOf<V extends BaseView>(owner: BaseView | undefined, view?: V): V | undefined {
  return view && !view.terminating && isOwnedBy(view, owner) ? view : undefined;
}

export function isStopped(pod: Pick<PodView, "phase">): boolean {
  return pod.phase === "Failed" || pod.phase === "Succeeded";
}

/** A 32-bit FNV-1a. Summed, it tells whether two lists hold the same names, in any order. */
export function nameDigest(name: string): number {
  let hash = 0x811c9dc5;
  for (let index = 0; index < name.length; index++) {
    hash = Math.imul(hash ^ name.charCodeAt(index), 0x01000193);
  }
  hash = Math.imul(hash ^ (hash >>> 15), 0x2c1b3c6d);
  return (hash ^ (hash >>> 13)) >>> 0;
}

export function isUpdating(
  status: { readonly updateProgress?: { readonly updateEndedAt?: string } } | undefined,
): boolean {
  return status?.updateProgress !== undefined && status.updateProgress.updateEndedAt === undefined;
}

export function newestOf(pods: readonly PodView[]): PodView | undefined {
  return pods.toSorted((a, b) => a.createdAt - b.createdAt || a.knownSince - b.knownSince).at(-1);
}
