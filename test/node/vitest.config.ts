import { defineConfig } from "vitest/config";

// Started by run.ts. The tests share one node and run in order.
export default defineConfig({
  test: { testTimeout: 300_000, hookTimeout: 300_000, reporters: ["verbose"] },
});
