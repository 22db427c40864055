import { type Action, idle } from "../actions.ts";
import { join, none, type Rope } from "../data/rope.ts";
import type { Unit } from "../rollout/component.ts";
import { addVintages, noVintages, type Vintages } from "../rollout/versions.ts";
import type { GroupReplicaNode } from "../snapshot/tree.ts";
import type { Share } from "./shares.ts";
import { addSums, emptyTally, type Sum } from "./tally.ts";

const noReplicas = {
  present: 0,
  scheduled: 0,
  ready: 0,
  /** Ready, or may be once what was orphaned is adopted. */
  mayBeReady: 0,
  /** Ready, and not being taken down by a write of ours. */
  serving: 0,
  /** Serving, and for long enough. */
  available: 0,
  outdated: 0,
  updated: 0,
  updatedAvailable: 0,
  unbreached: 0,
  /** Breached only because an update has yet to bring it back. */
  replacing: 0,
  /** Breached only as long as pods that are not its own yet don't count. */
  adopting: 0,
  /** Scaled away, with outdated pods still live. */
  retiring: 0,
  /** With a breach that leads to gang termination. */
  failing: 0,
};

export type ReplicaCounts = Readonly<typeof noReplicas>;

/** The sum of any number of one group's replicas. */
export interface GroupReplicas extends Sum<keyof ReplicaCounts> {
  readonly shares: Rope<Share>;
  readonly broken: Rope<Unit>;
  readonly sound: Rope<Unit>;
  readonly vintages: Vintages;
  /** The terminations of those whose breach has outlasted the delay. */
  readonly overdue: Rope<Action>;
  /** Those just past the group's replica count, whose fate depends on the surge. */
  readonly beyond: Rope<{ readonly index: number; readonly node: GroupReplicaNode }>;
}

export const noGroupReplicas: GroupReplicas = {
  outcome: idle,
  wakeAt: Infinity,
  tally: emptyTally,
  counts: noReplicas,
  shares: none,
  broken: none,
  sound: none,
  vintages: noVintages,
  overdue: none,
  beyond: none,
};

export function mergeGroupReplicas(parts: readonly GroupReplicas[]): GroupReplicas {
  const { outcome, wakeAt, tally, counts } = addSums(noReplicas, parts);
  return {
    outcome,
    wakeAt,
    tally,
    counts,
    shares: join(parts.map((part) => part.shares)),
    broken: join(parts.map((part) => part.broken)),
    sound: join(parts.map((part) => part.sound)),
    vintages: addVintages(parts.map((part) => part.vintages)),
    overdue: join(parts.map((part) => part.overdue)),
    beyond: join(parts.map((part) => part.beyond)),
  };
}
