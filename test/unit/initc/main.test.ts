import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { freePort } from "../../../src/sandbox/ports.ts";
import { run } from "../../support/cluster-commands.ts";
import { eventually } from "../../support/cluster-waits.ts";
import { scratch } from "../../support/scratch.ts";

const main = fileURLToPath(new URL("../../../dist/initc/main.js", import.meta.url));

test("a token that is mounted late is waited for", async ({ onTestFinished }) => {
  const mounts = scratch({ namespace: "ns" });
  const args = [main, "-pdb:1", `--service-account-dir=${mounts}`, `--pod-info-dir=${mounts}`];
  const port = String(await freePort());
  const env = { KUBERNETES_SERVICE_HOST: "127.0.0.1", KUBERNETES_SERVICE_PORT: port };
  const { child, output } = run(process.execPath, args, { env });
  onTestFinished(() => void child.kill("SIGKILL"));

  await eventually(() => expect(output.stdout).toContain("Waiting for the service account's"));
  for (const file of ["token", "ca.crt"]) writeFileSync(join(mounts, file), "x");
  await eventually(() => expect(output.stdout).toContain("Starting after 1 of db"));
});
