const nanosPerUnit: Readonly<Record<string, number>> = {
  ns: 1,
  us: 1e3,
  µs: 1e3,
  μs: 1e3,
  ms: 1e6,
  s: 1e9,
  m: 60e9,
  h: 3600e9,
};

const term = /(\d+(?:\.\d*)?|\.\d+)(ns|us|µs|μs|ms|s|m|h)/gy;
const longestNanos = 2 ** 63;

/** Milliseconds in a Go duration such as `1h30m`, or undefined if it is not one. */
export function parseDuration(text: string): number | undefined {
  const terms = text.replace(/^[+-]/, "");
  if (terms === "0") return 0;
  let nanos = 0;
  let consumed = 0;
  for (const [whole, count, unit = ""] of terms.matchAll(term)) {
    nanos += Math.round(Number(count) * (nanosPerUnit[unit] ?? 0));
    consumed += whole.length;
  }
  if (consumed === 0 || consumed < terms.length || nanos >= longestNanos) return undefined;
  return (text.startsWith("-") ? -nanos : nanos) / 1e6;
}

/** Spells a duration as Go does: `1m30s`, `4h0m0s`, `250ms`. */
export function formatDuration(milliseconds: number): string {
  if (milliseconds < 0) return `-${formatDuration(-milliseconds)}`;
  const nanos = Math.round(milliseconds * 1e6);
  if (nanos === 0) return "0s";
  if (nanos < 1e3) return `${nanos}ns`;
  if (nanos < 1e6) return `${nanos / 1e3}µs`;
  if (nanos < 1e9) return `${nanos / 1e6}ms`;
  const minutes = Math.floor(milliseconds / 60_000);
  const seconds = `${(milliseconds / 1000 - minutes * 60).toFixed(6).replace(/\.?0+$/, "")}s`;
  if (minutes >= 60) return `${Math.floor(minutes / 60)}h${minutes % 60}m${seconds}`;
  return minutes > 0 ? `${minutes}m${seconds}` : seconds;
}
