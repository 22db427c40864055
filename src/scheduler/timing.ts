/** All in milliseconds. */
export const timing = {
  /** How long a lost pod's room is kept before a gang has asked for it. */
  unclaimed: 3_000,
  /** How long a gang with no pod released keeps its room while it can't be released. */
  down: 300_000,
  /** How long past its deadline a terminating pod is still waited for. On a dead node it never goes. */
  overdue: 30_000,
  overdueVictim: 300_000,
  /** How long a set that is being built may go without a new gang before its others go ahead. */
  growth: 10_000,
  /** The retry of a gang behind others like it waits this long for each of them. Only its message is at stake. */
  perWaitingGang: 100,
  /** How long a refused pod keeps its nomination: kube-scheduler may only be behind. */
  refused: 10_000,
  /** How long a preemption or a placeholder waits for the pods that are on their way to its nodes. */
  binding: 10_000,
  /** How long a placement may stay incomplete once it has gone wrong. */
  grace: 60_000,
  /** The same if nothing has gone wrong: a busy scheduler may take minutes to get to a pod. */
  silence: 900_000,
  /** How long a node whose kubelet rejected a pod is used only as a last resort. */
  suspicion: 600_000,
  /** How long a placeholder waits for its pod to be deleted. */
  placeholder: 30_000,
  /** How long it then waits for the replacement to be created. */
  replacement: 5_000,
} as const;

interface Backoff {
  readonly first: number;
  readonly longest: number;
}

/** How soon a waiting gang is tried again after a change that freed no room that it can use. */
export const retryBackoff: Backoff = { first: 1_000, longest: 8_000 };
/** How long a gang rests after it has given back its nodes. */
export const restBackoff: Backoff = { first: 10_000, longest: 300_000 };
/** How much longer it then waits before it preempts. */
export const preemptionBackoff: Backoff = { first: 600_000, longest: 86_400_000 };

export function doubled({ first, longest }: Backoff, times: number): number {
  return Math.min(longest, first * 2 ** times);
}
