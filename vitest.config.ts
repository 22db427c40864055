import { defineConfig } from "vitest/config";
import { clusterSettings } from "./test/support/cluster-settings.ts";
import { nodeFlags } from "./test/support/node-flags.ts";

// The other folders of test/ hold slow suites, each with its own configuration and npm script.
export default defineConfig({
  test: {
    projects: [
      ...["unit", "sim"].map((name) => ({
        test: {
          name,
          include: [`test/${name}/**/*.test.ts`],
          testTimeout: 60_000,
          maxWorkers: 2,
          isolate: false,
          execArgv: nodeFlags,
        },
      })),
      { test: { ...clusterSettings, name: "cluster", include: ["test/cluster/**/*.test.ts"] } },
    ],
  },
});
