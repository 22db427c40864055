import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll } from "vitest";

const root = mkdtempSync(join(tmpdir(), "coppice-scratch-"));
afterAll(() => rmSync(root, { recursive: true }));

/** A new directory with these files, which goes when the test file ends. */
export function scratch(files: Record<string, string | Uint8Array> = {}): string {
  const directory = mkdtempSync(join(root, "d"));
  for (const [name, content] of Object.entries(files))
    writeFileSync(join(directory, name), content);
  return directory;
}
