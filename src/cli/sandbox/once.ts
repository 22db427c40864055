import { countOf, type SetSummary } from "./summary.ts";

export type Verdict =
  | { readonly kind: "undecided" }
  | { readonly kind: "ready" }
  | { readonly kind: "stuck"; readonly reasons: readonly string[] };

/** How long nothing must have advanced before an obstacle is believed, and with none in sight. */
export const patienceMilliseconds = { withObstacle: 5000, without: 60_000 } as const;

/**
 * Decides when `--once` is over. An obstacle alone is not enough, since a set is Ready with its
 * minimum and room may yet be freed: everything else must have come to rest too.
 */
export function createJudge(
  startedAt: number,
): (sets: readonly SetSummary[], now: number) => Verdict {
  // A high-water mark, so that pods that are replaced over and over don't count as progress.
  let furthest = 0;
  let advancedAt = startedAt;
  return (sets, now) => {
    const reached = sets.reduce((sum, set) => sum + advancement(set), 0);
    const waiting = sets.filter((set) => !set.ready);
    const starting = waiting.some(({ all }) => countOf(all, "starting") > 0);
    if (reached > furthest || starting) advancedAt = now;
    furthest = Math.max(furthest, reached);
    const idle = now - advancedAt;

    if (waiting.length === 0) {
      const complete = sets.every(({ all }) => countOf(all, "ready") >= all.wanted);
      return {
        kind: complete || idle >= patienceMilliseconds.withObstacle ? "ready" : "undecided",
      };
    }
    const blocked = waiting.filter((set) => set.obstacle !== undefined);
    const patience = patienceMilliseconds[blocked.length > 0 ? "withObstacle" : "without"];
    if (idle < patience) return { kind: "undecided" };
    return { kind: "stuck", reasons: (blocked.length > 0 ? blocked : waiting).map(whyNotReady) };
  };
}

export function whyNotReady({ name, obstacle, message }: SetSummary): string {
  return `${name} is not Ready: ${obstacle ?? message ?? "the operator has not reported on it"}`;
}

function advancement({ all }: SetSummary): number {
  return (
    all.wanted +
    countOf(all, "gated") +
    2 * countOf(all, "pending", "unschedulable") +
    3 * countOf(all, "waiting its turn", "starting", "not ready", "failing", "stopped") +
    4 * countOf(all, "ready")
  );
}
