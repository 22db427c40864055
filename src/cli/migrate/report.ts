import { distinct, groupBy, sumOf } from "../collections.ts";
import { counted, type Paint, printable } from "../terminal.ts";
import type { Forecast } from "./forecast.ts";
import type { Obstacle } from "./obstacles.ts";

export interface Report {
  readonly obstacles: readonly Obstacle[];
  readonly sets: readonly Forecast[];
  /** The rights for want of which some kinds were not looked at. */
  readonly unread: readonly string[];
}

/** For each reason. The data formats name them all. */
const namesShown = 3;

export function isClear({ obstacles, sets }: Report): boolean {
  return obstacles.length === 0 && sets.every(({ problems }) => problems.length === 0);
}

export function renderReport(report: Report, paint: Paint): string[] {
  const { obstacles, sets, unread } = report;
  const features = distinct(sets.flatMap((set) => set.features)).sort();
  const sections = [
    sets.flatMap((set) => renderSet(set, paint)),
    listed("The operator's configuration must have:", features, paint),
    listed("Not checked, since you may not:", unread, paint),
    listed(
      "In the way:",
      obstacles.map(({ message }) => message),
      paint,
    ),
    [verdictOf(report, paint)],
  ];
  return sections
    .filter((lines) => lines.length > 0)
    .flatMap((lines, index) => (index > 0 ? ["", ...lines] : lines));
}

function listed(title: string, items: readonly string[], paint: Paint): string[] {
  return items.length === 0
    ? []
    : [paint("bold", title), ...items.map((it) => `  - ${printable(it)}`)];
}

function renderSet(set: Forecast, paint: Paint): string[] {
  const { replaced, deleted, problems, cautions, outdatedKept } = set;
  const name = paint("bold", printable(`${set.namespace}/${set.name}`));
  const kept = `leave ${counted(outdatedKept, "pod")} on an old template`;
  const details = [
    ...byReason(replaced.map(({ pod, reason }) => ({ name: pod, reason }))).map(
      (it) => `replace ${it}`,
    ),
    ...byReason(deleted.map(({ kind, name, reason }) => ({ name: `${kind} ${name}`, reason }))).map(
      (it) => `delete ${it}`,
    ),
    ...(outdatedKept > 0 ? [kept] : []),
    ...problems,
    ...cautions.map((caution) => `caution: ${caution}`),
  ];
  return [`${name}: ${headlineOf(set, paint)}`, ...details.map((line) => `  ${printable(line)}`)];
}

function headlineOf({ pods, replaced, deleted, problems }: Forecast, paint: Paint): string {
  if (problems.length > 0) return paint("red", "can't be managed as it is");
  if (replaced.length > 0) {
    return paint("yellow", `${replaced.length} of ${counted(pods, "pod")} to replace`);
  }
  if (deleted.length > 0) return paint("yellow", `${counted(deleted.length, "object")} to delete`);
  return paint("green", `keeps its ${counted(pods, "pod")}`);
}

function byReason(items: readonly { name: string; reason: string }[]): string[] {
  return [...groupBy(items, ({ reason }) => reason)].map(([reason, alike]) => {
    const names = alike.map(({ name }) => name);
    const more = names.length > namesShown ? ` and ${names.length - namesShown} more` : "";
    return `${names.slice(0, namesShown).join(", ")}${more}: ${reason}`;
  });
}

function verdictOf(report: Report, paint: Paint): string {
  const { obstacles, sets } = report;
  if (obstacles.some(({ reason }) => reason === "StoredVersion")) {
    return paint("red", "Coppice can't take over. No set was checked.");
  }
  const replaced = sumOf(sets, (set) => set.replaced.length);
  const troubled = sumOf(sets, (set) => Number(set.problems.length > 0));
  const tally = `${counted(sets.length, "set")}, ${counted(replaced, "pod")} to replace.`;
  if (isClear(report)) return `${paint("green", "Coppice can take over:")} ${tally}`;
  const pending = counted(obstacles.length + troubled, "thing");
  return `${paint("red", `${pending} to settle first.`)} ${tally}`;
}
