import type { RollingUpdate } from "../../api/index.ts";
import { parseDuration } from "../../api/kubernetes/duration.ts";
import { countOf } from "../snapshot/sizes.ts";
import type { ResolvedSpec } from "../spec/resolve.ts";

/** The parameters of the one rollout algorithm, for a clique's pods or a group's replicas. */
export interface Budget {
  readonly maxUnavailable: number;
  readonly maxSurge: number;
  /** In milliseconds, as is the deadline. */
  readonly minReady: number;
  readonly deadline: number;
}

export const defaultDeadline = 3_600_000;

export function budgetOf(
  settings: RollingUpdate | undefined,
  { strategy, frozen }: Pick<ResolvedSpec, "strategy" | "frozen">,
  { desired, minimum }: { readonly desired: number; readonly minimum: number },
): Budget {
  const coherent = strategy === "Coherent";
  // An invalid set runs on recorded settings, which may be old: whatever surge there is must stay.
  const asked = frozen ? desired : (countOf(settings?.maxSurge, desired, Math.ceil) ?? 0);
  const maxSurge = coherent ? 0 : Math.min(desired, asked);
  // A coherent step takes a whole minimum, and without surge nothing moves unless one unit may go.
  const floor = coherent ? Math.max(1, minimum) : Number(maxSurge === 0);
  const minReadySeconds = settings?.minReadySeconds ?? 0;
  return {
    maxUnavailable: Math.max(floor, countOf(settings?.maxUnavailable, desired, Math.floor) ?? 1),
    maxSurge,
    // A pod's Ready time is cut to the second, so one more is needed to be sure.
    minReady: minReadySeconds > 0 ? (minReadySeconds + 1) * 1000 : 0,
    deadline:
      parseDuration(settings?.progressDeadline ?? "") || defaultDeadline + minReadySeconds * 1000,
  };
}

/**
 * How many units to run beyond `desired`. `lacking` regular units are not yet current and
 * available; the surge units that exist all stay until that is none.
 */
export function surgeOf(budget: Budget, lacking: number, existing: number, held: boolean): number {
  if (lacking <= 0) return 0;
  return Math.min(budget.maxSurge, Math.max(0, existing, held ? 0 : lacking));
}
