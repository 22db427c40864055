/** Shows that the simulator can fail: plants known faults in a bundle, leaving the sources alone. */
import { readFile } from "node:fs/promises";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import type { Plugin } from "esbuild";
import { root, runBundled } from "./bundle.ts";
import { type Edit, faults, type PlantedFault } from "./planted-faults.ts";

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

async function hunt(fault: PlantedFault): Promise<void> {
  const { name, also, check, from = 0 } = fault;
  const args = ["--from", `${from}`, "--seeds", seeds, "--check", check, "--no-shrink"];
  const { stdout, stderr } = await runBundled(args, [fault, ...(also ? [also] : [])].map(planting));
  const failure = stdout.split("\n").find((line) => line.includes(` breaks check ${check}`));
  console.log(
    `${name}\n  ${failure ?? (stderr || `NOT CAUGHT by check ${check} in ${seeds} seeds`)}`,
  );
  if (failure === undefined) process.exitCode = 1;
}

const [only = ""] = process.argv.slice(2);
const queue = faults.filter(({ name }) => name.includes(only)).values();

await Promise.all(
  Array.from({ length: availableParallelism() }, async () => {
    for (const fault of queue) await hunt(fault);
  }),
);
