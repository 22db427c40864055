import { type Paint, printable, progressBar } from "../terminal.ts";
import { countOf, type SetSummary, type Tally } from "./summary.ts";

const barWidth = 20;

/** For a terminal: each set with a bar for each role, or one line a set where room is short. */
export function renderSets(sets: readonly SetSummary[], rows: number, paint: Paint): string[] {
  const detailed = sets.flatMap((set) => [heading(set, paint), ...details(set, paint)]);
  if (detailed.length <= rows) return detailed;
  const unreadyFirst = sets.toSorted((a, b) => Number(a.ready) - Number(b.ready));
  const shown = unreadyFirst.slice(0, rows - 1).map((set) => heading(set, paint));
  const ready = sets.filter((set) => set.ready).length;
  return [...shown, paint("dim", `${ready} of ${sets.length} sets are Ready`)];
}

/** For a pipe. */
export function describeSet({ name, ready, all, obstacle }: SetSummary): string {
  const pods = [`${fraction(all)} pods ready`, ...others(all)].join(", ");
  const line = ready ? `${name} is Ready: ${pods}` : `${name}: ${pods}`;
  return oneLine(obstacle ? `${line}; ${obstacle}` : line);
}

function heading({ name, ready, all }: SetSummary, paint: Paint): string {
  const state = ready ? paint("green", "✓ Ready") : paint("yellow", "… not ready");
  return `${paint("bold", name)}  ${state}  ${paint("dim", `${fraction(all)} pods`)}`;
}

function details({ roles, obstacle }: SetSummary, paint: Paint): string[] {
  const rows = [...roles].map(([role, tally]) => ({
    role: oneLine(role),
    tally,
    count: fraction(tally),
  }));
  const roleWidth = Math.max(...rows.map(({ role }) => role.length));
  const countWidth = Math.max(...rows.map(({ count }) => count.length));
  const bars = rows.map(({ role, tally, count }) => {
    const bar = progressBar(countOf(tally, "ready") / (tally.wanted || 1), barWidth, paint);
    const rest = paint("dim", others(tally).join(", "));
    return `  ${role.padEnd(roleWidth)}  ${bar}  ${count.padStart(countWidth)}  ${rest}`;
  });
  return obstacle ? [...bars, `  ${paint("yellow", oneLine(obstacle))}`] : bars;
}

function fraction(tally: Tally): string {
  return `${countOf(tally, "ready")}/${tally.wanted}`;
}

function others({ pods }: Tally): string[] {
  return [...pods]
    .filter(([standing]) => standing !== "ready")
    .sort(([a], [b]) => a.localeCompare(b, "en"))
    .map(([standing, count]) => `${count} ${standing}`);
}

function oneLine(text: string): string {
  return printable(text).replaceAll("\n", " ");
}
