/** Which pods of a standalone clique its partition holds back. */

import type { CliqueSummary } from "../counts/clique.ts";
import { indexOfRank, type PodTest } from "../counts/find-pods.ts";
import { type PodBucket, sumCounts } from "../counts/pods.ts";
import { partitionOf } from "../spec/context.ts";

function outdatedIn({ context }: CliqueSummary): PodTest {
  return ({ hash, incarnation }) =>
    hash !== context.role.latest.hash && incarnation >= context.incarnation.value;
}

/** Its outdated pods but for those that are held: the stable template's first, by index. */
export function dueIn(summary: CliqueSummary): PodTest {
  const isOutdated = outdatedIn(summary);
  const partition = partitionOf(summary.context);
  if (!partition?.count) return isOutdated;
  const stable = partition.stable.cliqueHashes[summary.context.role.name];
  const isStable: PodTest = (it) => isOutdated(it) && it.hash === stable;
  const isOther: PodTest = (it) => isOutdated(it) && it.hash !== stable;
  const lastHeld = (test: PodTest, count: number): number =>
    count > 0 ? indexOfRank(summary, test, count - 1) : -1;
  const ofStable = lastHeld(isStable, partition.count);
  const ofOthers = lastHeld(
    isOther,
    partition.count - sumCounts(summary.buckets.filter(isStable)).pods,
  );
  return (it) => isOutdated(it) && it.lastIndex > (it.hash === stable ? ofStable : ofOthers);
}

/** For the bucket of one pod. */
export function heldIn(summary: CliqueSummary): (pod: PodBucket) => boolean {
  const [isOutdated, isDue] = [outdatedIn(summary), dueIn(summary)];
  return (it) => isOutdated(it) && !isDue(it);
}
