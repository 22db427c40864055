// Stands in until engine/engine.ts lands; then this file goes.
import type { EngineStats } from "./metrics/metrics.ts";

export interface Engine {
  readonly synced: Promise<void>;
  stop(): Promise<void>;
  stats(): EngineStats;
}

export function startEngine(_options: object): Engine {
  const stats = { queueDepth: 0, writesInFlight: 0, sets: 0, rolloutsInProgress: 0 };
  return {
    synced: Promise.resolve(),
    stop: async () => {},
    stats: () => ({ ...stats, rolloutsStalled: 0, gangsWaiting: {} }),
  };
}
