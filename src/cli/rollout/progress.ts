import { conditionOf } from "../../plan/status/conditions.ts";
import type { LoadedSet } from "../cluster/load.ts";
import { groupBy, sumOf } from "../collections.ts";
import { type CliqueReport, type GroupReport, reportOn } from "../report/report.ts";
import { isLive, podsOf } from "../report/walk.ts";
import { counted } from "../terminal.ts";
import { figure, type Line, progressBar, styled, table } from "../text.ts";

export interface RoleProgress {
  /** A standalone clique or a group, over all replicas of the set. */
  readonly name: string;
  readonly updatedPods: number;
  readonly desiredPods: number;
}

export interface Progress {
  readonly name: string;
  readonly revision: number | undefined;
  /** `Failed` needs somebody to act; `Waiting` may end by itself. */
  readonly outcome: "Done" | "Waiting" | "Failed";
  readonly message: string;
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
  const [outcome, message] = verdictOn(loaded, report.desiredPods - report.readyPods);
  return { name: report.name, revision: report.revision, outcome, message, roles };
}

/** A surge is no progress until it has let an old pod go. */
function progressIn(part: CliqueReport | GroupReport): number {
  const pods = "pods" in part ? part.pods : podsOf(part);
  const outdated = pods.filter((pod) => isLive(pod) && pod.outdated).length;
  return Math.max(0, Math.min(part.updatedPods, part.desiredPods - outdated));
}

/** From the set's status alone, so that it agrees with `kubectl wait` and is of one moment. */
function verdictOn(
  { snapshot: { set, review } }: LoadedSet,
  unready: number,
): [Progress["outcome"], string] {
  const ready = conditionOf(set.status, "Ready");
  const update = conditionOf(set.status, "UpdateInProgress");
  if (set.terminating) return ["Failed", "the set is being deleted"];
  if (set.status?.observedGeneration !== set.generation) {
    return ["Waiting", "the operator has not seen the last edit yet"];
  }
  if (ready?.reason === "Invalid") return ["Failed", `the set is invalid: ${ready.message}`];
  if (update?.reason === "ProgressDeadlineExceeded") return ["Failed", update.message];
  if (update?.reason === "Paused") return ["Waiting", "the update is paused"];
  const failure = set.status.lastErrors?.[0]?.description;
  if (update?.status === "True")
    return ["Waiting", failure ?? (update.message || "replacing pods")];
  if (ready?.status !== "True")
    return ["Waiting", failure ?? ready?.message ?? "the set is not Ready"];
  if (update?.reason === "Partitioned") return ["Done", `rolled out, but ${update.message}`];
  if (unready > 0)
    return ["Done", `Ready, with ${counted(unready, "pod")} beyond its minimum to come`];
  const manual = review.set.spec.updateStrategy?.type === "OnDelete";
  const behind = manual && set.status.updatedReplicas < review.set.spec.replicas;
  return [
    "Done",
    behind ? "Ready; under OnDelete, old pods stay until you delete them" : "rolled out",
  ];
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
