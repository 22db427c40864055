import { accessSync, constants, statSync } from "node:fs";
import { delimiter, resolve } from "node:path";

export const kubernetesVersion = "1.34.3";

export const serverNames = [
  "etcd",
  "kube-apiserver",
  "kube-controller-manager",
  "kube-scheduler",
] as const;

export type ServerName = (typeof serverNames)[number];

/** Absolute paths. The sandbox runs without kubectl, and only tells the user where it is. */
export type Binaries = Readonly<Record<ServerName, string>> & { readonly kubectl?: string };

/** Hears what is being done and, where that can be known, how far it is (0 to 1). */
export type Progress = (step: string, fraction?: number) => void;

export function pathDirectories(env: NodeJS.ProcessEnv): string[] {
  return (env.PATH ?? "").split(delimiter).filter(Boolean);
}

export function findProgram(name: string, directories: readonly string[]): string | undefined {
  return directories.map((directory) => resolve(directory, name)).find(isExecutable);
}

export function missingServers(directories: readonly string[]): ServerName[] {
  return serverNames.filter((name) => findProgram(name, directories) === undefined);
}

export function binariesIn(directories: readonly string[]): Binaries | undefined {
  if (missingServers(directories).length > 0) return undefined;
  const names = [...serverNames, "kubectl"];
  return Object.fromEntries(
    names.map((name) => [name, findProgram(name, directories)]),
  ) as Binaries;
}

function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}
