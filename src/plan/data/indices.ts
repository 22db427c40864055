/** Consecutive indices, from `start` up to but without `end`. */
interface Run {
  readonly start: number;
  readonly end: number;
  /** How many indices the runs before it hold. */
  readonly before: number;
}

/**
 * The indices that the replicas of a set or a group hold. Scale-in leaves gaps, so plans compare an
 * index's rank, never the index itself. A question costs O(log gaps).
 */
export class Indices implements Iterable<number> {
  readonly size: number;
  /** Such as `0,2-5`. Equal for equal indices, so caches can compare it. */
  readonly text: string;
  readonly #runs: readonly Run[];

  /** The bounds are in order, and don't overlap. */
  private constructor(bounds: Iterable<readonly [start: number, end: number]>) {
    const runs: Run[] = [];
    let size = 0;
    for (const [start, end] of bounds) {
      if (end <= start) continue;
      const joined = runs.at(-1)?.end === start ? runs.pop() : undefined;
      runs.push(joined ? { ...joined, end } : { start, end, before: size });
      size += end - start;
    }
    this.#runs = runs;
    this.size = size;
    this.text = runs
      .map(({ start, end }) => (end - start > 1 ? `${start}-${end - 1}` : start))
      .join();
  }

  /** From 0, without a gap. */
  static first(count: number): Indices {
    return new Indices([[0, count]]);
  }

  static of(indices: Iterable<number>): Indices {
    return new Indices([...new Set(indices)].sort((a, b) => a - b).map((it) => [it, it + 1]));
  }

  /** Undefined unless it is a `text` whose indices are all below `limit`. */
  static parse(text: string, limit: number): Indices | undefined {
    const bounds: [number, number][] = [];
    for (const part of text === "" ? [] : text.split(",")) {
      const [, first, last = first] = /^(\d+)(?:-(\d+))?$/.exec(part) ?? [];
      const [start, end] = [Number(first), Number(last) + 1];
      if (!(start >= (bounds.at(-1)?.[1] ?? 0) && start < end && end <= limit)) return undefined;
      bounds.push([start, end]);
    }
    return new Indices(bounds);
  }

  get hasGaps(): boolean {
    return (this.#runs.at(-1)?.end ?? 0) > this.size;
  }

  has(index: number): boolean {
    return this.rank(index) < this.size;
  }

  /**
   * Held indices count from 0, lowest first. The others follow from `size`, in the order in which
   * scale-out and surge take them. Without gaps, an index is its own rank.
   */
  rank(index: number): number {
    const run = this.#lastRun(({ start }) => start <= index);
    if (run && index < run.end) return run.before + index - run.start;
    return this.size + index - (run ? heldUpTo(run) : 0);
  }

  /** The index that has this rank. */
  at(rank: number): number {
    if (rank < this.size) {
      const run = this.#lastRun(({ before }) => before <= rank);
      return run ? run.start + rank - run.before : rank;
    }
    const gap = rank - this.size;
    const run = this.#lastRun(({ start, before }) => start - before <= gap);
    return gap + (run ? heldUpTo(run) : 0);
  }

  /** Those of a rank below `count`: the lowest, or all and the lowest gaps. */
  resized(count: number): Indices {
    if (count === this.size) return this;
    const edge = count > 0 ? this.at(count - 1) + 1 : 0;
    return new Indices(
      count < this.size
        ? this.#runs.map(({ start, end }) => [start, Math.min(end, edge)])
        : [[0, edge], ...this.#runs.map(({ start, end }) => [Math.max(start, edge), end] as const)],
    );
  }

  /** The held ones as bounds, in order. */
  runs(): readonly Pick<Run, "start" | "end">[] {
    return this.#runs;
  }

  *[Symbol.iterator](): Generator<number, void> {
    for (const { start, end } of this.#runs) for (let it = start; it < end; it++) yield it;
  }

  /** `holds` is true of the first runs, and false of the rest. */
  #lastRun(holds: (run: Run) => boolean): Run | undefined {
    let [low, high] = [0, this.#runs.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      const run = this.#runs[middle];
      if (run && holds(run)) low = middle + 1;
      else high = middle;
    }
    return this.#runs[low - 1];
  }
}

function heldUpTo({ before, start, end }: Run): number {
  return before + end - start;
}
