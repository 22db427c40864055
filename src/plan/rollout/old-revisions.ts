import { sumOf } from "../data/collections.ts";
import { unroll } from "../data/rope.ts";
import type { RevisionRecord } from "../snapshot/record.ts";
import type { Component, Unit } from "./component.ts";
import { type UnitRevision, unitRevision } from "./unit-revisions.ts";

/** The serving units of one earlier revision. */
export interface OldRevision {
  /** Every changed role still runs it. If not, its units have nobody to work with. */
  readonly whole: boolean;
  /** For each component. */
  readonly left: readonly number[];
  includes(revision: UnitRevision): boolean;
}

/**
 * The old versions in the order in which they go: units without partners, then the newest first.
 * A template that several revisions share counts for the last of them to go.
 */
export function oldRevisions(
  changed: readonly Component[],
  records: readonly RevisionRecord[],
): OldRevision[] {
  const recorded = records.map(({ cliqueHashes: hashes }) => {
    const templates = new Set(Object.entries(hashes).map((clique) => unitRevision([clique])));
    return (revision: UnitRevision) => revision.split(" ").every((it) => templates.has(it));
  });
  // What Grove was rolling away when we took over has no record.
  const unrecorded = (revision: UnitRevision): boolean =>
    !recorded.some((holds) => holds(revision));
  const running = changed.map(({ revisions, latest, outdatedUnits, heldUnits, desired }) => [
    ...revisions.keys(),
    ...(outdatedUnits + heldUnits < desired ? [latest] : []),
  ]);
  const whole = [...recorded, unrecorded].filter((holds) => running.every((it) => it.some(holds)));
  const ranks = new Map(
    running.flat().map((it) => [it, whole.findLastIndex((holds) => holds(it))]),
  );
  return [-1, ...whole.keys()]
    .map((rank): OldRevision => {
      const includes = (revision: UnitRevision): boolean => ranks.get(revision) === rank;
      const left = changed.map(({ revisions }) =>
        sumOf(revisions, ([revision, count]) => (includes(revision) ? count : 0)),
      );
      return { whole: rank >= 0, left, includes };
    })
    .filter(({ left }) => left.some((count) => count > 0));
}

/** The version that a step of these sizes would end in every role at once. */
export function endedBy(
  versions: readonly OldRevision[],
  sizes: readonly number[],
): OldRevision | undefined {
  return versions.find(
    ({ whole, left }) => whole && left.every((count, index) => count <= (sizes[index] ?? 0)),
  );
}

/** Chooses `count` units of the component at `index`, and spares each version's last if it can. */
export function choose(
  { candidates, minimum }: Component,
  index: number,
  count: number,
  { versions, ending }: { versions: readonly OldRevision[]; ending?: OldRevision | undefined },
): Unit[] {
  const quotas = new Map<OldRevision, number>();
  let wanted = count;
  const draw = (version: OldRevision, spared: number): void => {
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
  for (const unit of unroll<Unit>(candidates.serving)) {
    const version = versions.find((it) => it.includes(unit.revision));
    const quota = (version && quotas.get(version)) ?? 0;
    if (!version || quota === 0) continue;
    quotas.set(version, quota - 1);
    if (units.push(unit) >= count - wanted) break;
  }
  return units;
}
