/** Enough for a small set to be made whole in one turn. */
const writesPerTurn = 16;

/**
 * Decides which set gets the next free slot. Namespaces alternate, their sets take turns, and a turn
 * that has begun is finished first: of a thousand new sets, the first are running early on.
 */
export class Rota {
  /** By namespace. Both levels are in the order in which they are served. */
  readonly #waiting = new Map<string, Set<string>>();
  /** How many writes each set whose turn it is has left. */
  readonly #turns = new Map<string, number>();
  /** Those of them that may have something to do. */
  readonly #continuing = new Set<string>();
  #waitingSets = 0;

  get size(): number {
    return this.#waitingSets + this.#continuing.size;
  }

  /** `set` is `namespace/name`. */
  add(set: string): void {
    if (this.#turns.has(set)) {
      this.#continuing.add(set);
      return;
    }
    const namespace = set.slice(0, set.indexOf("/") + 1);
    const queue = this.#waiting.get(namespace) ?? new Set<string>();
    if (!queue.has(set)) this.#waitingSets++;
    this.#waiting.set(namespace, queue.add(set));
  }

  take(): string | undefined {
    return shift(this.#continuing) ?? this.#beginTurn();
  }

  /** The set has made a write, and may have more to make. */
  served(set: string): void {
    const left = (this.#turns.get(set) ?? 0) - 1;
    if (left > 0) this.#turns.set(set, left);
    else this.endTurn(set);
    this.add(set);
  }

  endTurn(set: string): void {
    this.#turns.delete(set);
    if (this.#continuing.delete(set)) this.add(set);
  }

  #beginTurn(): string | undefined {
    for (const [namespace, queue] of this.#waiting) {
      const set = shift(queue);
      this.#waiting.delete(namespace);
      if (queue.size > 0) this.#waiting.set(namespace, queue);
      if (set === undefined) continue;
      this.#waitingSets--;
      this.#turns.set(set, writesPerTurn);
      return set;
    }
    return undefined;
  }
}

function shift(queue: Set<string>): string | undefined {
  const [first] = queue;
  if (first !== undefined) queue.delete(first);
  return first;
}
