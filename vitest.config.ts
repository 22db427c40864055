import { defineConfig } from "vitest/config";
import { clusterSettings } from "./test/support/cluster-settings.ts";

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
        },
      })),
      { test: { ...clusterSettings, name: "cluster", include: ["test/cluster/**/*.test.ts"] } },
    ],
  },
});
