import type { Clock } from "./clock.ts";

/** Takes the next turn, and says how many milliseconds away it is. */
export type RateLimit = () => number;

/** A token bucket that serves callers in order. */
export function createRateLimit(clock: Clock, qps: number, burst: number): RateLimit {
  let tokens = burst;
  let countedAt = clock.now();
  return () => {
    const now = clock.now();
    tokens = Math.min(burst, tokens + (Math.max(0, now - countedAt) * qps) / 1000) - 1;
    countedAt = now;
    return tokens >= 0 ? 0 : Math.ceil((-tokens * 1000) / qps);
  };
}
