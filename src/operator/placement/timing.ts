import type { Backoff } from "../../kube/backoff.ts";

/** All in milliseconds. */
export const timing = {
  /** How long a lost pod's room is kept before anyone has asked for it. */
  claim: 3_000,
  /** How long past its deadline a terminating pod is still waited for. */
  overdue: 30_000,
  /** How long a gang with no pod placed keeps its room while it can't be released. */
  down: 300_000,
  /** How long a gang waits for the rest of its pods, so that one record covers them all. */
  gathering: 1_000,
  /** How long a set that is being built may go without a new gang before its others go ahead. */
  growth: 10_000,
  /** How long a first placement may stay incomplete once it has gone wrong. */
  grace: 60_000,
  /** The same if nothing has gone wrong: a busy scheduler may take minutes to get to a pod. */
  silence: 900_000,
  /** How long a node whose kubelet rejected a pod is used only as a last resort. */
  suspicion: 600_000,
} as const;

/** How long a refused pod keeps its pin, as the scheduler may only be behind. */
export const refusalBackoff: Backoff = { first: 3_000, longest: 24_000 };
/** How long a gang rests after a failed first placement. */
export const trialBackoff: Backoff = { first: 10_000, longest: 300_000 };

/** Without jitter, so that a deadline is the same at every look. */
export function doubled({ first, longest }: Backoff, times: number): number {
  return Math.min(longest, first * 2 ** times);
}
