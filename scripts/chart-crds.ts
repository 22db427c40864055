/** Writes the chart's copy of the CRDs. */
import { writeFile } from "node:fs/promises";
import { customResourceDefinitions } from "../src/api/crds.ts";

const lines = customResourceDefinitions().map((crd) => JSON.stringify(crd));
const file = new URL("../chart/files/crds.generated.json", import.meta.url);
await writeFile(file, `[\n${lines.join(",\n")}\n]\n`);
