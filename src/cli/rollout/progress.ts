import { groupBy, sumOf } from "../../views/collections.ts";
import { type CliqueReport, type GroupReport, reportOn } from "../../views/status/report.ts";
import { type Verdict, verdictOn } from "../../views/status/rollout.ts";
import { isLive, podsOf } from "../../views/status/walk.ts";
import type { LoadedSet } from "../cluster/load.ts";
import { figure, type Line, progressBar, styled, table } from "../text.ts";

export interface RoleProgress {
  /** A standalone clique or a group, over all replicas of the set. */
  readonly name: string;
  readonly updatedPods: number;
  readonly desiredPods: number;
}

export interface Progress extends Verdict {
  readonly name: string;
  readonly revision: number | undefined;
  readonly roles: readonly RoleProgress[];
}

export function progressOf(loaded: LoadedSet): Progress {
  const report = reportOn(loaded);
  const parts = report.replicas.flatMap(({ cliques, groups }) => [...cliques, ...groups]);
  const roles = Array.from(
    groupBy(parts, (part) => part.template),
    ([name, own]) => ({
      name,
      updatedPods: sumOf(own, progressIn),
      desiredPods: sumOf(own, (part) => part.desiredPods),
    }),
  );
  return { name: report.name, revision: report.revision, ...verdictOn(loaded, report), roles };
}

/** A surge is no progress until it has let an old pod go. */
function progressIn(part: CliqueReport | GroupReport): number {
  const pods = "pods" in part ? part.pods : podsOf(part);
  const outdated = pods.filter((pod) => isLive(pod) && pod.outdated).length;
  return Math.max(0, Math.min(part.updatedPods, part.desiredPods - outdated));
}

export function renderProgress(
  { name, revision, outcome, message, roles }: Progress,
  columns: number,
): Line[] {
  const barWidth = Math.max(10, Math.min(30, columns - 50));
  const bars = roles.map(({ name: role, updatedPods, desiredPods }) => [
    `  ${role}`,
    progressBar(desiredPods > 0 ? updatedPods / desiredPods : 1, barWidth),
    `${figure(updatedPods)}/${figure(desiredPods)}`,
    styled("dim", "pods updated and ready"),
  ]);
  const closing: Readonly<Record<Progress["outcome"], Line>> = {
    Done: [styled("green", "✓ "), `${name} is ${message}`],
    Waiting: [styled("cyan", "… "), message],
    Failed: [styled("red", "✗ "), message],
  };
  const title = [styled("bold", name), revision === undefined ? "" : `  revision ${revision}`];
  return [title, ...table(bars, [2]), closing[outcome]];
}

/** One line, for a log. */
export function describeProgress({ name, message, roles }: Progress): string {
  const counts = roles.map(
    (it) => `${it.name} ${figure(it.updatedPods)}/${figure(it.desiredPods)}`,
  );
  return `Waiting for ${name} (${counts.join(", ")}): ${message}`;
}
