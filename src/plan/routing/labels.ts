/**
 * Keeps `grove.io/routing-revision` right in one set replica. An outdated unit stays with the revision
 * that it has. A role that an edit left alone belongs to both, but a pod has one label: so its units
 * are shared out between the revisions that run, in proportion, and all have the latest in the end.
 */
import { Label } from "../../api/labels.ts";
import { combine, idle, type Outcome, type Patch } from "../actions/actions.ts";
import { batched } from "../actions/batches.ts";
import { distinct, sumOf } from "../data/collections.ts";
import type { ReplicaNode } from "../snapshot/tree.ts";
import type { ResolvedSpec } from "../spec/resolve.ts";
import { routingRevisionOf } from "../spec/revision-match.ts";
import { type Routed, type RoutedPod, routedIn } from "./units.ts";

/** How many units, or pods, each revision has. */
type Shares = ReadonlyMap<string, number>;

/** The revisions of its outdated units, oldest first. */
export function oldRevisionsIn(resolved: ResolvedSpec, node: ReplicaNode): string[] {
  const outdated = routedIn(resolved, node)
    .flat()
    .filter((it) => !isCurrent(resolved, it));
  if (outdated.length === 0) return [];
  const labelled = distinct(outdated.map(validLabelOf));
  const running = outdated.map((it) => oldRevisionOf(resolved, it, labelled));
  return resolved.records
    .map((it) => it.generationHash)
    .filter((it) => running.includes(it))
    .reverse();
}

/** `old` is what `oldRevisionsIn` found. */
export function ensureRoutingLabels(
  resolved: ResolvedSpec,
  node: ReplicaNode,
  old: readonly string[],
): Outcome {
  const { generationHash: latest, frozen } = resolved;
  const components = routedIn(resolved, node);
  const all = components.flat();
  if (frozen || (old.length === 0 && all.every((it) => it.label === latest))) return idle;

  const outdated = all.filter((it) => !isCurrent(resolved, it));
  const podsOf = (revision: string): number =>
    sumOf(outdated, (it) => (oldRevisionOf(resolved, it, old) === revision ? it.pods : 0));
  // Only what serves draws units away from the old revisions, so a bad template takes none.
  const updated = all.filter(
    (it) => isCurrent(resolved, it) && !old.some((revision) => it.matches.includes(revision)),
  );
  const weights = [
    ...old.map((it) => [it, podsOf(it)] as const),
    [latest, sumOf(updated, (it) => it.readyPods)] as const,
  ];
  return combine([
    ...outdated.flatMap((it) => {
      const revision = oldRevisionOf(resolved, it, old);
      return revision ? relabel([it], new Map([[revision, it.count]])) : [];
    }),
    ...components.map((component) => {
      const current = component.filter((it) => isCurrent(resolved, it));
      const eligible = weights.filter(([revision]) =>
        current.every((it) => it.matches.includes(revision)),
      );
      const count = sumOf(current, (it) => it.count);
      return relabel(current, apportion(count, eligible));
    }),
  ]);
}

function isCurrent({ generationHash }: ResolvedSpec, { matches }: Routed): boolean {
  return matches.includes(generationHash);
}

function validLabelOf({ label, matches }: Routed): string | undefined {
  return matches.find((it) => it === label);
}

function oldRevisionOf(
  resolved: ResolvedSpec,
  units: Routed,
  running: readonly string[],
): string | undefined {
  return validLabelOf(units) ?? routingRevisionOf(resolved, units.matches, running);
}

/** One for each revision that has any weight, oldest first, and the rest in proportion. */
function apportion(count: number, weights: readonly (readonly [string, number])[]): Shares {
  const weighty = weights.filter(([, weight]) => weight > 0);
  const takers = (weighty.length > 0 ? weighty : weights).slice(0, count);
  const shares = new Map<string, number>();
  let [units, weight] = [count, sumOf(takers, ([, it]) => it)];
  for (const [position, [revision, own]] of takers.entries()) {
    const due = own < weight ? Math.round((units * own) / weight) : units;
    const share = Math.max(1, Math.min(due, units - (takers.length - 1 - position)));
    shares.set(revision, share);
    units -= share;
    weight -= own;
  }
  return shares;
}

/** Moves as few as it can. The lowest stay with the older revision, as under a partition. */
function relabel(routed: readonly Routed[], shares: Shares): Outcome {
  const having = (revision: string): number =>
    sumOf(routed, (it) => (it.label === revision ? it.count : 0));
  const lacking = [...shares].filter(([revision, share]) => having(revision) < share);
  if (lacking.length === 0) return idle;
  function* patches(): Generator<Patch> {
    const wanted = lacking.flatMap(([it, share]) => Array<string>(share - having(it)).fill(it));
    const kept = new Map(shares);
    let moved = 0;
    for (const { label = "", count, units } of routed) {
      const staying = Math.max(0, kept.get(label) ?? 0);
      kept.set(label, staying - count);
      for (const pods of staying < count ? units(staying) : []) {
        const revision = wanted[moved++];
        if (!revision) return;
        yield* pods.flatMap((it) => labelled(it, revision));
      }
    }
  }
  return batched("route Pod", [patches]);
}

function labelled({ pod, clique }: RoutedPod, revision: string): Patch[] {
  if (pod.routing === revision) return [];
  return [
    {
      verb: "patch",
      target: pod,
      subject: clique,
      background: true,
      backoffKey: "route Pod",
      reason: `it serves the revision ${revision}`,
      patch: () => ({ metadata: { labels: { [Label.routingRevision]: revision } } }),
    },
  ];
}
