import { sumOf } from "../collections.ts";
import { isFault } from "../report/pod-state.ts";
import type { SetReport } from "../report/report.ts";
import { isLive, podsOf } from "../report/walk.ts";
import { counted, type Style } from "../terminal.ts";
import { figure, heading, type Line, sections, styled, table, widthOf } from "../text.ts";
import { drawTree, type Room } from "./tree.ts";

export interface StatusLayout extends Room {
  readonly withNamespaces: boolean;
  /** The command that explains a set. */
  whyCommand(report: SetReport): string;
}

/** With more sets than this, sound ones get a row in a table instead of a tree. */
const mostTrees = 3;

const unobserved: Line = [styled("yellow", "The operator has not seen the last edit yet.")];

export function renderStatus(reports: readonly SetReport[], layout: StatusLayout): Line[] {
  const many = reports.length > mostTrees && layout.rows !== Infinity;
  const overview = many ? overviewOf(reports, layout) : [];
  const drawn = many ? reports.filter(needsAttention).slice(0, mostTrees) : reports;
  const rows = Math.max(12, (layout.rows - overview.length) / drawn.length - 6);
  const trees = drawn.map((report) =>
    sections(
      [...titleOf(report, layout), ...(report.observed ? [] : [unobserved])],
      drawTree(report, { ...layout, rows }),
      needsAttention(report) ? [[styled("dim", "For the cause: "), layout.whyCommand(report)]] : [],
    ),
  );
  return sections(overview, ...trees);
}

function needsAttention({ phase, observed, readyPods, desiredPods }: SetReport): boolean {
  return phase !== "Ready" || !observed || readyPods < desiredPods;
}

const tones: Readonly<Record<SetReport["phase"], Style>> = {
  Ready: "green",
  Updating: "cyan",
  Paused: "yellow",
  "Not ready": "red",
  Invalid: "red",
  Deleting: "yellow",
};

/** A set is Ready with its minimum, which must not hide the pods beyond it. */
function stateOf(report: SetReport): Line {
  const sick = podsOf(report).filter((pod) => isFault(pod.state)).length;
  const trouble = sick > 0 ? `, ${counted(sick, "pod")} in trouble` : "";
  return [styled(tones[report.phase], report.phase), styled("red", trouble)];
}

function gpusOf(report: SetReport): number {
  return sumOf(podsOf(report).filter(isLive), (pod) => pod.gpus);
}

function titleOf(report: SetReport, { withNamespaces, columns }: StatusLayout): Line[] {
  const gpus = gpusOf(report);
  const facts = [
    `${figure(report.availableReplicas)}/${figure(report.desiredReplicas)} replicas`,
    `${figure(report.readyPods)}/${figure(report.desiredPods)} pods`,
    gpus > 0 && counted(gpus, "GPU"),
    report.revision !== undefined && `revision ${report.revision}`,
  ];
  const name = withNamespaces ? `${report.namespace}/${report.name}` : report.name;
  const title = [styled("bold", name), "  ", ...stateOf(report)];
  const sizes = facts.filter(Boolean).join(" · ");
  return widthOf(title) + sizes.length + 2 <= columns
    ? [[...title, "  ", sizes]]
    : [title, [sizes]];
}

function overviewOf(reports: readonly SetReport[], { withNamespaces }: StatusLayout): Line[] {
  const titles = ["NAME", "REPLICAS", "PODS", "GPUS", "REVISION", "STATE"];
  const rows = reports.map((report) => [
    withNamespaces ? report.namespace : "",
    report.name,
    `${figure(report.availableReplicas)}/${figure(report.desiredReplicas)}`,
    `${figure(report.readyPods)}/${figure(report.desiredPods)}`,
    figure(gpusOf(report)),
    String(report.revision ?? ""),
    stateOf(report),
  ]);
  return table([heading(withNamespaces ? "NAMESPACE" : "", ...titles), ...rows], [2, 3, 4]);
}
