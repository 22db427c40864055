/** A component's units, sorted by the revisions that they match and the one that they are labelled with. */

import { runningIn } from "../counts/clique.ts";
import { indexOfRank, type PodTest, podsWhere } from "../counts/find-pods.ts";
import { type PodBucket, sumCounts } from "../counts/pods.ts";
import { distinct, groupBy, sumOf } from "../data/collections.ts";
import { highestOf, highestShared } from "../rollout/gang-termination.ts";
import { declaredSize } from "../snapshot/sizes.ts";
import type { CliqueNode, GroupReplicaNode, ReplicaNode } from "../snapshot/tree.ts";
import { type CliqueView, childOf, type GroupView, type PodView } from "../snapshot/views.ts";
import type { ResolvedSpec } from "../spec/resolve.ts";
import { revisionsMatching } from "../spec/revision-match.ts";

export interface RoutedPod {
  readonly pod: PodView;
  readonly clique: CliqueView;
}

/** Units that are alike. */
export interface Routed {
  /** Generation hashes, newest first. */
  readonly matches: readonly string[];
  /** Undefined unless all the pods of a unit have the same. */
  readonly label: string | undefined;
  readonly count: number;
  readonly pods: number;
  readonly readyPods: number;
  /** The pods of each, lowest index first, without the first `skipped` units. */
  units(skipped: number): Iterable<readonly RoutedPod[]>;
}

/** For each standalone clique and group of a set replica. */
export function routedIn(resolved: ResolvedSpec, node: ReplicaNode): (readonly Routed[])[] {
  const { cache, owner } = resolved;
  return cache.recent("routed", node, [resolved], () => [
    ...resolved.standalone.map(({ name }) => routedPods(resolved, name, node.cliques.get(name))),
    ...resolved.groups.map(({ name }) => {
      const { group, replicas } = node.groups.get(name) ?? {};
      const view = childOf(owner, group);
      if (!view || !replicas) return [];
      return cache.fold<GroupReplicaNode, { wakeAt?: never; routed: readonly Routed[] }>(replicas, {
        name: "routedReplicas",
        inputs: [resolved, view.uid],
        now: 0,
        leaf: (child) => ({ routed: routedReplica(resolved, name, view, child) }),
        merge: (parts) => ({ routed: merged(parts.flatMap((part) => part.routed)) }),
      }).routed;
    }),
  ]);
}

function routedPods(resolved: ResolvedSpec, role: string, node: CliqueNode | undefined): Routed[] {
  if (!node) return [];
  const { view, buckets } = runningIn(resolved, node, resolved.owner, highestOf([]));
  const clique = { context: { replica: { resolved } }, node, view };
  const alike = groupBy(buckets, ({ hash, routing }) => `${hash} ${routing}`);
  return [...alike.values()].map((like) => {
    const [{ hash, routing }] = like;
    const { pods, ready } = sumCounts(like);
    const isAlike: PodTest = (it) => it.hash === hash && it.routing === routing;
    function* units(skipped: number): Generator<RoutedPod[]> {
      const from = indexOfRank(clique, isAlike, skipped);
      for (const pod of podsWhere(clique, (it) => it.lastIndex >= from && isAlike(it)))
        if (view) yield [{ pod, clique: view }];
    }
    const matches = revisionsMatching(resolved, [{ role, hash }]);
    return { matches, label: routing, count: pods, pods, readyPods: ready, units };
  });
}

/** Pods that are to be replaced as it restarts don't count. */
function routedReplica(
  resolved: ResolvedSpec,
  group: string,
  owner: GroupView,
  { cliques }: GroupReplicaNode,
): Routed[] {
  const shared = highestShared([...cliques.values()].map((it) => it.clique?.incarnation));
  const members = [...cliques].flatMap(([role, node]) => {
    const due = highestOf([shared, node.clique?.incarnation]);
    const { view, buckets } = runningIn(resolved, node, owner, due);
    return view ? [{ role, node, view, buckets }] : [];
  });
  const all = members.flatMap(({ buckets }) => buckets);
  if (all.length === 0) return [];
  const content = members.flatMap(({ role, view, buckets }) =>
    (buckets.length > 0 ? buckets : [view]).map(({ hash }) => ({
      role,
      hash,
      replicas: declaredSize(view),
    })),
  );
  const labels = distinct(all.map(({ routing }) => routing ?? ""));
  const { pods, ready } = sumCounts(all);
  const units = () => [members.flatMap((it) => podsAmong(it.node, it.view, it.buckets))];
  return [
    {
      matches: revisionsMatching(resolved, content, group),
      label: (labels.length === 1 && labels[0]) || undefined,
      count: 1,
      pods,
      readyPods: ready,
      units,
    },
  ];
}

function podsAmong(
  node: CliqueNode,
  clique: CliqueView,
  buckets: readonly PodBucket[],
): RoutedPod[] {
  const isCounted = ({ controller, hash }: PodView): boolean =>
    buckets.some((it) => it.owner === controller?.uid && it.hash === hash);
  return node.live
    .values()
    .flat()
    .flatMap((pod) => (isCounted(pod) ? [{ pod, clique }] : []));
}

function merged(parts: readonly Routed[]): Routed[] {
  return [...groupBy(parts, ({ matches, label }) => `${matches} ${label}`).values()].map(
    (like) => ({
      ...like[0],
      count: sumOf(like, (it) => it.count),
      pods: sumOf(like, (it) => it.pods),
      readyPods: sumOf(like, (it) => it.readyPods),
      *units(skipped) {
        let left = skipped;
        for (const { count, units } of like) {
          if (left < count) yield* units(Math.max(0, left));
          left -= count;
        }
      },
    }),
  );
}
