/** Shows that the simulator can fail: plants known faults in a bundle, leaving the sources alone. */
import { spawnSync } from "node:child_process";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { build, type Plugin } from "esbuild";
import { faults, type PlantedFault } from "./planted-faults.ts";

const root = join(import.meta.dirname, "../..");
const outfile = join(root, "node_modules/.cache/coppice/planted.mjs");
const seeds = "500";

function planting({ file, find, put }: PlantedFault): Plugin {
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

const [only = ""] = process.argv.slice(2);

for (const fault of faults.filter(({ name }) => name.includes(only))) {
  await build({
    entryPoints: [join(root, "test/sim/main.ts")],
    bundle: true,
    platform: "node",
    format: "esm",
    packages: "external",
    outfile,
    logLevel: "error",
    plugins: [planting(fault)],
  });
  const { check, from = 0 } = fault;
  const args = [outfile, "--from", `${from}`, "--seeds", seeds, "--check", check, "--no-shrink"];
  const { stdout, stderr } = spawnSync(process.execPath, args, { encoding: "utf8" });
  const failure = stdout.split("\n").find((line) => line.includes(` breaks check ${check}`));
  console.log(
    `${fault.name}\n  ${failure ?? (stderr || `NOT CAUGHT by check ${check} in ${seeds} seeds`)}`,
  );
  if (failure === undefined) process.exitCode = 1;
}
