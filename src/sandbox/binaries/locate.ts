import { mkdir, mkdtemp, rename, rm } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { messageOf } from "../../kube/errors.ts";
import {
  type Binaries,
  binariesIn,
  findProgram,
  kubernetesVersion,
  missingServers,
  type Progress,
  pathDirectories,
  serverNames,
} from "./binaries.ts";
import { condaSources } from "./conda.ts";
import { releaseSource } from "./releases.ts";
import type { Source } from "./source.ts";

export interface LocateOptions {
  readonly env?: NodeJS.ProcessEnv;
  readonly progress?: Progress;
  readonly signal?: AbortSignal;
}

/** Looks in `COPPICE_KUBE_BIN`, on PATH, then in the user's cache, which it fills if need be. */
export async function locateBinaries(options: LocateOptions = {}): Promise<Binaries> {
  const { env = process.env } = options;
  const path = pathDirectories(env);
  const named = env.COPPICE_KUBE_BIN;
  const found = named
    ? binariesIn([named, ...path])
    : (binariesIn(path) ?? (await cachedBinaries(env, options)));
  if (found) return { ...found, kubectl: found.kubectl ?? findProgram("kubectl", path) };
  const missing = missingServers([named ?? "", ...path]).join(", ");
  throw new Error(
    `COPPICE_KUBE_BIN is ${named}, which has no executable ${missing}. ` +
      "Add what is missing, or unset it to let the sandbox fetch its own.",
  );
}

export function cacheDirectory(env: NodeJS.ProcessEnv): string {
  const caches = env.XDG_CACHE_HOME || join(env.HOME || homedir(), ".cache");
  const version = `kubernetes-${kubernetesVersion}-${process.platform}-${process.arch}`;
  return join(caches, "coppice", version);
}

async function cachedBinaries(env: NodeJS.ProcessEnv, options: LocateOptions): Promise<Binaries> {
  const cache = cacheDirectory(env);
  const failures: string[] = [];
  for (const source of [...condaSources(env), releaseSource(env)]) {
    if (binariesIn([cache])) break;
    try {
      await fill(cache, source, options);
    } catch (error) {
      options.signal?.throwIfAborted();
      failures.push(`  ${source.name}: ${messageOf(error)}`);
    }
  }
  const found = binariesIn([cache]);
  if (found) return found;
  throw new Error(
    [
      `the sandbox needs ${serverNames.join(", ")}, and could not fetch them.`,
      ...failures,
      "Install micromamba, mamba or conda and try again, or put those programs " +
        `(Kubernetes ${kubernetesVersion}) on PATH or in a directory that COPPICE_KUBE_BIN names.`,
    ].join("\n"),
  );
}

/** The cache appears whole or not at all, so sandboxes that start together need no lock. */
async function fill(cache: string, source: Source, options: LocateOptions): Promise<void> {
  const { progress = () => undefined, signal } = options;
  await mkdir(dirname(cache), { recursive: true, mode: 0o700 });
  const scratch = await mkdtemp(`${cache}.partial-`);
  try {
    const target = join(scratch, "bin");
    await mkdir(target);
    await source.fetch({ target, scratch, progress, signal });
    const missing = missingServers([target]);
    if (missing.length > 0) throw new Error(`it has no ${missing.join(", ")}`);
    await rename(target, cache).catch(async () => {
      if (binariesIn([cache])) return;
      await rm(cache, { recursive: true, force: true });
      await rename(target, cache);
    });
  } finally {
    await rm(scratch, { recursive: true, force: true, maxRetries: 3 });
  }
}
