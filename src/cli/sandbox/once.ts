/** When `--once` is over. */
import { sumOf } from "../../plan/data/collections.ts";
import type { PodState } from "../../views/status/pod-state.ts";
import { countOf, type SetSummary } from "./summary.ts";

export type OnceResult =
  | { readonly kind: "undecided" | "ready" }
  | { readonly kind: "stuck"; readonly reasons: readonly string[] };

/** How long nothing must have advanced before a problem is believed, and with none in sight. */
const idleTimeout = { withProblem: 5000, without: 60_000 } as const;

/**
 * A problem alone is not enough, since a set is Ready with its minimum and room may yet be freed:
 * everything else must have come to rest too.
 */
export function createOnceCheck(
  startedAt: number,
): (sets: readonly SetSummary[], now: number) => OnceResult {
  // A high-water mark, so that pods that are replaced over and over don't count as progress.
  let furthest = 0;
  let advancedAt = startedAt;
  return (sets, now) => {
    const reached = sumOf(sets, ({ all }) => all.wanted + sumOf(all.states, progressOf));
    const waiting = sets.filter((set) => !set.ready);
    const starting = waiting.some(({ all }) => all.states.includes("Starting"));
    if (reached > furthest || starting) advancedAt = now;
    furthest = Math.max(furthest, reached);
    const idle = now - advancedAt;

    if (waiting.length === 0) {
      const complete = sets.every(({ all }) => countOf(all, "Ready") >= all.wanted);
      return { kind: complete || idle >= idleTimeout.withProblem ? "ready" : "undecided" };
    }
    const blocked = waiting.filter((set) => set.problem !== undefined);
    if (idle < idleTimeout[blocked.length > 0 ? "withProblem" : "without"])
      return { kind: "undecided" };
    return { kind: "stuck", reasons: (blocked.length > 0 ? blocked : waiting).map(whyNotReady) };
  };
}

export function whyNotReady({ name, problem, message }: SetSummary): string {
  return `${name} is not Ready: ${problem ?? message ?? "the operator has not reported on it"}`;
}

/** How far a pod has come: created, released, bound, Ready. */
function progressOf(state: PodState): number {
  if (state === "Terminating") return 0;
  if (state === "Gated" || state === "Waiting for its gang") return 1;
  if (state === "Pending" || state === "Unschedulable") return 2;
  return state === "Ready" ? 4 : 3;
}
