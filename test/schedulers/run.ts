/**
 * `npm run test:schedulers`: compiles KAI and Volcano if need be, then runs the suite in a network
 * namespace of its own, because they open ports on every interface.
 */
import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { locateBinaries } from "../../src/sandbox/binaries/locate.ts";
import { releases } from "./releases.ts";

const cwd = fileURLToPath(new URL("../..", import.meta.url));
const unshare = [...(process.getuid?.() === 0 ? [] : ["--map-root-user"]), "--net", "sh", "-c"];
const loopbackUp = "ip link set lo up";

async function runSuite(): Promise<number> {
  if (spawnSync("unshare", [...unshare, loopbackUp]).status !== 0) {
    console.error(
      "npm run test:schedulers needs Linux, unshare, ip and the right to make a network namespace.",
    );
    return 1;
  }
  // Whatever has to be downloaded is, while there is still a route out.
  const install = spawnSync("sh", ["test/schedulers/install.sh", ...Object.values(releases)], {
    cwd,
    encoding: "utf8",
    stdio: ["ignore", "pipe", "inherit"],
  });
  if (install.status !== 0) return 1;
  await locateBinaries({ progress: console.error });

  const vitest = `${loopbackUp} && exec npx vitest run --config test/schedulers/vitest.config.ts "$@"`;
  const env = { ...process.env, COPPICE_SCHEDULERS: install.stdout.trim() };
  const args = [...unshare, vitest, "sh", ...process.argv.slice(2)];
  return spawnSync("unshare", args, { cwd, env, stdio: "inherit" }).status ?? 1;
}

process.exitCode = await runSuite();
