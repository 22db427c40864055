import { execFileSync } from "node:child_process";
import { createRequire } from "node:module";
import { customResourceDefinitions } from "../../src/api/crds.ts";
import { editorSchema } from "./editor-schema.ts";
import { reference } from "./reference.ts";

/** The content of each generated file, by its path in the repository. */
export function apiFiles(): Record<string, string> {
  return {
    "docs/api.md": formatted("docs/api.md", reference(customResourceDefinitions())),
    "schema/podcliqueset.json": `${JSON.stringify(editorSchema(), null, 2)}\n`,
  };
}

function formatted(path: string, input: string): string {
  const biome = createRequire(import.meta.url).resolve("@biomejs/biome/bin/biome");
  const args = [biome, "format", `--stdin-file-path=${path}`];
  return execFileSync(process.execPath, args, { input, encoding: "utf8" });
}
