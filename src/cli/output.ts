import type { OutputFormat } from "./cluster/flags.ts";
import { isInteractive, painterFor, printable } from "./terminal.ts";
import { type Line, renderLine } from "./text.ts";

export interface Size {
  readonly columns: number;
  readonly rows: number;
}

/** The terminal's size, or for a pipe, that of a roomy one. */
export function screenSize(): Size {
  const { columns, rows } = process.stdout;
  return isInteractive(process.stdout) && columns && rows
    ? { columns, rows }
    : { columns: 100, rows: 50 };
}

export function rendered(
  lines: readonly Line[],
  stream: NodeJS.WriteStream = process.stdout,
): string[] {
  const paint = painterFor(stream);
  return lines.map((line) => renderLine(line, paint));
}

export function print(lines: readonly Line[]): void {
  printLines(rendered(lines));
}

/** For text that is known to be printable. */
export function printLines(lines: readonly string[]): void {
  if (lines.length > 0) process.stdout.write(`${lines.join("\n")}\n`);
}

/** Goes beside the output, so that a pipe does not get it. */
export function remark(message: string): void {
  process.stderr.write(`${printable(message)}\n`);
}

export function warn(message: string): void {
  const label = painterFor(process.stderr)("yellow", "warning:");
  process.stderr.write(`${label} ${printable(message)}\n`);
}

export async function printData(data: unknown, format: OutputFormat): Promise<void> {
  const options = { compat: "yaml-1.1", aliasDuplicateObjects: false, indentSeq: false };
  printSerialized(
    format === "json"
      ? `${JSON.stringify(data, undefined, 2)}\n`
      : (await import("yaml")).stringify(data, options),
  );
}

/** JSON and YAML quote the C1 control codes but leave them raw, and some terminals obey them. */
export function printSerialized(text: string): void {
  process.stdout.write(
    text.replace(/[\x7f-\x9f]/g, (it) => `\\u00${it.charCodeAt(0).toString(16)}`),
  );
}
