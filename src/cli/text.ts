/** Output is built from spans, and made safe where they become a string: nothing else emits codes. */
import { sumOf } from "../plan/data/collections.ts";
import { type Paint, printable, type Style } from "./terminal.ts";

export type Span = string | { readonly style: Style; readonly text: string };
export type Line = readonly Span[];

export function styled(style: Style, text: string): Span {
  return { style, text };
}

export function renderLine(line: Line, paint: Paint): string {
  const parts = line.map((span) => {
    const text = printable(textOf(span)).replaceAll("\n", " ");
    return typeof span === "string" || text === "" ? text : paint(span.style, text);
  });
  return parts.join("").trimEnd();
}

function textOf(span: Span): string {
  return typeof span === "string" ? span : span.text;
}

export function widthOf(line: Line): number {
  return sumOf(line, (span) => textOf(span).length);
}

/** A cell is a line, or a single span. */
export type Row = readonly (Line | Span)[];

/** Pads cells into columns. Those whose index is in `right` hold numbers, and align right. */
export function table(rows: readonly Row[], right: readonly number[] = []): Line[] {
  const cells = rows.map((row) => row.map((cell) => [cell].flat()));
  const widths: number[] = [];
  for (const row of cells) {
    row.forEach((cell, column) => {
      widths[column] = Math.max(widths[column] ?? 0, widthOf(cell));
    });
  }
  const last = widths.findLastIndex((width) => width > 0);
  return cells.map((row) =>
    row.flatMap((cell, column) => {
      if (widths[column] === 0) return [];
      const padding = " ".repeat((widths[column] ?? 0) - widthOf(cell));
      const gap = column === last ? "" : "  ";
      if (right.includes(column)) return [padding, ...cell, gap];
      return column === last ? cell : [...cell, padding, gap];
    }),
  );
}

export function heading(...titles: readonly string[]): Row {
  return titles.map((title) => styled("dim", title));
}

export function indented(lines: readonly Line[], indent = "  "): Line[] {
  return lines.map((line) => [indent, ...line]);
}

/** Puts an empty line between the sections that have any lines. */
export function sections(...parts: readonly (readonly Line[])[]): Line[] {
  const filled = parts.filter((part) => part.length > 0);
  return filled.flatMap((part, index) => (index === 0 ? part : [[], ...part]));
}

/** Breaks at spaces only, so that names stay whole. */
export function wrap(text: string, width: number): string[] {
  return packed(text.match(/\S+/g) ?? [], " ", width);
}

/** As many parts to a line as fit. */
export function packed(parts: readonly string[], gap: string, width: number): string[] {
  const lines: string[] = [];
  for (const part of parts) {
    const last = lines.at(-1);
    if (last === undefined || last.length + gap.length + part.length > width) lines.push(part);
    else lines[lines.length - 1] = last + gap + part;
  }
  return lines;
}

export function clipped(text: string, width: number): string {
  return text.length <= width ? text : `${text.slice(0, width - 1)}…`;
}

export function progressBar(fraction: number, width: number): Line {
  const filled = Math.floor(Math.min(Math.max(fraction, 0), 1) * width);
  return [
    styled(filled === width ? "green" : "cyan", "━".repeat(filled)),
    styled("dim", "─".repeat(width - filled)),
  ];
}

/** Such as "a, b and c", or "a, b, c and 7 more". `items` may be only the first of `total`. */
export function listed(items: readonly string[], most = 3, total = items.length): string {
  const shown =
    total > most + 1 ? [...items.slice(0, most), `${figure(total - most)} more`] : items;
  return shown.length > 1 ? `${shown.slice(0, -1).join(", ")} and ${shown.at(-1)}` : shown.join("");
}

/** Such as "0-16, 18-4999", cut short after a few runs. */
export function ranges(numbers: Iterable<number>, most = 3): string {
  const runs: [first: number, last: number][] = [];
  for (const number of [...new Set(numbers)].sort((a, b) => a - b)) {
    const run = runs.at(-1);
    if (run?.[1] === number - 1) run[1] = number;
    else runs.push([number, number]);
  }
  const shown = runs.slice(0, most).map(([a, b]) => (a === b ? `${a}` : `${a}-${b}`));
  return shown.join(", ") + (runs.length > most ? ", …" : "");
}

/** A length of time in its two largest units, such as 3h59m. */
export function lapse(milliseconds: number): string {
  const seconds = Math.max(0, Math.round(milliseconds / 1000));
  const parts = [
    [Math.floor(seconds / 86_400), "d"],
    [Math.floor(seconds / 3600) % 24, "h"],
    [Math.floor(seconds / 60) % 60, "m"],
    [seconds % 60, "s"],
  ] as const;
  const largest = parts.findIndex(([count]) => count > 0);
  const shown = parts.slice(largest, largest + 2).filter(([count]) => count > 0);
  return shown.map((part) => part.join("")).join("") || "0s";
}

/** Such as "12,000", without the time that loading a locale takes. */
export function figure(count: number): string {
  return String(count).replace(/^\d+/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, ","));
}

/** Such as "1 pod" and "2 pods". */
export function counted(count: number, noun: string): string {
  return `${figure(count)} ${noun}${count === 1 ? "" : "s"}`;
}
