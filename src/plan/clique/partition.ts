/** Which pods of a standalone clique its partition holds back. */

import { type CliqueSummary, isCondemned, podsOf } from "../counts/clique.ts";
import type { PodView } from "../snapshot/views.ts";
import { partitionOf } from "../spec/context.ts";

/** Its outdated pods, in the order in which they are held: the stable template's first, by index. */
export function splitAtPartition(summary: CliqueSummary): { held: PodView[]; due: PodView[] } {
  const { context } = summary;
  const outdated = podsOf(summary).filter(
    (it) => it.hash !== context.role.latest.hash && !isCondemned(summary, it),
  );
  const partition = partitionOf(context);
  if (!partition) return { held: [], due: outdated };
  const stable = partition.stable.cliqueHashes[context.role.name];
  outdated.sort((a, b) => Number(b.hash === stable) - Number(a.hash === stable));
  return { held: outdated.slice(0, partition.count), due: outdated.slice(partition.count) };
}
