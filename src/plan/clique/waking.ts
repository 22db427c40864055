import type { PodCliqueStatus } from "../../api/index.ts";
import { doing, idle, type Outcome, wakingAt } from "../actions/actions.ts";
import type { CliqueSummary } from "../counts/clique.ts";
import { asTermination, eligibleBreach, raise } from "../rollout/gang-termination.ts";
import { raiseIncarnation } from "../rollout/plan-component.ts";
import type { CliqueView } from "../snapshot/views.ts";

/** A clique that has not served since it woke restarts only itself: the rest ran without it. */
export function restartIfWaking(
  { context, hasUnownedPods, highestIncarnation }: CliqueSummary,
  view: CliqueView,
  status: PodCliqueStatus,
  now: number,
): Outcome {
  if (!status.waking || hasUnownedPods) return idle;
  const { resolved } = context.replica;
  const breach = eligibleBreach(resolved, view, status, context.incarnation);
  if (!breach) return idle;
  if (now < breach.dueAt) return wakingAt(breach.dueAt);
  const incarnation = { ...raise(highestIncarnation, breach.recycles + 1, now), alone: true };
  const commit = raiseIncarnation(view, incarnation);
  return doing([asTermination(commit, resolved, breach, { level: "clique", name: view.name })]);
}
