import { counted, shellWord } from "../terminal.ts";
import { clipped, type Line, styled } from "../text.ts";
import type { SetReport } from "./report.ts";
import { failedPodsOf } from "./walk.ts";

/** Points to the failed pods that are kept. `flags` ends the command that reads a log. */
export function renderFailedPods(report: SetReport, flags: string, columns: number): Line[] {
  const failed = failedPodsOf(report);
  const [first] = failed;
  if (!first) return [];
  const kept = failed.length === 1 ? "is kept for its log" : "are kept for their logs";
  const container = first.container ? ` -c ${shellWord(first.container)}` : "";
  return [
    [`${counted(failed.length, "pod")} that failed earlier ${kept}.`],
    [styled("dim", clipped(`${first.name}: ${first.detail}`, columns))],
    [styled("dim", "$ "), `kubectl logs ${first.name}${container}${flags}`],
  ];
}
