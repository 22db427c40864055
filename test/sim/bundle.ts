import { execFile } from "node:child_process";
import { mkdir, mkdtemp, rm } from "node:fs/promises";
import { join } from "node:path";
import { build, type Plugin } from "esbuild";
import { nodeFlags } from "../support/node-flags.ts";

export const root = join(import.meta.dirname, "../..");
/** From here, a bundle finds its packages. */
const cache = join(root, "node_modules/.cache/coppice");

/**
 * Bundles `main.ts`, and lends `use` the arguments with which Node runs it. Under tsx, which
 * names every closure as it is made, a seed costs about twice as much.
 */
export async function withBundle<T>(
  plugins: Plugin[],
  use: (nodeArguments: readonly string[]) => Promise<T>,
): Promise<T> {
  await mkdir(cache, { recursive: true });
  const folder = await mkdtemp(join(cache, "sim-"));
  const outfile = join(folder, "main.mjs");
  try {
    await build({
      entryPoints: [join(root, "test/sim/main.ts")],
      bundle: true,
      platform: "node",
      format: "esm",
      packages: "external",
      outfile,
      logLevel: "error",
      plugins,
    });
    // Most objects die with their seed, so a large young generation spares copying them.
    return await use([...nodeFlags, "--min-semi-space-size=64", "--single-threaded-gc", outfile]);
  } finally {
    await rm(folder, { recursive: true });
  }
}

/** What `npm run sim` prints with these arguments, whether or not it passes. */
export function runBundled(
  args: readonly string[],
  plugins: Plugin[] = [],
): Promise<{ readonly stdout: string; readonly stderr: string }> {
  return withBundle(
    plugins,
    (bundle) =>
      new Promise((resolve) => {
        execFile(process.execPath, [...bundle, ...args], (_failed, stdout, stderr) =>
          resolve({ stdout, stderr }),
        );
      }),
  );
}
