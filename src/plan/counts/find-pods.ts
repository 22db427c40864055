/** Finds some of a clique's pods without a walk: the counts of each subtree say where to look. */

import TinyQueue from "tinyqueue";
import { sumOf } from "../data/collections.ts";
import type { ArrayNode } from "../data/sparse-array.ts";
import type { CliqueNode } from "../snapshot/tree.ts";
import { type CliqueView, isOwnedBy, type PodView } from "../snapshot/views.ts";
import type { ResolvedSpec } from "../spec/resolve.ts";
import { bucketOf, bucketsUnder, type PodBucket } from "./pods.ts";
import { inferOrigin } from "./unlabelled-pods.ts";

interface Clique {
  readonly context: { readonly replica: { readonly resolved: ResolvedSpec } };
  readonly node: CliqueNode;
  readonly view: CliqueView | undefined;
}

/** It must hold for a bucket if it holds for that of any one pod in it, as `gated > 0` does. */
export type PodTest = (bucket: PodBucket) => boolean;

type Subtree = ArrayNode<readonly PodView[]>;

function bucketsIn({ context, view }: Clique, subtree: Subtree, test: PodTest): PodBucket[] {
  return bucketsUnder(context.replica.resolved, subtree).filter((bucket) => {
    const origin = inferOrigin(bucket, view);
    const counted = origin ? { ...bucket, ...origin, mislabelled: bucket.pods } : bucket;
    return view !== undefined && bucket.owner === view.uid && test(counted);
  });
}

function podsAt({ view }: Clique, { value = [] }: Subtree, test: PodTest): PodView[] {
  return value.flatMap((stored) => {
    const origin = inferOrigin(stored, view);
    const pod = origin ? { ...stored, ...origin, mislabelled: true } : stored;
    return isOwnedBy(pod, view) && test(bucketOf(pod)) ? pod : [];
  });
}

/** Its live pods that pass, condemned ones too, by index. Each costs O(log n), when it is asked for. */
export function* podsWhere(
  clique: Clique,
  test: PodTest,
  subtree = clique.node.live.root,
): Generator<PodView, void> {
  if (subtree?.value) yield* podsAt(clique, subtree, test);
  if (!subtree?.children || bucketsIn(clique, subtree, test).length === 0) return;
  for (const child of subtree.children) if (child) yield* podsWhere(clique, test, child);
}

/** The same by age, and among those of one age by index. */
export function* oldestPodsWhere(clique: Clique, test: PodTest): Generator<PodView, void> {
  const queue = new TinyQueue<{ readonly createdAt: number; readonly at: Subtree }>(
    [],
    (a, b) => a.createdAt - b.createdAt || a.at.start - b.at.start,
  );
  const offer = (at: Subtree | undefined): void => {
    const times = at ? bucketsIn(clique, at, test).map((it) => it.firstCreatedAt) : [];
    if (at && times.length > 0) queue.push({ createdAt: Math.min(...times), at });
  };
  offer(clique.node.live.root);
  for (let next = queue.pop(); next; next = queue.pop()) {
    yield* podsAt(clique, next.at, test).sort(
      (a, b) => a.createdAt - b.createdAt || (a.name < b.name ? -1 : 1),
    );
    next.at.children?.forEach(offer);
  }
}

/** The index of the pod that has `rank` passing pods before it. A bucket's pods must all pass, or none. */
export function indexOfRank(clique: Clique, test: PodTest, rank: number): number {
  let [subtree, left] = [clique.node.live.root, rank];
  const holdsIt = (child: Subtree | undefined): boolean => {
    const pods = child ? sumOf(bucketsIn(clique, child, test), (it) => it.pods) : 0;
    if (left < pods) return true;
    left -= pods;
    return false;
  };
  while (subtree?.children) subtree = subtree.children.find(holdsIt);
  return subtree?.start ?? Infinity;
}
