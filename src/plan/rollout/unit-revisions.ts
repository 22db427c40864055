/** The templates that a unit runs, such as `leader=4f2a worker=9c01`. */
export type UnitRevision = string;

/** How many units run each revision. */
export type RevisionCounts = ReadonlyMap<UnitRevision, number>;

export const noRevisions: RevisionCounts = new Map();

export function unitRevision(
  cliques: readonly (readonly [role: string, hash: string])[],
): UnitRevision {
  return cliques.map((clique) => clique.join("=")).join(" ");
}

export function addRevisionCounts(parts: readonly RevisionCounts[]): RevisionCounts {
  const filled = parts.filter((part) => part.size > 0);
  if (filled.length <= 1) return filled[0] ?? noRevisions;
  const sums = new Map<UnitRevision, number>();
  for (const part of filled) {
    for (const [revision, count] of part) sums.set(revision, (sums.get(revision) ?? 0) + count);
  }
  return sums;
}
