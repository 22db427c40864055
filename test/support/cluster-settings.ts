import { fileURLToPath } from "node:url";
import { nodeFlags } from "./node-flags.ts";

const beside = (file: string): string => fileURLToPath(new URL(file, import.meta.url));

/** Vitest's settings for any suite that uses `cluster.ts`. Such tests mostly wait. */
export const clusterSettings = {
  globalSetup: [beside("cluster-setup.ts")],
  setupFiles: [beside("cluster-concurrency.ts")],
  sequence: { groupOrder: 1 },
  maxWorkers: 3,
  isolate: false,
  execArgv: nodeFlags,
  maxConcurrency: 6,
  testTimeout: 240_000,
  hookTimeout: 240_000,
};

/** An operator's configuration under which kube-scheduler binds pods one by one. */
export const withoutGangs = {
  scheduler: { profiles: [{ name: "default-scheduler", config: { gangScheduling: false } }] },
};
