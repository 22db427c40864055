import { type DataFormat, formatData, formatObjects } from "./manifests/format.ts";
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

export function print(lines: readonly Line[], stream: NodeJS.WriteStream = process.stdout): void {
  if (lines.length > 0) stream.write(`${rendered(lines, stream).join("\n")}\n`);
}

/** Goes beside the output, so that a pipe does not get it. */
export function remark(message: string): void {
  process.stderr.write(`${printable(message)}\n`);
}

export function warn(message: string): void {
  const label = painterFor(process.stderr)("yellow", "warning:");
  process.stderr.write(`${label} ${printable(message)}\n`);
}

export function printData(data: unknown, format: DataFormat): void {
  process.stdout.write(formatData(data, format));
}

export function printObjects(items: Iterable<object>, format: DataFormat): void {
  for (const text of formatObjects(items, format)) process.stdout.write(text);
}
