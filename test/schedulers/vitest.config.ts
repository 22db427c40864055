import { defineConfig } from "vitest/config";
import { clusterSettings } from "../support/cluster-settings.ts";

// Started by run.ts. The schedulers' fixed ports allow one cluster at a time.
export default defineConfig({
  test: {
    ...clusterSettings,
    include: ["test/schedulers/*.test.ts"],
    maxWorkers: 1,
    maxConcurrency: 4,
    reporters: ["verbose"],
  },
});
