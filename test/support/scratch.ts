import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ifOrphaned } from "../../src/sandbox/processes.ts";

const root = mkdtempSync(join(tmpdir(), "coppice-scratch-"));
// Test files share this module, so no one of them may clean up.
ifOrphaned('rm -rf -- "$1"', root);

/** A new directory with these files, which goes when the test process ends. */
export function scratch(files: Record<string, string | Uint8Array> = {}): string {
  const directory = mkdtempSync(join(root, "d"));
  for (const [name, content] of Object.entries(files))
    writeFileSync(join(directory, name), content);
  return directory;
}
