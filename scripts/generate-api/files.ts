import { customResourceDefinitions } from "../../src/api/crds.ts";
import { editorSchema } from "./editor-schema.ts";
import { reference } from "./reference.ts";

/** The content of each generated file, by its path in the repository. */
export function apiFiles(): Record<string, string> {
  return {
    "docs/api.md": reference(customResourceDefinitions()),
    "schema/podcliqueset.json": `${JSON.stringify(editorSchema(), null, 2)}\n`,
  };
}
