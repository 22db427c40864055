export interface Row {
  readonly measure: string;
  /** Not a number if it wasn't measured. */
  readonly value: number;
  readonly unit: string;
  readonly limit?: number;
  readonly from?: string;
}

export const show = (value: number): string => String(Number(value.toPrecision(3)));

export function ratio(
  measure: string,
  over: number,
  under: number,
  unit: string,
  limit?: number,
): Row {
  const from = `${show(over)} / ${show(under)} ${unit}`;
  return { measure, value: over / under, unit: "×", limit, from };
}

function cellsOf(section: string, { measure, value, unit, limit, from = "" }: Row): string[] {
  const target = limit === undefined ? "" : `${limit} ${unit}`;
  const verdict = limit === undefined ? "" : value <= limit ? "met" : "MISSED";
  return [section, measure, `${show(value)} ${unit}`, from, target, verdict];
}

export type Section = readonly [name: string, rows: readonly Row[]];

/** The rows that have been measured, against their targets. */
export function table(sections: readonly Section[]): string[] {
  const cells = [
    ["", "measure", "result", "from", "at most", ""],
    ...sections.flatMap(([section, rows]) =>
      rows.filter((row) => !Number.isNaN(row.value)).map((row) => cellsOf(section, row)),
    ),
  ];
  const width = (column: number): number =>
    Math.max(...cells.map((row) => row[column]?.length ?? 0));
  return cells.map((row) =>
    row
      .map((cell, at) => cell.padEnd(width(at)))
      .join("  ")
      .trimEnd(),
  );
}
