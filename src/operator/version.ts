import { createRequire } from "node:module";

// By the package's own name, which resolves alike from the source, the build and the bundle.
export const version: string = createRequire(import.meta.url)("coppice/package.json").version;
