import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { podCliqueSets } from "../../../src/api/index.ts";
import { helm } from "../../support/chart.ts";
import { cliIn } from "../../support/cli.ts";
import { conditionOf, isReady, ownClusterTest, run } from "../../support/cluster.ts";
import { scratch } from "../../support/scratch.ts";
import { manifest } from "../../unit/api/fixtures.ts";

const test = ownClusterTest({ operator: false });

// Helm 3 waits for no custom kind.
const waits = helm && !execFileSync(helm, ["version", "--short"]).toString().startsWith("v3");

test.skipIf(!waits)("helm --wait ends when the set is ready", async ({ cluster, ns }) => {
  const chart = scratch({ "Chart.yaml": "apiVersion: v2\nname: demo\nversion: 0.0.1" });
  mkdirSync(join(chart, "templates"));
  writeFileSync(join(chart, "templates/set.yaml"), JSON.stringify(manifest()));
  const flags = ["--install", "--wait", "-n", ns.name, "--kubeconfig", cluster.kubeconfig];
  const install = (timeout: string) =>
    run(helm ?? "helm", ["upgrade", "demo", chart, "--timeout", timeout, ...flags]).done;

  expect(await install("3s")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("InProgress"),
  });
  expect((await cliIn(cluster, ns)("why", "demo")).stdout).toContain("The set has no status");

  await cluster.startOperator();
  await ns.delete(podCliqueSets, "demo");
  await ns.eventually(async () => (await ns.pods()).length === 0);
  expect(await install("90s")).toMatchObject({ code: 0 });
  expect(conditionOf(await ns.get(podCliqueSets, "demo"), "Ready")?.status).toBe("True");
  // Ready means the minimum: the scaled gang may come a moment later.
  expect((await ns.pods()).filter(isReady).length).toBeGreaterThanOrEqual(4);
  await ns.readyPods(6);
});
