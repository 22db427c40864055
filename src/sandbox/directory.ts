import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { messageOf } from "../kube/errors.ts";
import { ifOrphaned } from "./processes.ts";

/** Where one sandbox keeps its files. */
export interface SandboxDirectory {
  readonly root: string;
  readonly kubeconfig: string;
  /** Keys, etcd's data and its socket. Only the owner can enter it. */
  readonly state: string;
  readonly logs: string;
  logFile(name: string): string;
  /** Removes the credentials and the state. Logs stay in a directory that the user named. */
  release(): Promise<void>;
}

/** The first line of our kubeconfig files, by which we know that one may be replaced. */
export const kubeconfigMarker = "# Written by coppice sandbox.";

/** Takes the directory for one sandbox; without a path, a temporary one. */
export function claimDirectory(path?: string): SandboxDirectory {
  const root = path === undefined ? mkdtempSync(join(tmpdir(), "coppice-")) : resolve(path);
  const kubeconfig = join(root, "kubeconfig");
  const state = join(root, ".coppice-state");
  const logs = join(root, "logs");
  try {
    mkdirSync(root, { recursive: true, mode: 0o700 });
    if (!(readIfPresent(kubeconfig) ?? kubeconfigMarker).startsWith(kubeconfigMarker)) {
      throw new Error("it holds a kubeconfig that no sandbox wrote");
    }
    lockState(state);
    mkdirSync(logs, { recursive: true, mode: 0o700 });
  } catch (cause) {
    throw new Error(`cannot use ${root}: ${messageOf(cause)}. Choose another --dir.`);
  }
  // The pause lets the other guards end the processes that write here.
  const dismissGuard = path === undefined ? ifOrphaned('sleep 1; rm -rf -- "$1"', root) : undefined;
  return {
    root,
    kubeconfig,
    state,
    logs,
    logFile: (name) => join(logs, `${name}.log`),
    async release() {
      for (const file of path === undefined ? [root] : [kubeconfig, state]) remove(file);
      await dismissGuard?.();
    },
  };
}

function lockState(state: string): void {
  const lock = join(state, "owner");
  const owner = readIfPresent(lock);
  if (owner !== undefined && isRunning(Number(owner))) {
    throw new Error(`another sandbox (process ${owner}) is running there`);
  }
  remove(state);
  mkdirSync(state, { mode: 0o700 });
  writeFileSync(lock, String(process.pid), { flag: "wx", mode: 0o600 });
}

function isRunning(pid: number): boolean {
  try {
    return pid > 0 && process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}

function readIfPresent(file: string): string | undefined {
  try {
    return readFileSync(file, "utf8");
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return undefined;
    throw error;
  }
}

function remove(path: string): void {
  rmSync(path, { recursive: true, force: true, maxRetries: 3 });
}

/** Writes a file that only the owner can read, whatever mode or link was there before. */
export function writePrivate(file: string, content: string): string {
  rmSync(file, { force: true });
  writeFileSync(file, content, { flag: "wx", mode: 0o600 });
  return file;
}
