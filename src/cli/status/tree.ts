import { distinct, groupBy, sumOf } from "../../views/collections.ts";
import { type Branch, Health, replicaBranch } from "../../views/status/branches.ts";
import type { SetReport } from "../../views/status/report.ts";
import { counted, type Style } from "../terminal.ts";
import {
  clipped,
  figure,
  heading,
  type Line,
  ranges,
  type Span,
  styled,
  table,
  widthOf,
} from "../text.ts";

interface Detail {
  /** Siblings that are alike share a row once there are more of them than this. */
  readonly apart: number;
  /** The rows that one parent may have. The sickest stay. */
  readonly mostRows: number;
  /** How many levels of a sound branch are shown, at most. */
  readonly soundLevels: number;
  readonly soundPods?: boolean;
}

const everything: Detail = { apart: Infinity, mostRows: Infinity, soundLevels: 5, soundPods: true };

/** The tree is drawn with the first of these that fits. */
const details: readonly Detail[] = [
  { apart: 4, mostRows: 12, soundLevels: 4 },
  { apart: 1, mostRows: 12, soundLevels: 4 },
  { apart: 4, mostRows: 8, soundLevels: 2 },
  { apart: 1, mostRows: 8, soundLevels: 2 },
  { apart: 1, mostRows: 4, soundLevels: 1 },
  { apart: 1, mostRows: 2, soundLevels: 1 },
  { apart: 1, mostRows: 1, soundLevels: 1 },
];

export interface Room {
  /** Infinity shows every pod. */
  readonly rows: number;
  readonly columns: number;
}

export function drawTree(report: SetReport, room: Room): Line[] {
  const branches = report.replicas.map(replicaBranch);
  if (branches.length === 0) return [];
  let entries: Entry[] = [];
  for (const detail of room.rows === Infinity ? [everything] : details) {
    entries = entriesOf(branches, { detail, level: 1, stem: undefined, pooled: false });
    if (entries.length < room.rows) break;
  }
  let lines: Line[] = [];
  for (const columns of layouts) {
    lines = tableOf(entries, columns, room.columns);
    if (lines.every((line) => widthOf(line) <= room.columns)) break;
  }
  return lines;
}

type Column = "NAME" | "PODS" | "REVISION" | "GANG" | "STATE";

/** A narrow terminal gets the first of these that fits. */
const layouts: readonly (readonly Column[])[] = [
  ["NAME", "PODS", "REVISION", "GANG", "STATE"],
  ["NAME", "PODS", "REVISION", "STATE"],
  ["NAME", "PODS", "STATE"],
];

type Entry = Readonly<Partial<Record<Column, Line | Span>>> & { readonly note?: string };

const shortestNote = 10;

/** A note gets the room that is left, since `why` has it in full. */
function tableOf(entries: readonly Entry[], columns: readonly Column[], width: number): Line[] {
  const rows = entries.map((entry) => columns.map((column) => entry[column] ?? ""));
  return table([heading(...columns), ...rows], [1]).map((line, row) => {
    const note = entries[row - 1]?.note;
    const room = width - widthOf(line) - 2;
    if (!note || room < Math.min(note.length, shortestNote)) return line;
    return [...line, styled("dim", `  ${clipped(note, room)}`)];
  });
}

type Bundle = readonly [Branch, ...Branch[]];

interface Place {
  readonly detail: Detail;
  readonly level: number;
  /** The lines drawn to the left; none at the top. */
  readonly stem: string | undefined;
  /** The branches are the children of several parents, which share a row. */
  readonly pooled: boolean;
}

function entriesOf(branches: readonly Branch[], place: Place): Entry[] {
  const { detail, level, stem } = place;
  const bundles = bundled(branches, place);
  const sickestFirst = bundles.toSorted(([a], [b]) => b.health - a.health);
  const cut = bundles.length > detail.mostRows + 1 ? sickestFirst.slice(detail.mostRows) : [];
  const hidden = new Set(cut);
  const shown = bundles.filter((bundle) => !hidden.has(bundle));

  const entries = shown.flatMap((bundle, position) => {
    const last = position === shown.length - 1 && cut.length === 0;
    const own = entryOf(bundle, stem === undefined ? "" : `${stem}${last ? "└─ " : "├─ "}`);
    if (bundle[0].health === Health.sound && level >= detail.soundLevels) return [own];
    const children = bundle
      .flatMap((branch) => branch.children)
      .filter((it) => it.kind !== "pod" || it.health !== Health.sound || detail.soundPods);
    const below = stem === undefined ? "" : `${stem}${last ? "   " : "│  "}`;
    const pooled = bundle.length > 1;
    return [own, ...entriesOf(children, { detail, level: level + 1, stem: below, pooled })];
  });
  return cut.length === 0 ? entries : [...entries, restOf(cut.flat(), stem)];
}

function bundled(branches: readonly Branch[], { detail, pooled }: Place): Bundle[] {
  const alike = [...groupBy(branches, (branch) => branch.likeness).values()];
  const bundles = alike.flatMap((bundle): Bundle[] =>
    pooled || bundle.length > detail.apart ? [bundle] : bundle.map((branch) => [branch]),
  );
  const position = new Map(branches.map((branch, index) => [branch, index]));
  return bundles.sort(([a], [b]) => (position.get(a) ?? 0) - (position.get(b) ?? 0));
}

const tones: Readonly<Record<Health, Style>> = { 0: "green", 1: "yellow", 2: "red" };

function entryOf(bundle: Bundle, twig: string): Entry {
  const [first] = bundle;
  const { health, state, note } = first;
  const gangs = distinct(bundle.flatMap((branch) => branch.gangs));
  const label = labelOf(bundle);
  return {
    NAME: [styled("dim", twig), health === Health.sick ? styled("bold", label) : label],
    PODS: podsIn(bundle),
    REVISION: ranges(bundle.flatMap((branch) => branch.revisions)),
    GANG: gangs.length > 1 ? styled("dim", counted(gangs.length, "gang")) : gangs[0],
    STATE: styled(tones[health], state),
    note: bundle.every((branch) => branch.note === note) ? note : undefined,
  };
}

function labelOf(bundle: Bundle): string {
  const [{ kind, name }] = bundle;
  switch (kind) {
    case "replica": {
      const indices = distinct(bundle.map((branch) => branch.index));
      return `${indices.length > 1 ? "replicas" : "replica"} ${ranges(indices)}`;
    }
    case "role":
      return name;
    case "pod":
      return bundle.length > 1 ? counted(bundle.length, "pod") : name;
    case "gap":
      return counted(
        sumOf(bundle, (branch) => branch.desired),
        "pod",
      );
  }
}

function podsIn(branches: readonly Branch[]): string {
  const ready = sumOf(branches, (branch) => branch.ready);
  return `${figure(ready)}/${figure(sumOf(branches, (branch) => branch.desired))}`;
}

function restOf(rest: readonly Branch[], stem: string | undefined): Entry {
  const unwell = rest.filter((branch) => branch.health !== Health.sound).length;
  const label = `${stem === undefined ? "" : `${stem}└─ `}… ${figure(rest.length)} more`;
  const state =
    unwell > 0 ? styled("yellow", `${figure(unwell)} not fully ready`) : styled("green", "Ready");
  return { NAME: styled("dim", label), PODS: podsIn(rest), STATE: state };
}
