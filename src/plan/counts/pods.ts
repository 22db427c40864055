import type { Fold } from "../data/cache.ts";
import type { ArrayNode } from "../data/sparse-array.ts";
import type { CliqueNode } from "../snapshot/tree.ts";
import { nameDigest, type PodView } from "../snapshot/views.ts";
import type { ResolvedSpec } from "../spec/resolve.ts";

const noPods = {
  pods: 0,
  scheduled: 0,
  pending: 0,
  ready: 0,
  /** Ready, and not being taken down by a write of ours. */
  serving: 0,
  unhealthy: 0,
  unschedulable: 0,
  representatives: 0,
  /** At our gate. */
  gated: 0,
  /** At anyone's gate. */
  atAnyGate: 0,
  grouped: 0,
  inWrongGroup: 0,
  mislabelled: 0,
  unannotated: 0,
  identityUsers: 0,
  digest: 0,
  lastReadyAt: 0,
  lastRestartAt: 0,
  lastCreatedAt: 0,
  /** When this operator first saw the last one, by its own clock. */
  lastArrivedAt: 0,
  firstUnready: undefined as PodView | undefined,
};

/** Counts of pods. They add up, so a clique of any size is recounted in O(log n). */
export type PodCounts = Readonly<typeof noPods>;

/** Live pods that agree on everything that plans tell pods apart by. Most cliques have one. */
export interface PodBucket extends PodCounts {
  readonly owner: string | undefined;
  readonly hash: string;
  readonly routing: string | undefined;
  readonly incarnation: number;
  readonly gang: string;
  /** From the pod's index to its index in its group replica. */
  readonly offset: number | undefined;
  readonly firstCreatedAt: number;
  readonly lastIndex: number;
}

export interface CountedPods {
  readonly wakeAt?: never;
  readonly buckets: readonly PodBucket[];
  /** Whether any two live pods share an index. */
  readonly hasDuplicates: boolean;
}

function add(a: PodCounts, b: PodCounts): PodCounts {
  const moreTelling = b.firstUnready?.problem && !a.firstUnready?.problem;
  return {
    pods: a.pods + b.pods,
    scheduled: a.scheduled + b.scheduled,
    pending: a.pending + b.pending,
    ready: a.ready + b.ready,
    serving: a.serving + b.serving,
    unhealthy: a.unhealthy + b.unhealthy,
    unschedulable: a.unschedulable + b.unschedulable,
    representatives: a.representatives + b.representatives,
    gated: a.gated + b.gated,
    atAnyGate: a.atAnyGate + b.atAnyGate,
    grouped: a.grouped + b.grouped,
    inWrongGroup: a.inWrongGroup + b.inWrongGroup,
    mislabelled: a.mislabelled + b.mislabelled,
    unannotated: a.unannotated + b.unannotated,
    identityUsers: a.identityUsers + b.identityUsers,
    digest: a.digest + b.digest,
    lastReadyAt: Math.max(a.lastReadyAt, b.lastReadyAt),
    lastRestartAt: Math.max(a.lastRestartAt, b.lastRestartAt),
    lastCreatedAt: Math.max(a.lastCreatedAt, b.lastCreatedAt),
    lastArrivedAt: Math.max(a.lastArrivedAt, b.lastArrivedAt),
    firstUnready: moreTelling ? b.firstUnready : (a.firstUnready ?? b.firstUnready),
  };
}

export function sumCounts(counts: readonly PodCounts[]): PodCounts {
  return counts.length === 0 ? noPods : counts.reduce(add);
}

export function isServing(pod: PodView): boolean {
  return pod.ready && !pod.notes?.disrupted;
}

export function bucketOf(pod: PodView): PodBucket {
  return {
    owner: pod.controller?.uid,
    hash: pod.hash,
    routing: pod.routing,
    incarnation: pod.incarnation,
    gang: pod.gang,
    offset: pod.groupPodIndex === undefined ? undefined : pod.groupPodIndex - pod.index,
    firstCreatedAt: pod.createdAt,
    lastIndex: pod.index,
    pods: 1,
    scheduled: Number(pod.scheduled),
    pending: Number(pod.phase === "Pending"),
    ready: Number(pod.ready),
    serving: Number(isServing(pod)),
    unhealthy: Number(pod.unhealthy),
    unschedulable: Number(!pod.scheduled && pod.unschedulable && !pod.gated),
    representatives: Number(pod.representative),
    gated: Number(pod.gated),
    atAnyGate: Number(pod.gates.length > 0),
    grouped: Number(pod.grouped),
    inWrongGroup: Number(pod.inWrongGroup),
    mislabelled: Number(pod.mislabelled),
    unannotated: Number(pod.unannotated),
    identityUsers: Number(pod.usesIdentity),
    digest: nameDigest(pod.name),
    lastReadyAt: pod.readySince,
    lastRestartAt: pod.lastRestart?.at ?? 0,
    lastCreatedAt: pod.createdAt,
    lastArrivedAt: pod.knownSince,
    firstUnready: pod.ready ? undefined : pod,
  };
}

function mergeBuckets(buckets: readonly PodBucket[]): PodBucket[] {
  const merged: PodBucket[] = [];
  for (const bucket of buckets) {
    const { owner, hash, routing, incarnation, gang, offset } = bucket;
    const index = merged.findIndex(
      (it) =>
        it.owner === owner &&
        it.hash === hash &&
        it.routing === routing &&
        it.incarnation === incarnation &&
        it.gang === gang &&
        it.offset === offset,
    );
    const like = merged[index];
    if (like) {
      const firstCreatedAt = Math.min(like.firstCreatedAt, bucket.firstCreatedAt);
      const lastIndex = Math.max(like.lastIndex, bucket.lastIndex);
      merged[index] = {
        owner,
        hash,
        routing,
        incarnation,
        gang,
        offset,
        firstCreatedAt,
        lastIndex,
        ...add(like, bucket),
      };
    } else merged.push(bucket);
  }
  return merged;
}

const counting: Fold<readonly PodView[], CountedPods> = {
  name: "pods",
  inputs: [],
  now: 0,
  leaf: (pods) => ({ buckets: mergeBuckets(pods.map(bucketOf)), hasDuplicates: pods.length > 1 }),
  merge: (parts) => ({
    buckets: mergeBuckets(parts.flatMap((part) => part.buckets)),
    hasDuplicates: parts.some((part) => part.hasDuplicates),
  }),
};

export function countPods({ cache }: ResolvedSpec, node: CliqueNode): CountedPods {
  return cache.fold(node.live, counting);
}

export function bucketsUnder(
  { cache }: ResolvedSpec,
  subtree: ArrayNode<readonly PodView[]>,
): readonly PodBucket[] {
  return cache.foldSubtree(subtree, counting).buckets;
}
