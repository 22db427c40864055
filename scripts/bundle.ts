/** Writes all that the image holds besides Node: `npm run bundle [-- DIRECTORY]`. */
import { chmod, copyFile, mkdir, readFile, rm, symlink, writeFile } from "node:fs/promises";
import { join, parse, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { type BuildOptions, build } from "esbuild";
import { nodeFlags } from "../src/operator/v8-tuning.ts";

const root = fileURLToPath(new URL("..", import.meta.url));

const common: BuildOptions = {
  absWorkingDir: root,
  bundle: true,
  platform: "node",
  target: "node20.19",
  logLevel: "warning",
};

/** The programs end up in `directory/bin`. */
export async function bundle(directory: string): Promise<void> {
  const [lib, bin] = [join(directory, "lib"), join(directory, "bin")];
  for (const made of [lib, bin]) await rm(made, { recursive: true, force: true });
  await Promise.all([
    bundleCommandLine(lib),
    bundleInitContainer(lib),
    mkdir(bin, { recursive: true }),
  ]);
  for (const file of ["coppice.js", "grove-initc.cjs"]) {
    await chmod(join(lib, file), 0o755);
    await symlink(join("../lib", file), join(bin, parse(file).name));
  }

  const { name, version, type } = JSON.parse(await readFile(join(root, "package.json"), "utf8"));
  const exports = { "./package.json": "./package.json" };
  await writeFile(
    join(directory, "package.json"),
    JSON.stringify({ name, version, type, exports }),
  );
  await copyFile(join(root, "LICENSE"), join(directory, "LICENSE"));
}

/** In chunks, so that what the source loads lazily stays out of the operator's memory. */
async function bundleCommandLine(outdir: string): Promise<void> {
  const entry = [
    // The X.509 library needs it loaded first, and esbuild keeps no order between chunks.
    'import "reflect-metadata";',
    'import { main } from "./src/cli/program.ts";',
    "await main(process.argv);",
  ];
  const banner = [
    `#!/usr/bin/env -S node ${nodeFlags.join(" ")}`,
    // Libraries written as CommonJS expect it.
    'import { createRequire as makeRequire } from "node:module";',
    "const require = makeRequire(import.meta.url);",
  ];
  await build({
    ...common,
    stdin: { contents: entry.join("\n"), resolveDir: root },
    entryNames: "coppice",
    outdir,
    format: "esm",
    splitting: true,
    banner: { js: banner.join("\n") },
  });
}

/** One small CommonJS file: it runs in every pod that has a startup order. */
async function bundleInitContainer(outdir: string): Promise<void> {
  await build({
    ...common,
    entryPoints: ["src/initc/main.ts"],
    outfile: join(outdir, "grove-initc.cjs"),
    format: "cjs",
    // It only waits, so it can do without an optimising compiler and a large young generation.
    banner: { js: "#!/usr/bin/env -S node --lite-mode --max-semi-space-size=1" },
  });
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  await bundle(resolve(process.argv[2] ?? join(root, "bundle")));
}
