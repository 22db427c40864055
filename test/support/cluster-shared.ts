import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";

/** A path in the reference material beside the checkout. Without that, the test is skipped. */
export function sharedPath(path: string, skip: (note: string) => never): string {
  const file = fileURLToPath(new URL(`../../../shared/${path}`, import.meta.url));
  return existsSync(file) ? file : skip(`needs ../shared/${path}`);
}
