/** Rewrites docs/cli.md from the commands' own help: `npm run generate:cli`. */
import { writeFileSync } from "node:fs";
import { cliReference } from "./generate-cli/reference.ts";

writeFileSync(new URL("../docs/cli.md", import.meta.url), cliReference());
