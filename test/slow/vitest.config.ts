import { defineConfig } from "vitest/config";
import { clusterSettings } from "../support/cluster-settings.ts";

// Cluster tests that start sandboxes of their own, kill things, or make a thousand pods.
export default defineConfig({ test: { ...clusterSettings, include: ["test/slow/**/*.test.ts"] } });
