/** Base gangs that are about to choose the required domain of their whole set replica. */
import type { Books } from "./books.ts";
import type { Gang } from "./gang.ts";

/**
 * A scaled gang that has just lost a pod has no request until the plan sees that too. A choice made
 * before then would leave no room for it.
 */
export function mayChooseAt(gang: Gang, { holds, gangs }: Books): number {
  let at = Number.NEGATIVE_INFINITY;
  for (const { clique, keptUntil } of isChooser(gang) ? holds.ofReplica(gang.replica) : []) {
    if (gangs.ofClique(clique).size === 0) at = Math.max(at, keptUntil);
  }
  return at;
}

/** For when a set replica has a new hold or a new request, either of which may move that time. */
export function reviewChoosers(replica: string, { gangs, stale }: Books): void {
  for (const base of gangs.ofReplica(replica, "base")) {
    if (!stale.has(base) && isChooser(base)) stale.add(base);
  }
}

function isChooser({ request, standing }: Gang): boolean {
  return (
    request.tier === "base" &&
    request.replicaConstraint?.packConstraint?.required !== undefined &&
    standing.every((group) => group.placed.length === 0)
  );
}
