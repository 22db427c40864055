/**
 * No webhook sees `/scale`, so the limits on a whole set are held here. Whatever is scaled past them
 * keeps the size that it had, and is planned as if nobody had asked for more.
 */

import type { DefaultedTemplate } from "../../api/defaults.ts";
import {
  addFootprints,
  type Footprint,
  type Footprints,
  footprintAt,
  footprintOfSet,
  limitPassedBy,
  noFootprint,
  type Scalable,
  times,
} from "../../api/footprint.ts";
import { podCliqueScalingGroups } from "../../api/index.ts";
import type { FoldResult, PlanCache } from "../data/cache.ts";
import { join, none, type Rope, unroll } from "../data/rope.ts";
import { countOf } from "../snapshot/sizes.ts";
import { indicesOnRecord } from "./held-indices.ts";
import type { Review } from "./review.ts";
import { declaredSize, followsTemplate } from "./sizes.ts";
import type { CliqueNode, GroupNode, GroupReplicaNode, ReplicaNode, SetNode } from "./tree.ts";
import {
  type CliqueView,
  type GroupView,
  isUpdating,
  type RefusedScale,
  type SetView,
} from "./views.ts";

/** A `spec.replicas` that is above the size in force. */
interface Growth {
  readonly view: SetView | GroupView | CliqueView;
  readonly asked: number;
  readonly kept: number;
  readonly cost: Footprint;
}

interface Sizes extends FoldResult {
  /** What scaling has added to the template's footprint. Being scaled in takes nothing off. */
  readonly added: Footprint;
  readonly growths: Rope<Growth>;
  /** One more than the highest rank that is not on its way out. */
  readonly extent: number;
}

const unscaled: Sizes = { added: noFootprint, growths: none, extent: 0 };
const asDeclared: Sizes = { ...unscaled, extent: 1 };

function mergeSizes(parts: readonly Sizes[]): Sizes {
  const added = parts.map((it) => it.added).filter((it) => it !== noFootprint);
  return {
    added: added.length > 1 ? addFootprints(added) : (added[0] ?? noFootprint),
    growths: join(parts.map((it) => it.growths)),
    extent: Math.max(0, ...parts.map((it) => it.extent)),
  };
}

interface Context {
  readonly cache: PlanCache;
  readonly template: DefaultedTemplate;
  readonly footprints: Footprints;
}

export interface Refusal extends RefusedScale {
  readonly view: SetView | GroupView | CliqueView;
}

export interface ScaleCheck {
  readonly refusals: readonly Refusal[];
  /** The limit that the set passes even so, as after an edit that enlarges a scaled group's member. */
  readonly passed: string | undefined;
}

/** The smallest growths go first, so that one autoscaler's overshoot holds back no other. */
export function checkScales(
  set: SetView,
  review: Review,
  tree: SetNode,
  cache: PlanCache,
): ScaleCheck {
  const { footprints, faults, recorded } = review;
  const inForce = faults.length === 0 ? review.set : recorded;
  if (!inForce || !footprints) return { refusals: [], passed: undefined };
  const { replicas, template } = inForce.spec;
  const context = { cache, template, footprints };
  const indices = indicesOnRecord(set, replicas, cache);
  const sizes = cache.fold<ReplicaNode, Sizes>(tree.replicas, {
    name: "sizes",
    inputs: [footprints, indices.text],
    now: 0,
    leaf: (node, index) =>
      indices.has(index) ? unitSizes(context, indices.rank(index), node, node.groups) : unscaled,
    merge: mergeSizes,
  });
  const kept = Math.min(replicas, Math.max(set.status?.replicas ?? 0, sizes.extent));
  const own = {
    view: set,
    asked: replicas,
    kept,
    cost: times(replicas - kept, footprints.replica),
  };
  const growths = [...(kept < replicas ? [own] : []), ...unroll<Growth>(sizes.growths)];

  let total = addFootprints([footprintOfSet(footprints, kept), sizes.added]);
  const passed = limitPassedBy(total);
  const refusals: Refusal[] = [];
  for (const { cost, ...growth } of growths.sort((a, b) => a.cost.objects - b.cost.objects)) {
    const grown = addFootprints([total, cost]);
    const limit = limitPassedBy(grown);
    if (limit) refusals.push({ ...growth, limit });
    else total = grown;
  }
  return { refusals, passed };
}

export function atKeptSize<V extends GroupView | CliqueView>(view: V, scale: RefusedScale): V {
  return { ...view, spec: { ...view.spec, replicas: scale.kept }, refusedScale: scale };
}

/** Of a replica of the set, or of a group. */
function unitSizes(
  context: Context,
  rank: number,
  { cliques }: GroupReplicaNode,
  groups: ReadonlyMap<string, GroupNode> = new Map(),
): Sizes {
  const parts = [
    ...[...cliques].map(([name, node]) => cliqueSizes(context, name, node)),
    ...[...groups].map(([name, node]) => groupSizes(context, name, node)),
  ];
  const occupied = parts.some((it) => it.extent > 0);
  return { ...mergeSizes(parts), extent: occupied ? rank + 1 : 0 };
}

function cliqueSizes({ template, footprints }: Context, name: string, node: CliqueNode): Sizes {
  const { clique: view, live } = node;
  const scalable = footprints.cliques.get(name);
  if (!view || view.terminating || !scalable) return unscaled;
  const { spec, rollingUpdate } = template.cliques.find((it) => it.name === name) ?? {};
  const member = view.controller?.kind === podCliqueScalingGroups.kind;
  const sizes = sizesOf(view, scalable, {
    reported: view.status?.scaledReplicas,
    existing: live.size,
    maxSurge: rollingUpdate?.maxSurge,
  });
  // A member keeps its size until its turn in an update.
  return !member && followsTemplate(view, spec?.autoScalingConfig !== undefined)
    ? asDeclared
    : sizes;
}

function groupSizes(context: Context, name: string, { group: view, replicas }: GroupNode): Sizes {
  const { cache, template, footprints } = context;
  const scalable = footprints.groups.get(name);
  if (!view || view.terminating || !scalable) return unscaled;
  const indices = indicesOnRecord(view, askedOf(view), cache);
  const members = cache.fold<GroupReplicaNode, Sizes>(replicas, {
    name: "sizes",
    inputs: [footprints, indices.text],
    now: 0,
    leaf: (node, index) =>
      indices.has(index) ? unitSizes(context, indices.rank(index), node) : unscaled,
    merge: mergeSizes,
  });
  const group = template.podCliqueScalingGroups?.find((it) => it.name === name);
  const own = sizesOf(view, scalable, {
    reported: view.status?.replicas,
    existing: members.extent,
    maxSurge: group?.rollingUpdate?.maxSurge,
  });
  const follows = followsTemplate(view, group?.scaleConfig !== undefined);
  return mergeSizes([follows ? asDeclared : own, members]);
}

function askedOf(view: GroupView | CliqueView): number {
  return view.refusedScale?.asked ?? view.spec.replicas;
}

/** What is known of the size in force. */
interface Evidence {
  readonly reported: number | undefined;
  readonly existing: number;
  readonly maxSurge: number | string | undefined;
}

function sizesOf(view: GroupView | CliqueView, scalable: Scalable, evidence: Evidence): Sizes {
  const asked = askedOf(view);
  const reported = evidence.reported ?? declaredSize(view) ?? scalable.replicas;
  // Status can lag behind a scale-out. During an update, what exists may include surge.
  const surge = isUpdating(view.status) ? countOf(evidence.maxSurge, reported, Math.ceil) : 0;
  const kept = Math.min(asked, Math.max(reported, evidence.existing - (surge ?? 0)));
  const beyond = (from: number, to: number): Footprint =>
    to > Math.max(1, from) ? footprintAt(to - Math.max(1, from), scalable) : noFootprint;
  const cost = beyond(Math.max(kept, scalable.replicas), asked);
  return {
    added: beyond(scalable.replicas, kept),
    growths: kept < asked ? [{ view, asked, kept, cost }] : none,
    extent: 1,
  };
}
