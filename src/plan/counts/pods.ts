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

function isAlike(a: PodBucket, b: PodBucket): boolean {
  return (
    a.owner === b.owner &&
    a.hash === b.hash &&
    a.routing === b.routing &&
    a.incarnation === b.incarnation &&
    a.gang === b.gang &&
    a.offset === b.offset
  );
}

function mergeAlike(like: readonly [PodBucket, ...PodBucket[]]): PodBucket {
  const [first] = like;
  if (like.length === 1) return first;
  const { owner, hash, routing, incarnation, gang, offset } = first;
  const firstCreatedAt = Math.min(...like.map((it) => it.firstCreatedAt));
  const lastIndex = Math.max(...like.map((it) => it.lastIndex));
  return {
    owner,
    hash,
    routing,
    incarnation,
    gang,
    offset,
    firstCreatedAt,
    lastIndex,
    ...sumCounts(like),
  };
}

function mergeBuckets(lists: readonly (readonly PodBucket[])[]): PodBucket[] {
  const kinds: [PodBucket, ...PodBucket[]][] = [];
  for (const buckets of lists) {
    for (const bucket of buckets) {
      const like = kinds.find((it) => isAlike(it[0], bucket));
      if (like) like.push(bucket);
      else kinds.push([bucket]);
    }
  }
  return kinds.map(mergeAlike);
}

const counting: Fold<readonly PodView[], CountedPods> = {
  name: "pods",
  inputs: [],
  now: 0,
  hasCheapLeaves: true,
  leaf: (pods) => {
    const [buckets, hasDuplicates] = [pods.map(bucketOf), pods.length > 1];
    return { buckets: hasDuplicates ? mergeBuckets([buckets]) : buckets, hasDuplicates };
  },
  merge: (parts) => ({
    buckets: mergeBuckets(parts.map((part) => part.buckets)),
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
  return subtree.value?.map(bucketOf) ?? cache.foldSubtree(subtree, counting).buckets;
}
