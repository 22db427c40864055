import { Annotation } from "../../api/labels.ts";
import type { Cancel } from "../../kube/clock.ts";
import type { GangRequest, PodGroupRequest } from "../../plan/actions/gang-request.ts";
import { sameJson } from "../../plan/data/json.ts";
import type { PlacementResult } from "../../plan/snapshot/views.ts";
import { keyOf } from "./occupant.ts";
import { decodeRecord, type PlacementRecord } from "./record.ts";
import type { Standing } from "./standing.ts";
import type { Turn } from "./turns.ts";
import type { Want } from "./wants.ts";

/** A placement of a whole gang, from its promise until its minimum is bound. */
export interface Trial {
  /** Whether any pin may have gone out. Until then, it can be called off for free. */
  pinning: boolean;
  readonly startedAt: number;
  troubledAt: number | undefined;
  /** It ran out of time, and its pods are being deleted. */
  failed: boolean;
}

/** What the admitter remembers of a gang while it has a request. A restart loses only backoffs. */
export interface Gang {
  readonly key: string;
  readonly set: string;
  /** The key of its set replica. */
  readonly replica: string;
  request: GangRequest;
  standing: Standing;
  /** How many of its pods had neither a node nor a hold at its last review. */
  laterPods: number;
  priority: number;
  turns: readonly Turn[];
  wants: readonly Want[];
  record: PlacementRecord;
  /** `record` as text, or undefined if promises have been made since it was encoded. */
  recordText: string | undefined;
  trial: Trial | undefined;
  /** The pods to delete, by UID, and why. */
  readonly doomed: Map<string, string>;
  /** For each clique, the nodes on which kube-scheduler refused its pods. */
  readonly avoid: Map<string, Set<string>>;
  refusals: number;
  lastRefusal: string | undefined;
  failedTrials: number;
  /** When the nodes in `avoid` get another chance. */
  pardonAt: number | undefined;
  /** It gets no turn before this. */
  restUntil: number;
  /** Since when it has had pods to place while others were still being created. */
  gatheringSince: number | undefined;
  /** Since when none of its pods has had a node. */
  downSince: number | undefined;
  verdict: PlacementResult;
  cancelAlarm: Cancel | undefined;
}

export function expectedPods(request: GangRequest | undefined): number {
  return request?.groups.reduce((sum, group) => sum + group.expected, 0) ?? 0;
}

export function newGang(set: string, request: GangRequest): Gang {
  const { namespace, name, annotations } = request.gang;
  return {
    key: keyOf(namespace, name),
    set,
    replica: keyOf(namespace, request.replica),
    request,
    standing: [],
    laterPods: 0,
    priority: 0,
    turns: [],
    wants: [],
    record: decodeRecord(annotations[Annotation.placement]),
    recordText: undefined,
    trial: undefined,
    doomed: new Map(),
    avoid: new Map(),
    refusals: 0,
    lastRefusal: undefined,
    failedTrials: 0,
    pardonAt: undefined,
    restUntil: 0,
    gatheringSince: undefined,
    downSince: undefined,
    verdict: { score: request.gang.status?.placementScore },
    cancelAlarm: undefined,
  };
}

/** Whether a new request says the same. One is made for every gang of a set replica that changed. */
export function sameRequest(known: Gang, next: GangRequest): boolean {
  const { request } = known;
  return (
    request.gang.generation === next.gang.generation &&
    request.releasable === next.releasable &&
    request.tier === next.tier &&
    sameJson(request.replicaConstraint, next.replicaConstraint) &&
    sameJson(request.levels, next.levels) &&
    request.groups.length === next.groups.length &&
    request.groups.every((group, index) => sameGroup(group, next.groups[index]))
  );
}

function sameGroup(group: PodGroupRequest, next: PodGroupRequest | undefined): boolean {
  if (group === next) return true;
  if (group.minimum !== next?.minimum || group.expected !== next.expected) return false;
  const [pods, nextPods] = [group.pods(), next.pods()];
  return pods.length === nextPods.length && pods.every((pod, index) => pod === nextPods[index]);
}
