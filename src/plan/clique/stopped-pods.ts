/** A pod that has stopped is replaced at once, but the last to fail at each index is kept a while. */

import { combine, doing, idle, type Outcome, wakingAt } from "../actions/actions.ts";
import { deletePod } from "../objects/pod.ts";
import type { CliqueNode } from "../snapshot/tree.ts";
import { type CliqueView, isOwnedBy, newestOf } from "../snapshot/views.ts";

/** A pod that stops at once is replaced no faster than this. */
const shortestPodLife = 3000;

/** How long its log and its reason stay to be read. */
const failedPodRetention = 3_600_000;

export interface StoppedPods {
  readonly outcome: Outcome;
  /** The indices that stay vacant for the moment. */
  readonly backingOff: ReadonlySet<number>;
}

const noStoppedPods: StoppedPods = { outcome: idle, backingOff: new Set() };

/** With `holdClaims`, their replacements wait for them to go, so none is kept. */
export function planStoppedPods(
  node: CliqueNode,
  view: CliqueView,
  holdClaims: boolean,
  now: number,
): StoppedPods {
  if (node.stopped.size === 0) return noStoppedPods;
  // Stopped pods count against this quota alone, and evidence must not keep a replacement out.
  const fillsQuota = view.notes?.failure?.description.includes("count/pods");
  const inTheWay = fillsQuota || holdClaims;
  const backingOff = new Set<number>();
  const outcomes = node.stopped.values().flatMap((slot) => {
    const own = slot.filter((pod) => isOwnedBy(pod, view));
    const last = newestOf(own.filter((pod) => pod.phase === "Failed"));
    return own.map((pod): Outcome => {
      // From its creation, which is cut to the second, so a restart of the operator prolongs nothing.
      const backoffEnds = Math.min(pod.knownSince, pod.createdAt + 1000) + shortestPodLife;
      const keptUntil = pod === last && !inTheWay ? pod.stoppedAt + failedPodRetention : 0;
      if (now < backoffEnds) backingOff.add(pod.index);
      const due = now < backoffEnds ? backoffEnds : keptUntil;
      return now < due
        ? wakingAt(due)
        : doing([deletePod(view, pod, `it has ${pod.phase.toLowerCase()}`)]);
    });
  });
  return { outcome: combine(outcomes), backingOff };
}
