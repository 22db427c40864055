/**
 * Which indices the replicas of a set or a group hold. They are the first ones, unless an annotation
 * on the set or the group lists others.
 */
import { Annotation, Component, Label } from "../../api/labels.ts";
import { limits } from "../../api/limits.ts";
import type { FoldResult, PlanCache } from "../data/cache.ts";
import { sumOf } from "../data/collections.ts";
import { Indices } from "../data/indices.ts";
import { join, none, type Rope, unroll } from "../data/rope.ts";
import type { SparseArray } from "../data/sparse-array.ts";
import type { SetShape } from "./shape.ts";
import type { GroupNode, GroupReplicaNode, ReplicaNode } from "./tree.ts";
import { type BaseView, isUpdating, type LabelledView, type SetView } from "./views.ts";

export interface Held {
  /** More than are asked for until the choice of a scale-in is stored. */
  readonly indices: Indices;
  /** The annotation can't be left out: there are gaps, or a scale-in is under way. */
  readonly needsRecord: boolean;
}

export interface HeldInGroup extends Held {
  /** The replicas in the base gang. */
  readonly base: Indices;
}

/** Surge lies beyond the largest group, and a scale-out can keep it. */
const indexLimit = 2 * Math.max(limits.setReplicas, limits.groupReplicas);

export function recordedIndices(
  view: LabelledView | undefined,
  cache: PlanCache,
  key: string = Annotation.replicaIndices,
): Indices | undefined {
  const text = view?.annotations[key];
  if (!view || text === undefined) return undefined;
  return cache.memo(key, view.annotations, [], () => Indices.parse(text, indexLimit));
}

/** At least `count` indices: those on record, and the lowest gaps. */
export function indicesOnRecord(view: LabelledView, count: number, cache: PlanCache): Indices {
  const recorded = recordedIndices(view, cache) ?? Indices.first(0);
  return recorded.resized(Math.max(count, recorded.size));
}

export function heldInSet(
  set: SetView,
  shape: SetShape,
  replicas: SparseArray<ReplicaNode>,
  desired: number,
  cache: PlanCache,
): Held {
  const roles = shape.latest ?? shape;
  const partsOf = ({ cliques, groups }: ReplicaNode): (BaseView | undefined)[] => [
    ...roles.standalone.map((name) => cliques.get(name)?.clique),
    ...roles.groups.map(({ name }) => groups.get(name)?.group),
  ];
  const serviceOf = ({ owned }: ReplicaNode): BaseView | undefined =>
    [...owned.values()].find(({ labels }) => labels[Label.component] === Component.service);
  const parent = { view: set, replicas, desired, layout: shape, partsOf, serviceOf };
  // Grove's count may leave out a replica that it has yet to remove, at any index.
  const reported = set.status?.updateRevision ? set.status.replicas : undefined;
  return heldBy({ reported, maySurge: false, ...parent }, cache);
}

export function heldInGroup(
  { group: view, replicas }: GroupNode,
  template: { replicas: number; minAvailable: number; cliqueNames: readonly string[] },
  cache: PlanCache,
): HeldInGroup {
  const desired = Math.max(0, view?.spec.replicas ?? template.replicas);
  const partsOf = ({ cliques }: GroupReplicaNode): (BaseView | undefined)[] => {
    const members = template.cliqueNames.map((name) => cliques.get(name)?.clique);
    // It may run the members of an earlier revision.
    return members.some(Boolean)
      ? members
      : [undefined, ...[...cliques.values()].map((it) => it.clique)];
  };
  const parent = { view, replicas, desired, layout: template, partsOf };
  const { indices, needsRecord } = heldBy(
    { ...parent, reported: view?.status?.replicas, maySurge: isUpdating(view?.status) },
    cache,
  );
  const minimum = Math.min(view?.spec.minAvailable ?? template.minAvailable, indices.size);
  const lowest = indices.resized(Math.max(0, minimum));
  const stored = recordedIndices(view, cache, Annotation.baseIndices);
  const before = recordedIndices(view, cache);
  if (!stored || !before) return { indices, needsRecord, base: lowest };
  const base = cache.memo("base", stored, [indices.text, minimum], () => {
    const kept = [...stored].filter((index) => indices.has(index));
    // A new replica joins only a base gang that is short, so that it displaces none that serves.
    const added = [...indices].filter((index) => !before.has(index));
    return Indices.of([...kept, ...added.slice(0, Math.max(0, minimum - kept.length))]);
  });
  return { indices, needsRecord: needsRecord || base.text !== lowest.text, base };
}

interface Parent<Node> {
  readonly view: (LabelledView & { readonly status?: object }) | undefined;
  readonly replicas: SparseArray<Node>;
  readonly desired: number;
  /** How many replicas its status counts. */
  readonly reported: number | undefined;
  /** Replicas beyond the held ones may be an update's. */
  readonly maySurge: boolean;
  /** Keeps its identity while `partsOf` reads the same. */
  readonly layout: object;
  partsOf(node: Node): readonly (BaseView | undefined)[];
  serviceOf?(node: Node): BaseView | undefined;
}

function heldBy<Node>(parent: Parent<Node>, cache: PlanCache): Held {
  const { view, replicas, desired, reported } = parent;
  const recorded = recordedIndices(view, cache);
  if (!recorded && replicas.end <= desired) {
    return { indices: Indices.first(Math.max(desired, reported ?? 0)), needsRecord: false };
  }
  const known = recorded ?? Indices.first(reported ?? countOwned(parent, cache));
  const expected = cache.memo("expected", known, [desired], () =>
    known.resized(Math.max(desired, known.size)),
  );
  const existing = presenceIn(parent, expected, cache);
  const indices = parent.maySurge
    ? expected
    : withExisting(expected, parent, existing, recorded ? 2 : 1);
  const scalingIn = existing.outside.length > 0 || (reported ?? 0) > indices.size;
  return { indices, needsRecord: indices.hasGaps || (recorded !== undefined && scalingIn) };
}

/** How much of a replica exists: nothing, a part or the whole. */
type Presence = 0 | 1 | 2;

function presenceOf<Node>(parent: Parent<Node>, node: Node, isExpected: boolean): Presence {
  const { view, partsOf, serviceOf } = parent;
  // Only an owner that is new takes orphans at other indices for its replicas.
  const adopts = isExpected || view?.status === undefined;
  const exists = (child: BaseView | undefined): boolean =>
    child !== undefined &&
    !child.terminating &&
    (child.controller ? child.controller.uid === view?.uid : adopts);
  const parts = partsOf(node);
  if (parts.every(exists)) return 2;
  return [...parts, serviceOf?.(node)].some(exists) ? 1 : 0;
}

function countOwned<Node>(parent: Parent<Node>, cache: PlanCache): number {
  const { view, replicas, layout, partsOf } = parent;
  const isOwn = (it: BaseView | undefined): boolean =>
    view !== undefined && it?.controller?.uid === view.uid && !it.terminating;
  return cache.fold<Node, FoldResult & { readonly count: number }>(replicas, {
    name: "ownedReplicas",
    inputs: [layout, view?.uid],
    now: 0,
    leaf: (node) => ({ count: Number(partsOf(node).some(isOwn)) }),
    merge: (parts) => ({ count: sumOf(parts, (it) => it.count) }),
  }).count;
}

interface Found {
  readonly index: number;
  readonly presence: Presence;
}

interface Existing extends FoldResult {
  /** Replicas that exist at least in part, at indices that are not expected. */
  readonly outside: Rope<Found>;
  /** Expected ones that are filed, and not whole. */
  readonly incomplete: Rope<Found>;
}

function presenceIn<Node>(parent: Parent<Node>, expected: Indices, cache: PlanCache): Existing {
  const { view, replicas, layout } = parent;
  return cache.fold<Node, Existing>(replicas, {
    name: "presence",
    inputs: [layout, view?.uid, view?.status === undefined, expected.text],
    now: 0,
    leaf(node, index) {
      const presence = presenceOf(parent, node, expected.has(index));
      const found = [{ index, presence }];
      return expected.has(index)
        ? { outside: none, incomplete: presence < 2 ? found : none }
        : { outside: presence > 0 ? found : none, incomplete: none };
    },
    merge: (parts) => ({
      outside: join(parts.map((it) => it.outside)),
      incomplete: join(parts.map((it) => it.incomplete)),
    }),
  });
}

/**
 * No replica goes so that another can be built in its place. That finds the indices of a set taken
 * over, and makes a lost or stale annotation harmless. One that exists must lead by `margin`.
 */
function withExisting<Node>(
  expected: Indices,
  { replicas }: Parent<Node>,
  { outside, incomplete }: Existing,
  margin: number,
): Indices {
  if (outside.length === 0) return expected;
  const vacant = [...replicas.vacanciesAmong(expected)].map((index) => ({ index, presence: 0 }));
  const lacking = [...vacant, ...unroll<Found>(incomplete)]
    .filter(({ presence }) => presence + margin <= 2)
    .sort((a, b) => a.presence - b.presence || b.index - a.index);
  if (lacking.length === 0) return expected;
  const existing = [...unroll<Found>(outside)].sort((a, b) => b.presence - a.presence);
  const swaps = new Map(
    lacking.flatMap(({ index, presence }, position): [number, number][] => {
      const other = existing[position];
      return other && other.presence - presence >= margin ? [[index, other.index]] : [];
    }),
  );
  return swaps.size > 0 ? Indices.of([...expected].map((it) => swaps.get(it) ?? it)) : expected;
}
