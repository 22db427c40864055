import { defineConfig } from "vitest/config";
import { clusterSettings } from "../support/cluster-settings.ts";

export default defineConfig({
  test: { ...clusterSettings, include: ["test/stress/*.test.ts"], testTimeout: 900_000 },
});
