const exhausted = new Error("out of effort");
let left = Infinity;

/**
 * Runs a computation, and abandons it after `limit` steps. Steps that were finished are remembered,
 * so trying again resumes it: this is how a plan for a huge set is made without a long stall.
 */
export function withEffort<T>(limit: number, compute: () => T): T | undefined {
  left = limit;
  try {
    return compute();
  } catch (error) {
    if (isExhaustion(error)) return undefined;
    throw error;
  } finally {
    left = Infinity;
  }
}

/** Call it only once the step's result is stored. */
export function stepTaken(): void {
  if (--left <= 0) throw exhausted;
}

/** Whoever catches errors under `withEffort` must let this one through. */
export function isExhaustion(error: unknown): boolean {
  return error === exhausted;
}
