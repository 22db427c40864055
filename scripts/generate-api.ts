/** Rewrites the files that follow from the kinds in src/api: `npm run generate:api`. */
import { writeFileSync } from "node:fs";
import { apiFiles } from "./generate-api/files.ts";

for (const [path, content] of Object.entries(apiFiles())) {
  writeFileSync(new URL(`../${path}`, import.meta.url), content);
}
