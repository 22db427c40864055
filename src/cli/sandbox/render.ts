import { type Line, progressBar, styled, table } from "../text.ts";
import { countOf, type SetSummary, type Tally } from "./summary.ts";

const barWidth = 20;

/** For a terminal: each set with a bar for each role, or one line a set where room is short. */
export function renderSets(sets: readonly SetSummary[], rows: number): Line[] {
  const detailed = sets.flatMap((set) => [titleOf(set), ...detailsOf(set)]);
  if (detailed.length <= rows) return detailed;
  const unreadyFirst = sets.toSorted((a, b) => Number(a.ready) - Number(b.ready));
  const ready = sets.filter((set) => set.ready).length;
  return [
    ...unreadyFirst.slice(0, rows - 1).map(titleOf),
    [styled("dim", `${ready} of ${sets.length} sets are Ready`)],
  ];
}

/** For a pipe. */
export function describeSet({ name, ready, all, obstacle, earlierFailure }: SetSummary): string {
  const pods = [`${fraction(all)} pods ready`, ...others(all)].join(", ");
  const line = ready ? `${name} is Ready: ${pods}` : `${name}: ${pods}`;
  return [line, obstacle, earlierFailure && keptNote(earlierFailure)].filter(Boolean).join("; ");
}

function titleOf({ name, ready, all }: SetSummary): Line {
  const state = ready ? styled("green", "✓ Ready") : styled("yellow", "… not ready");
  return [styled("bold", name), "  ", state, "  ", styled("dim", `${fraction(all)} pods`)];
}

function detailsOf({ roles, obstacle, earlierFailure }: SetSummary): Line[] {
  const rows = Array.from(roles, ([role, tally]) => [
    `  ${role}`,
    progressBar(countOf(tally, "ready") / (tally.wanted || 1), barWidth),
    fraction(tally),
    styled("dim", others(tally).join(", ")),
  ]);
  return [
    ...table(rows, [2]),
    ...(obstacle ? [[styled("yellow", `  ${obstacle}`)]] : []),
    ...(earlierFailure ? [[styled("dim", `  ${keptNote(earlierFailure)}`)]] : []),
  ];
}

/** A simulated pod has no log to read. */
function keptNote(failure: string): string {
  return `kept for kubectl describe: ${failure}`;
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
