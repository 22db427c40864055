import type { OutputFormat } from "./cluster/flags.ts";
import { painterFor, printable } from "./terminal.ts";

export function printLines(lines: readonly string[]): void {
  if (lines.length > 0) process.stdout.write(`${lines.join("\n")}\n`);
}

export function warn(message: string): void {
  const label = painterFor(process.stderr)("yellow", "warning:");
  process.stderr.write(`${label} ${printable(message)}\n`);
}

export async function printData(data: unknown, format: OutputFormat): Promise<void> {
  const text =
    format === "json"
      ? `${JSON.stringify(data, undefined, 2)}\n`
      : (await import("yaml")).stringify(data, { version: "1.1", aliasDuplicateObjects: false });
  process.stdout.write(text);
}
