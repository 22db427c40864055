/** A member's pods are the ranks of one engine, so it shrinks from the top and has no gaps. */
import { type CliqueSummary, podsOf } from "../counts/clique.ts";
import { declaredSize } from "../snapshot/sizes.ts";
import type { CliqueView, PodView } from "../snapshot/views.ts";

/**
 * The size that a member is being scaled in from, while it has pods above its new one. Its status
 * reports that until they are gone.
 */
export function formerSize(summary: CliqueSummary, view: CliqueView): number | undefined {
  const { context, node, desired } = summary;
  if (!context.member || node.live.end <= desired || !view.status?.milestones) return undefined;
  const size = view.status.scaledReplicas ?? declaredSize(view) ?? desired;
  return size > desired ? size : undefined;
}

/** Serving pods that were taken over with a gap below them stay until it is scaled in. */
export function surplusRanks(summary: CliqueSummary, view: CliqueView, target: number): PodView[] {
  const { node, live, count } = summary;
  if (node.live.end <= target) return [];
  const closesGaps = count.ready === 0 || formerSize(summary, view) !== undefined;
  const above = podsOf(summary).filter(({ index }) => index >= target);
  return above.reverse().slice(0, closesGaps ? Infinity : Math.max(0, live - target));
}
