import { idle, type Outcome, type Patch } from "../actions/actions.ts";
import { batched } from "../actions/batches.ts";
import { type CliqueSummary, isCondemned } from "../counts/clique.ts";
import { podsWhere } from "../counts/find-pods.ts";
import { scaleDownAnnotations } from "../objects/scale-down.ts";
import type { CliqueView } from "../snapshot/views.ts";

/** Gives pods of Grove or of an earlier release what new pods tell node autoscalers. */
export function annotateInheritedPods(summary: CliqueSummary, clique: CliqueView): Outcome {
  const { context, count } = summary;
  if (count.unannotated === 0 || context.replica.resolved.frozen) return idle;
  const annotations = scaleDownAnnotations(context, clique);
  function* patches(): Generator<Patch> {
    for (const pod of podsWhere(summary, (it) => it.unannotated > 0)) {
      if (isCondemned(summary, pod)) continue;
      yield {
        verb: "patch",
        target: pod,
        subject: clique,
        background: true,
        backoffKey: "annotate Pod",
        reason: "node autoscalers must know whether they may evict it",
        patch: () => ({ metadata: { annotations } }),
      };
    }
  }
  return batched("annotate Pod", [patches]);
}
