/** The checks' own reading of which indices a set or a group has, and which are in the base gang. */
import { Annotation } from "../../../src/api/labels.ts";
import type { Stored } from "../model/kinds.ts";

export function listedIn(object: Stored | undefined, key: string): number[] | undefined {
  const runs = object?.metadata.annotations?.[key]?.split(",").filter(Boolean);
  return runs?.flatMap((run) => {
    const [first, last = first] = run.split("-").map(Number);
    return Array.from({ length: last - first + 1 }, (_, offset) => first + offset);
  });
}

/** `held`, and then the lowest other indices, until there are `count`. */
export function withGaps(held: readonly number[], count: number): number[] {
  const all = [...held];
  for (let index = 0; all.length < count; index++) if (!held.includes(index)) all.push(index);
  return all;
}

/** Lowest first. A scale-in counts only once its choice is stored. */
export function heldBy(object: Stored | undefined, asked: number): number[] {
  const listed = listedIn(object, Annotation.replicaIndices);
  const reported: number = Object(object?.status).replicas ?? 0;
  return withGaps(listed ?? [], listed ? asked : Math.max(asked, reported)).sort((a, b) => a - b);
}

export function baseOf(group: Stored | undefined, held: number[], minimum: number): number[] {
  const before = listedIn(group, Annotation.replicaIndices) ?? [];
  const listed = listedIn(group, Annotation.baseIndices) ?? [];
  return [...listed, ...held.filter((index) => !before.includes(index))].slice(0, minimum);
}
