/** Parsers for the values of flags. */
import { InvalidArgumentError } from "commander";
import { parseDuration } from "../../api/kubernetes/duration.ts";

export function append(value: string, earlier: readonly string[] = []): string[] {
  return [...earlier, nonEmpty(value)];
}

export function nonEmpty(value: string): string {
  if (value === "") throw new InvalidArgumentError("Give a path.");
  return value;
}

export function wholeNumber(least: number, most: number): (text: string) => number {
  return (text) => {
    const value = /^\d+$/.test(text) ? Number(text) : Number.NaN;
    if (value >= least && value <= most) return value;
    throw new InvalidArgumentError(`Give a whole number from ${least} to ${most}.`);
  };
}

/** In milliseconds. A bare number counts seconds. */
export function duration(text: string): number {
  const value = parseDuration(/^\d+$/.test(text) ? `${text}s` : text) ?? -1;
  // Timers count no further.
  if (value >= 0 && value < 2 ** 31) return Math.ceil(value);
  throw new InvalidArgumentError("Give a time such as 90s, 10m or 1h30m, of at most 24 days.");
}
