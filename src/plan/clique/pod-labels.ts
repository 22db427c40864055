/** Keeps the labels of a clique's live pods right, without a restart. */
import { Annotation, Label } from "../../api/labels.ts";
import type { Action, Patch } from "../actions/actions.ts";
import { batchSize } from "../actions/batches.ts";
import { isCondemned, podsOf, type Survey } from "../counts/clique.ts";
import { none, type Rope } from "../data/rope.ts";
import { cliqueLabels, copiedMetadata } from "../objects/clique.ts";
import { indexLabels } from "../objects/pod.ts";
import type { CliqueView, PodView } from "../snapshot/views.ts";

export function keepPodLabels(survey: Survey, clique: CliqueView): Rope<Action> {
  const { site, cohorts, count } = survey;
  const offset = site.member?.offset;
  const shifted = offset !== undefined && cohorts.some((cohort) => cohort.offset !== offset);
  if (!shifted && count.mislabelled === 0) return none;
  return [
    function* () {
      let offered = 0;
      for (const pod of podsOf(survey)) {
        const isShifted = offset !== undefined && pod.groupPodIndex !== offset + pod.index;
        if (isCondemned(survey, pod) || !(pod.mislabelled || isShifted)) continue;
        if (offered++ >= batchSize) return;
        const write = pod.mislabelled ? restore(survey, pod) : shift(survey, pod);
        yield {
          verb: "patch",
          target: pod,
          subject: clique,
          lane: `label ${clique.name}`,
          ...write,
        };
      }
    },
  ];
}

type Write = Pick<Patch, "reason" | "patch">;

/** Scaling one member shifts the group-wide indices of those after it. */
function shift({ site }: Survey, pod: PodView): Write {
  return {
    reason: "its index in its group replica has changed",
    patch: () => ({ metadata: { labels: indexLabels(site, pod.index) } }),
  };
}

function restore({ site, template }: Survey, pod: PodView): Write {
  const own = site.role.byHash.get(pod.hash);
  const labels = {
    ...(own && copiedMetadata(own).labels),
    ...cliqueLabels(site, template),
    ...indexLabels(site, pod.index),
    [Label.clique]: site.name,
    [Label.gang]: pod.gang || site.homeGang,
    [Label.templateHash]: pod.hash || undefined,
  };
  const annotations =
    pod.incarnation > 0 ? { [Annotation.incarnation]: String(pod.incarnation) } : undefined;
  return {
    reason: "it has lost labels by which it is found",
    patch: () => ({ metadata: { labels, annotations } }),
  };
}
