/** Shows that the simulator can fail: plants known faults in a bundle, leaving the sources alone. */
import { execFile } from "node:child_process";
import { mkdir, mkdtemp, readFile, rm } from "node:fs/promises";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { build, type Plugin } from "esbuild";
import { nodeFlags } from "../support/node-flags.ts";
import { type Edit, faults, type PlantedFault } from "./planted-faults.ts";

const root = join(import.meta.dirname, "../..");
/** From here, a bundle finds its packages. */
const cache = join(root, "node_modules/.cache/coppice");
const seeds = "500";

function planting({ file, find, put }: Edit): Plugin {
  return {
    name: "plant",
    setup(bundler) {
      bundler.onLoad({ filter: /\.ts$/ }, async ({ path }) => {
        if (path !== join(root, file)) return undefined;
        const source = await readFile(path, "utf8");
        if (!source.includes(find)) throw new Error(`${file} no longer has the text: ${find}`);
        return { contents: source.replace(find, put), loader: "ts" };
      });
    },
  };
}

async function hunt(fault: PlantedFault, outfile: string): Promise<void> {
  const { name, also, check, from = 0 } = fault;
  await build({
    entryPoints: [join(root, "test/sim/main.ts")],
    bundle: true,
    platform: "node",
    format: "esm",
    packages: "external",
    outfile,
    logLevel: "error",
    plugins: [fault, ...(also ? [also] : [])].map(planting),
  });
  const args = [outfile, "--from", `${from}`, "--seeds", seeds, "--check", check, "--no-shrink"];
  const [stdout, stderr] = await new Promise<string[]>((resolve) => {
    execFile(process.execPath, [...nodeFlags, ...args], (_failed, ...output) => resolve(output));
  });
  const failure = stdout.split("\n").find((line) => line.includes(` breaks check ${check}`));
  console.log(
    `${name}\n  ${failure ?? (stderr || `NOT CAUGHT by check ${check} in ${seeds} seeds`)}`,
  );
  if (failure === undefined) process.exitCode = 1;
}

const [only = ""] = process.argv.slice(2);
const queue = faults.filter(({ name }) => name.includes(only)).values();

await mkdir(cache, { recursive: true });
const folder = await mkdtemp(join(cache, "planted-"));
try {
  await Promise.all(
    Array.from({ length: availableParallelism() }, async (_, worker) => {
      for (const fault of queue) await hunt(fault, join(folder, `${worker}.mjs`));
    }),
  );
} finally {
  await rm(folder, { recursive: true });
}
