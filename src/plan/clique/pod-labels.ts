/** Keeps the labels of a clique's live pods right, without a restart. */
import { Annotation, Label } from "../../api/labels.ts";
import type { Action, Patch } from "../actions/actions.ts";
import { batchSize } from "../actions/batches.ts";
import { type CliqueSummary, isCondemned, podsOf } from "../counts/clique.ts";
import { none, type Rope } from "../data/rope.ts";
import { cliqueLabels, copiedMetadata } from "../objects/clique.ts";
import { indexLabels } from "../objects/pod.ts";
import type { CliqueView, PodView } from "../snapshot/views.ts";

export function ensurePodLabels(summary: CliqueSummary, clique: CliqueView): Rope<Action> {
  const { context, buckets, count } = summary;
  const offset = context.member?.offset;
  const shifted = offset !== undefined && buckets.some((bucket) => bucket.offset !== offset);
  if (!shifted && count.mislabelled === 0) return none;
  return [
    function* () {
      let offered = 0;
      for (const pod of podsOf(summary)) {
        const isShifted = offset !== undefined && pod.groupPodIndex !== offset + pod.index;
        if (isCondemned(summary, pod) || !(pod.mislabelled || isShifted)) continue;
        if (offered++ >= batchSize) return;
        const write = pod.mislabelled ? restore(summary, pod) : shift(summary, pod);
        yield {
          verb: "patch",
          target: pod,
          subject: clique,
          backoffKey: `label ${clique.name}`,
          ...write,
        };
      }
    },
  ];
}

type Write = Pick<Patch, "reason" | "patch">;

/** Scaling one member shifts the group-wide indices of those after it. */
function shift({ context }: CliqueSummary, pod: PodView): Write {
  return {
    reason: "its index in its group replica has changed",
    patch: () => ({ metadata: { labels: indexLabels(context, pod.index) } }),
  };
}

function restore({ context, template }: CliqueSummary, pod: PodView): Write {
  const own = context.role.byHash.get(pod.hash);
  const labels = {
    ...(own && copiedMetadata(own).labels),
    ...cliqueLabels(context, template),
    ...indexLabels(context, pod.index),
    [Label.clique]: context.name,
    [Label.gang]: pod.gang || context.homeGang,
    [Label.templateHash]: pod.hash || undefined,
  };
  const annotations =
    pod.incarnation > 0 ? { [Annotation.incarnation]: String(pod.incarnation) } : undefined;
  return {
    reason: "it has lost labels by which it is found",
    patch: () => ({ metadata: { labels, annotations } }),
  };
}
