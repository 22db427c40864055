import type { Part, Rope } from "./rope.ts";

export interface Difference<T> {
  readonly added: readonly T[];
  readonly removed: readonly T[];
}

/** Tells a rope from the one before, at no cost for the parts that they share. Items must not repeat. */
export class RopeDiff<T extends object> {
  #last: Rope<T> = [];
  /** Each part of the last rope, with its own parts unless it is an item. */
  readonly #parts = new Map<Part<T>, Rope<T> | undefined>();

  next(rope: Rope<T>): Difference<T> {
    const added: T[] = [];
    const removed: T[] = [];
    const shared = new Set<Part<T>>();
    const enter = (part: Part<T>): void => {
      if (this.#parts.has(part)) return void shared.add(part);
      const inner = partsOf(part);
      this.#parts.set(part, inner);
      if (inner) inner.forEach(enter);
      else added.push(part as T);
    };
    const leave = (part: Part<T>): void => {
      const inner = this.#parts.get(part);
      if (shared.has(part) || !this.#parts.delete(part)) return;
      if (inner) inner.forEach(leave);
      else removed.push(part as T);
    };
    enter(rope);
    leave(this.#last);
    this.#last = rope;
    return { added, removed };
  }
}

function partsOf<T extends object>(part: Part<T>): Rope<T> | undefined {
  if (typeof part === "function") return [...part()];
  return Array.isArray(part) ? part : undefined;
}
