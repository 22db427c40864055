/** Which size a clique or a group has: its template's, or the one that it was scaled to. */

import { Annotation, wholeNumber } from "../../api/labels.ts";
import type { CliqueView, GroupView } from "./views.ts";

/** The size that its template last gave it. */
export function declaredSize(view: CliqueView | GroupView): number | undefined {
  return wholeNumber(view.annotations[Annotation.templateReplicas]);
}

/** A child follows its template's `replicas` only until someone, or an autoscaler, scales it. */
export function followsTemplate(view: CliqueView | GroupView, autoscaled: boolean): boolean {
  return !autoscaled && !view.refusedScale && declaredSize(view) === view.spec.replicas;
}

export function replicasFor(
  declared: number,
  autoscaled: boolean,
  view: CliqueView | GroupView | undefined,
): number {
  return !view || followsTemplate(view, autoscaled) ? declared : (view.spec.replicas ?? declared);
}

/** A count, or a percentage of `whole`. */
export function countOf(
  amount: number | string | undefined,
  whole: number,
  round: (count: number) => number,
): number | undefined {
  if (typeof amount !== "string") return amount;
  return round((Number.parseInt(amount, 10) * whole) / 100) || 0;
}
