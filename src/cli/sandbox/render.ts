import { groupBy, naturally } from "../../plan/data/collections.ts";
import type { PodState } from "../../views/status/pod-state.ts";
import { type Line, progressBar, styled, table } from "../text.ts";
import { type Counts, countOf, type SetSummary } from "./summary.ts";

const barWidth = 20;

/** States that are counted under another word than their own. */
const labels: Readonly<Partial<Record<PodState, string>>> = {
  "Waiting for its gang": "gated",
  "Waiting to start": "waiting its turn",
  "Node lost": "not ready",
  "Image pull failing": "failing",
  "Crash loop": "failing",
  "Cannot start": "failing",
  Terminating: "leaving",
};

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
export function describeSet({ name, ready, all, problem, earlierFailure }: SetSummary): string {
  const pods = [`${fraction(all)} pods ready`, ...others(all)].join(", ");
  const line = ready ? `${name} is Ready: ${pods}` : `${name}: ${pods}`;
  return [line, problem, earlierFailure && keptNote(earlierFailure)].filter(Boolean).join("; ");
}

function titleOf({ name, ready, all }: SetSummary): Line {
  const state = ready ? styled("green", "✓ Ready") : styled("yellow", "… not ready");
  return [styled("bold", name), "  ", state, "  ", styled("dim", `${fraction(all)} pods`)];
}

function detailsOf({ roles, problem, earlierFailure }: SetSummary): Line[] {
  const rows = Array.from(roles, ([role, counts]) => [
    `  ${role}`,
    progressBar(countOf(counts, "Ready") / (counts.wanted || 1), barWidth),
    fraction(counts),
    styled("dim", others(counts).join(", ")),
  ]);
  return [
    ...table(rows, [2]),
    ...(problem ? [[styled("yellow", `  ${problem}`)]] : []),
    ...(earlierFailure ? [[styled("dim", `  ${keptNote(earlierFailure)}`)]] : []),
  ];
}

/** A simulated pod has no log to read. */
function keptNote(failure: string): string {
  return `kept for kubectl describe: ${failure}`;
}

function fraction(counts: Counts): string {
  return `${countOf(counts, "Ready")}/${counts.wanted}`;
}

function others({ states, failedEarlier }: Counts): string[] {
  const unready = states.filter((state) => state !== "Ready");
  const byLabel = groupBy(unready, (state) => labels[state] ?? state.toLowerCase());
  const counts = Array.from(byLabel, ([label, { length }]) => ({ label, length }));
  if (failedEarlier > 0) counts.push({ label: "failed earlier", length: failedEarlier });
  return counts.sort((a, b) => naturally(a.label, b.label)).map((it) => `${it.length} ${it.label}`);
}
