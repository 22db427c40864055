import type { Clock } from "./clock.ts";

/** In milliseconds. */
export interface Backoff {
  readonly first: number;
  readonly longest: number;
}

/** Doubles with each failure, less up to a quarter so that clients don't retry in step. */
export function backoffDelay(failures: number, { first, longest }: Backoff, clock: Clock): number {
  const delay = Math.min(longest, first * 2 ** Math.max(0, failures - 1));
  return Math.ceil(delay * (1 - clock.random() / 4));
}
