/**
 * `npm run test:node`: runs the suite in Linux namespaces of its own, with no route out. Its
 * processes, mounts and network end with it, however it ends.
 */
import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, readdirSync, rmdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { namespaceIds } from "./isolation.ts";
import { unshare, whyNoNode } from "./requirements.ts";

/** containerd's cgroups, children first. No namespace hides them from the host. */
function containerCgroups(): string[] {
  const root = "/sys/fs/cgroup";
  return [".", ...readdirSync(root)]
    .map((controller) => join(root, controller, "k8s.io"))
    .filter((parent) => existsSync(parent))
    .flatMap((parent) => [
      ...readdirSync(parent, { withFileTypes: true })
        .filter((entry) => entry.isDirectory())
        .map((entry) => join(parent, entry.name)),
      parent,
    ]);
}

function runSuite(): number {
  const directory = mkdtempSync(join(tmpdir(), "coppice-node-"));
  const cgroupsBefore = new Set(containerCgroups());
  // Ctrl-C ends the suite, and we stay to clean up.
  process.on("SIGINT", () => {});
  const { status } = spawnSync(
    "unshare",
    // The shell is process 1 in there, and reaps the containers' shims.
    [...unshare, "sh", "-c", 'npx vitest run "$@"; exit $?', "sh", ...process.argv.slice(2)],
    {
      cwd: fileURLToPath(new URL(".", import.meta.url)),
      stdio: "inherit",
      env: {
        ...process.env,
        NODE_TEST_DIRECTORY: directory,
        NODE_TEST_HOST: namespaceIds().join(),
      },
    },
  );
  for (const cgroup of containerCgroups().filter((path) => !cgroupsBefore.has(path))) {
    try {
      rmdirSync(cgroup);
    } catch {
      // It went under another of its names, or someone else's container is in it.
    }
  }
  if (status === 0) rmSync(directory, { recursive: true });
  else console.error(`The logs are in ${join(directory, "logs")}`);
  return status ?? 1;
}

const scratch = mkdtempSync(join(tmpdir(), "coppice-probe-"));
const reason = whyNoNode(scratch);
rmSync(scratch, { recursive: true });
if (reason === undefined) process.exitCode = runSuite();
else console.log(`Skipping the tests on a real node: ${reason}.`);
