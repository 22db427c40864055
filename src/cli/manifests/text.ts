import { createReadStream } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { decodeText } from "../../api/yaml/read.ts";
import { ManifestError } from "./position.ts";

export const largestFileBytes = 8 * 2 ** 20;

/** A file stands for itself, and a directory for the manifests directly in it, as for kubectl. */
export async function filesAt(path: string): Promise<string[]> {
  if (path === "-") return [path];
  try {
    if (!(await stat(path)).isDirectory()) return [path];
    const names = (await readdir(path)).filter((name) => /\.(ya?ml|json)$/.test(name));
    if (names.length === 0) throw new ManifestError(path, "holds no .yaml, .yml or .json file");
    return names.sort().map((name) => join(path, name));
  } catch (error) {
    throw unreadable(path, error);
  }
}

export function displayName(path: string): string {
  return path === "-" ? "<stdin>" : path;
}

/** Reads a file, or standard input for `-`, and stops as soon as there is too much. */
export async function readBytes(path: string): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of path === "-" ? process.stdin : createReadStream(path)) {
      size += chunk.length;
      if (size > largestFileBytes) {
        const limit = `${largestFileBytes / 2 ** 20} MiB`;
        throw new ManifestError(displayName(path), `is larger than ${limit}; split it up`);
      }
      chunks.push(chunk);
    }
  } catch (error) {
    throw unreadable(displayName(path), error);
  }
  return Buffer.concat(chunks);
}

const readFailures: Readonly<Record<string, string>> = {
  ENOENT: "no such file",
  ENOTDIR: "no such file",
  EACCES: "permission denied",
};

function unreadable(file: string, error: unknown): ManifestError {
  if (error instanceof ManifestError) return error;
  const { code = "", message } = error as NodeJS.ErrnoException;
  return new ManifestError(file, readFailures[code] ?? message);
}

/** Like kubectl, refuses bytes that are not text, which would otherwise change a value silently. */
export function textOf(bytes: Uint8Array, file: string): string {
  let text: string;
  try {
    text = decodeText(bytes, { fatal: true });
  } catch {
    throw notText(decodeText(bytes), "\uFFFD", file);
  }
  if (text.includes("\0")) throw notText(text, "\0", file);
  return text;
}

function notText(text: string, offender: string, file: string): ManifestError {
  const lines = text.slice(0, text.indexOf(offender)).split("\n");
  const position = { file, line: lines.length, column: (lines.at(-1) ?? "").length + 1 };
  return new ManifestError(position, "this is not UTF-8 text; save the file as UTF-8");
}
