import { isStopped, type PodView } from "../snapshot/views.ts";

export type PodClass = "terminating" | "ready" | "pending" | "unhealthy" | "starting" | "unknown";

/** Total: every pod has exactly one class, whatever its status says or omits. */
export function classify(pod: PodView): PodClass {
  if (pod.terminating) return "terminating";
  if (isStopped(pod)) return "unhealthy";
  if (pod.ready) return "ready";
  if (pod.unhealthy) return "unhealthy";
  if (pod.phase === "Pending") return "pending";
  return pod.phase === "Running" ? "starting" : "unknown";
}

const phaseRank: Readonly<Record<string, number>> = { Unknown: 1, Running: 2 };

/** The pods that a clique can best spare come first. Among equals, gaps in the indices close. */
export function deletionOrder(
  pods: readonly PodView[],
  latestHash: string,
  isHeld: (pod: PodView) => boolean,
): PodView[] {
  const rank = (pod: PodView): number =>
    Number(!pod.notes?.disrupted) * 16 +
    Number(pod.scheduled) * 8 +
    (phaseRank[pod.phase] ?? 0) * 2 +
    Number(pod.ready);
  // Of two with one index, the one that has its labels is the one that serves.
  return pods.toSorted(
    (a, b) =>
      rank(a) - rank(b) ||
      a.deletionCost - b.deletionCost ||
      Number(isHeld(a)) - Number(isHeld(b)) ||
      Number(a.hash === latestHash) - Number(b.hash === latestHash) ||
      b.index - a.index ||
      Number(b.mislabelled) - Number(a.mislabelled) ||
      b.createdAt - a.createdAt ||
      byName(a, b),
  );
}

function byName(a: { readonly name: string }, b: { readonly name: string }): number {
  return a.name < b.name ? -1 : Number(a.name > b.name);
}
