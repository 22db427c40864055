/**
 * Until the target template has served in a standalone clique, a pod that is lost comes back on the
 * one that it had. A vacancy does not say whether it was lost or taken by the update. So the status
 * stores how many pods stay old, as a Deployment's old ReplicaSet does, and the update lowers that first.
 * With 4 pods and 1 taken it is 3: if a drain then takes all, 3 come back old and 1 new.
 * A partition is a floor under that number.
 */

import type { PodCliqueStatus } from "../../api/index.ts";
import type { CliqueSummary } from "../counts/clique.ts";
import type { CliqueView } from "../snapshot/views.ts";
import { partitionOf } from "../spec/context.ts";
import { packLevels, requiresMore } from "../spec/surroundings.ts";

export type Retained = NonNullable<PodCliqueStatus["retained"]>;

export interface Retention {
  readonly retained: Retained | undefined;
  /** How many of the missing pods come back old. */
  readonly lost: number;
  /** How many of those and of the outdated pods its partition holds back. */
  readonly held: number;
}

export const noRetention: Retention = { retained: undefined, lost: 0, held: 0 };

interface Rollout {
  /** It may be taking pods down. */
  readonly rolling: boolean;
  readonly served: boolean;
  /** Its replicas, and any surge. */
  readonly target: number;
}

export function retentionOf(summary: CliqueSummary, view: CliqueView, rollout: Rollout): Retention {
  const { context, outdated, count, desired } = summary;
  const { count: partition = 0, stable } = partitionOf(context) ?? {};
  const podTemplateHash = stable?.cliqueHashes[context.role.name] ?? olderHash(summary, view);
  if (podTemplateHash === undefined || context.replica.resolved.strategy === "OnDelete") {
    return noRetention;
  }
  const { retained: stored, replicas = 0 } = view.status ?? {};
  const targetPodTemplateHash = context.role.latest.hash;
  const current = count.pods - outdated.pods;
  const atTheEdit = Math.max(outdated.pods, replicas - current, stored?.replicas ?? 0);
  const isStored = stored?.targetPodTemplateHash === targetPodTemplateHash;
  const known = isStored ? stored.replicas : atTheEdit;
  const untilServed = rollout.served ? 0 : Math.max(known, rollout.rolling ? 0 : outdated.pods);
  const owed = Math.max(partition, untilServed);
  const lost = Math.max(
    0,
    Math.min(Math.min(owed, desired) - outdated.pods, rollout.target - count.pods),
  );
  const kept = Math.min(owed, outdated.pods + lost);
  // A lost pod stays owed while new ones, such as a former surge, leave it no vacancy.
  const stillOwed = isStored ? Math.min(untilServed, desired) : 0;
  const retained = { replicas: Math.max(kept, stillOwed), podTemplateHash, targetPodTemplateHash };
  return { retained, lost, held: Math.min(partition, kept) };
}

/** The older template that serves best, or else last did. None, once the update is over. */
function olderHash(
  { context, buckets }: CliqueSummary,
  { status }: CliqueView,
): string | undefined {
  const { latest, byHash } = context.role;
  const old = buckets.filter(({ hash }) => hash !== latest.hash).sort((a, b) => b.ready - a.ready);
  const settled = status?.currentPodTemplateHash;
  // An edit may go back to a settled template that never served, while lost pods are still owed.
  if (old.length === 0 && settled === latest.hash && !status?.retained?.replicas) return undefined;
  // Pods that restart to share a domain all take the latest template.
  const mayReturn = (hash: string | undefined): boolean => {
    const around = byHash.get(hash ?? "")?.surroundings;
    const repacks = packLevels.some((it) => requiresMore(latest.surroundings, around, it));
    return around !== undefined && !(repacks && context.replica.resolved.repacksWhole);
  };
  return [
    ...old.filter(({ ready }) => ready > 0).map(({ hash }) => hash),
    status?.retained?.podTemplateHash,
    settled,
    ...old.map(({ hash }) => hash),
  ].find((hash) => hash !== latest.hash && mayReturn(hash));
}

/** What must be stored if pods that it was lowered for stay after all, as one that turned Ready does. */
export function reclaim({ retained }: Retention, staying: number): Retained | undefined {
  return retained && retained.replicas < staying ? { ...retained, replicas: staying } : undefined;
}

/** What must be stored before `count` more pods go, unless it is already. */
export function release(
  { view, outdated }: CliqueSummary,
  { retained, lost }: Retention,
  count: number,
): Retained | undefined {
  const stored = view?.status?.retained;
  const isStored = stored?.targetPodTemplateHash === retained?.targetPodTemplateHash;
  const replicas = outdated.pods + lost - count;
  if (!retained || (isStored && (stored?.replicas ?? 0) <= replicas)) return undefined;
  return { ...retained, replicas: Math.min(replicas, retained.replicas) };
}
