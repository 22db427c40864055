/** Which replicas of a group its partition holds back. */

import { isOutdated } from "../counts/clique.ts";
import { sumOf } from "../data/collections.ts";
import { noCandidates } from "../rollout/component.ts";
import { noRevisions } from "../rollout/unit-revisions.ts";
import type { GroupNode, GroupReplicaNode } from "../snapshot/tree.ts";
import type { Partition } from "../spec/context.ts";
import { formerIn, revisionIn } from "../spec/roles.ts";
import { type GroupContext, inputsOf } from "./context.ts";
import { summariseMembers } from "./members.ts";
import { planGroupReplica } from "./replica.ts";
import type { GroupReplicas } from "./sum.ts";

/** What a replica runs, in the order in which they are held. `unbuilt` has yet to be given any. */
const kinds = ["stable", "outdated", "unbuilt"] as const;
type Kind = (typeof kinds)[number] | "updated";

/** How many replicas of a subtree are of each kind, and the way down to any of them. */
interface Kinds {
  readonly wakeAt?: never;
  readonly counts: Readonly<Record<Kind, number>>;
  readonly parts: readonly Kinds[];
  readonly index?: number;
}

const noKinds = { stable: 0, outdated: 0, unbuilt: 0, updated: 0 };

export interface HeldReplicas {
  readonly count: number;
  /** Of those, the ones that exist on an old revision. */
  readonly outdated: number;
  /** Some replica is not held, and yet is old or will be made so. */
  readonly leavesOld: boolean;
  /** All that `plan` depends on besides the group's context, for the cache. */
  readonly inputs: readonly unknown[];
  /** Plans any replica of the group, held or not. */
  plan(index: number, node: GroupReplicaNode, now: number): GroupReplicas;
}

export function heldReplicas(group: GroupContext, node: GroupNode): HeldReplicas {
  const { replica, role, indices } = group;
  const partition = replica.partitions.get(role.name);
  if (!partition) {
    const plan: HeldReplicas["plan"] = (...args) => planGroupReplica(group, ...args);
    return { count: 0, outdated: 0, leavesOld: false, inputs: [], plan };
  }
  const held = holding(group, partition);
  const all = replica.resolved.cache.fold<GroupReplicaNode, Kinds>(node.replicas, {
    name: "partition",
    inputs: inputsOf(group),
    now: 0,
    leaf: (child, index) => ({
      counts: indices.has(index) ? { ...noKinds, [kindOf(held, index, child)]: 1 } : noKinds,
      parts: [],
      index,
    }),
    merge: (parts) => ({ counts: addCounts(parts), parts }),
  });

  const stable = Math.min(partition.count, all.counts.stable);
  const outdated = Math.min(partition.count - stable, all.counts.outdated);
  const unbuilt = lowestUnbuilt(group, node, all, partition.count - stable - outdated);
  const highest: Readonly<Record<Kind, number>> = {
    stable: nth(all, "stable", stable),
    outdated: nth(all, "outdated", outdated),
    unbuilt: unbuilt.at(-1) ?? -1,
    updated: -1,
  };
  // Once a canary exists the group runs two revisions, and its first replica sets no precedent.
  const free =
    all.counts.updated > 0 ? { ...group, pinnedRevisions: [], precedent: undefined } : group;
  const count = stable + outdated + unbuilt.length;
  const buildsOld = free.precedent !== undefined || free.pinnedRevisions.some(Boolean);
  return {
    count,
    outdated: stable + outdated,
    leavesOld: buildsOld && count < group.desired,
    inputs: [...kinds.map((kind) => highest[kind]), free === group],
    plan: (index, child, now) =>
      indices.has(index) && index <= highest[kindOf(held, index, child)]
        ? withoutCandidates(planGroupReplica(held, index, child, now))
        : planGroupReplica(free, index, child, now),
  };
}

/** A replica that is held is planned as under a pause. */
function holding(group: GroupContext, { stable }: Partition): GroupContext {
  return {
    ...group,
    replica: { ...group.replica, held: true },
    pinnedRevisions: group.role.members.map((role) => revisionIn(stable, role)),
    precedent: formerIn(group.role, stable),
  };
}

function withoutCandidates(plan: GroupReplicas): GroupReplicas {
  const counts = { ...plan.counts, expendable: 0, unconfirmed: 0, unready: 0 };
  return { ...plan, counts, candidates: noCandidates, revisions: noRevisions };
}

function kindOf(held: GroupContext, index: number, node: GroupReplicaNode): Kind {
  const place = { index, node, scaledGang: undefined, missingClaims: [], withheld: false };
  const members = summariseMembers(held, place);
  const isStable = members.every(({ view, template, context }, position) => {
    const stable = (held.precedent?.revisions ?? held.pinnedRevisions)[position];
    const sameSize = context.size.replicas === stable?.size.replicas;
    return !view || (template.hash === stable?.template.hash && sameSize);
  });
  if (members.some((it) => it.view && isOutdated(it))) return isStable ? "stable" : "outdated";
  return isStable && members.some((it) => !it.view) ? "unbuilt" : "updated";
}

function addCounts(parts: readonly Kinds[]): Kinds["counts"] {
  const sum = (kind: Kind): number => sumOf(parts, ({ counts }) => counts[kind]);
  return {
    stable: sum("stable"),
    outdated: sum("outdated"),
    unbuilt: sum("unbuilt"),
    updated: sum("updated"),
  };
}

/** The index of the `count`th replica of a kind, or -1. */
function nth({ parts, index = -1 }: Kinds, kind: Kind, count: number): number {
  if (count === 0) return -1;
  let left = count;
  for (const part of parts) {
    if (left <= part.counts[kind]) return nth(part, kind, left);
    left -= part.counts[kind];
  }
  return index;
}

/** With those of which nothing exists. */
function lowestUnbuilt(
  { indices }: GroupContext,
  node: GroupNode,
  all: Kinds,
  count: number,
): number[] {
  const begun = Math.min(count, all.counts.unbuilt);
  const found = Array.from({ length: begun }, (_, position) => nth(all, "unbuilt", position + 1));
  for (const index of node.replicas.vacanciesAmong(indices)) {
    if (found.push(index) > begun + count) break;
  }
  return found.sort((a, b) => a - b).slice(0, count);
}
