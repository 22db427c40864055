import type { StringMap } from "../../api/kubernetes/resource.ts";
import { unroll } from "../data/rope.ts";
import type { Component, Unit } from "./component.ts";

/** The templates that a unit runs, such as `leader=4f2a worker=9c01`. */
export type Vintage = string;

/** How many units run each vintage. */
export type Vintages = ReadonlyMap<Vintage, number>;

export const noVintages: Vintages = new Map();

export function vintageOf(cliques: readonly (readonly [role: string, hash: string])[]): Vintage {
  return cliques.map((clique) => clique.join("=")).join(" ");
}

export function addVintages(parts: readonly Vintages[]): Vintages {
  const filled = parts.filter((part) => part.size > 0);
  if (filled.length <= 1) return filled[0] ?? noVintages;
  const sums = new Map<Vintage, number>();
  for (const part of filled) {
    for (const [vintage, count] of part) sums.set(vintage, (sums.get(vintage) ?? 0) + count);
  }
  return sums;
}

/** The serving units of one earlier revision. */
export interface OldVersion {
  /** Every changed role still runs it. If not, its units have nobody to work with. */
  readonly whole: boolean;
  /** For each component. */
  readonly left: readonly number[];
  includes(vintage: Vintage): boolean;
}

/**
 * The old versions in the order in which they go: units without partners, then the newest first.
 * A template that several revisions share counts for the last of them to go.
 */
export function oldVersions(
  changed: readonly Component[],
  history: readonly StringMap[],
): OldVersion[] {
  const recorded = history.map((hashes) => {
    const templates = new Set(Object.entries(hashes).map((clique) => vintageOf([clique])));
    return (vintage: Vintage) => vintage.split(" ").every((it) => templates.has(it));
  });
  // What Grove was rolling away when we took over has no record.
  const unrecorded = (vintage: Vintage): boolean => !recorded.some((holds) => holds(vintage));
  const running = changed.map(({ vintages, latest, outdatedUnits, desired }) => [
    ...vintages.keys(),
    ...(outdatedUnits < desired ? [latest] : []),
  ]);
  const whole = [...recorded, unrecorded].filter((holds) => running.every((it) => it.some(holds)));
  const ranks = new Map(
    running.flat().map((it) => [it, whole.findLastIndex((holds) => holds(it))]),
  );
  return [-1, ...whole.keys()]
    .map((rank): OldVersion => {
      const includes = (vintage: Vintage): boolean => ranks.get(vintage) === rank;
      const left = changed.map(({ vintages }) =>
        [...vintages].reduce((sum, [vintage, count]) => sum + (includes(vintage) ? count : 0), 0),
      );
      return { whole: rank >= 0, left, includes };
    })
    .filter(({ left }) => left.some((count) => count > 0));
}

/** The version that a step of these sizes would end in every role at once. */
export function endedBy(
  versions: readonly OldVersion[],
  sizes: readonly number[],
): OldVersion | undefined {
  return versions.find(
    ({ whole, left }) => whole && left.every((count, index) => count <= (sizes[index] ?? 0)),
  );
}

/** Chooses `count` units of the component at `index`, and spares each version's last if it can. */
export function choose(
  { candidates, minimum }: Component,
  index: number,
  count: number,
  { versions, ending }: { versions: readonly OldVersion[]; ending?: OldVersion | undefined },
): Unit[] {
  const quotas = new Map<OldVersion, number>();
  let wanted = count;
  const draw = (version: OldVersion, spared: number): void => {
    const drawn = quotas.get(version) ?? 0;
    const more = Math.max(0, Math.min(wanted, (version.left[index] ?? 0) - drawn - spared));
    quotas.set(version, drawn + more);
    wanted -= more;
  };
  if (ending) draw(ending, 0);
  for (const spared of [minimum, 1, 0]) {
    for (const version of versions) draw(version, version.whole ? spared : 0);
  }

  const units: Unit[] = [];
  if (wanted >= count) return units;
  for (const unit of unroll<Unit>(candidates.sound)) {
    const version = versions.find((it) => it.includes(unit.vintage));
    const quota = (version && quotas.get(version)) ?? 0;
    if (!version || quota === 0) continue;
    quotas.set(version, quota - 1);
    if (units.push(unit) >= count - wanted) break;
  }
  return units;
}
