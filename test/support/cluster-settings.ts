import { fileURLToPath } from "node:url";

/** Vitest's settings for any suite that uses `cluster.ts`. Such tests mostly wait. */
export const clusterSettings = {
  globalSetup: [fileURLToPath(new URL("cluster-setup.ts", import.meta.url))],
  sequence: { concurrent: true, groupOrder: 1 },
  maxWorkers: 3,
  maxConcurrency: 6,
  testTimeout: 240_000,
  hookTimeout: 240_000,
};
