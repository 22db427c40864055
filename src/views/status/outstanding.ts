import type { LoadedSet } from "../../cli/cluster/load.ts";
import { counted } from "../../cli/terminal.ts";
import { figure, listed } from "../../cli/text.ts";
import { conditionOf } from "../../plan/data/conditions.ts";
import { distinct, sumOf } from "../collections.ts";
import type { SetReport } from "./report.ts";
import { cliquesOf, missingPods } from "./walk.ts";

/** What a set declares and does not have. It may be Ready all the same, since that asks only for its minimum. */
export interface Undone {
  /** A write that failed, and that the operator keeps trying. */
  readonly refused?: string;
  readonly missing?: string;
  /** What the partition or `OnDelete` keeps on an older template. */
  readonly heldBack?: string;
  /** The partition keeps the update from every replica. */
  readonly nothingUpdated: boolean;
}

export function undoneIn({ snapshot: { set, review } }: LoadedSet, report: SetReport): Undone {
  const { replicas, updateStrategy: { type, partition = 0 } = {} } = review.set.spec;
  const updated = set.status?.updatedReplicas ?? 0;
  const partitioned =
    report.observed && conditionOf(set.status, "UpdateInProgress")?.reason === "Partitioned";
  const nothingUpdated = partitioned && partition >= replicas && updated === 0;

  function heldBack(): string | undefined {
    const setting = `updateStrategy.partition (${partition})`;
    if (nothingUpdated) {
      return `no replica is updated: ${setting} holds back every one, as the set has ${counted(replicas, "replica")}`;
    }
    if (partitioned) {
      return `replicas below ${setting} keep the old template: ${figure(updated)} of ${figure(replicas)} updated`;
    }
    const behind = type === "OnDelete" && updated < (set.status?.availableReplicas ?? 0);
    return behind ? "under OnDelete, old pods stay until you delete them" : undefined;
  }

  return {
    refused: set.status?.lastErrors?.[0]?.description,
    missing: missingIn(report),
    heldBack: heldBack(),
    nothingUpdated,
  };
}

export function missingIn(report: SetReport): string | undefined {
  const short = cliquesOf(report).filter((clique) => missingPods(clique) > 0);
  const names = distinct(short.map((clique) => clique.template));
  if (names.length === 0) return undefined;
  const pods = counted(sumOf(short, missingPods), "pod");
  return `${listed(names)} still ${names.length === 1 ? "lacks" : "lack"} ${pods}`;
}
