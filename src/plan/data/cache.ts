import type { ArrayNode, SparseArray } from "./sparse-array.ts";

/** How many more array elements may be planned before the event loop must have a turn. */
export interface WorkBudget {
  left: number;
}

export interface FoldResult {
  /** When the result goes stale although nothing has changed. */
  readonly wakeAt?: number;
}

export interface Fold<T, R extends FoldResult> {
  readonly name: string;
  /** Everything that `leaf` reads besides its arguments and the time, compared by identity. */
  readonly inputs: readonly unknown[];
  readonly now: number;
  /** Its leaves take less time than they would take memory, so only their merges are kept. */
  readonly hasCheapLeaves?: boolean;
  leaf(value: T, index: number): R;
  merge(parts: readonly R[]): R;
}

interface Entry {
  readonly inputs: readonly unknown[];
  readonly result: unknown;
}

interface Table {
  get(owner: object): Entry | undefined;
  set(owner: object, entry: Entry): void;
}

type Tables = Map<string, Table>;

const recentEntries = 500;

/** Forgets an entry once between one and two times `recentEntries` others have been made. */
class RecentTable implements Table {
  #newer = new WeakMap<object, Entry>();
  #older = new WeakMap<object, Entry>();
  #made = 0;

  get(owner: object): Entry | undefined {
    return this.#newer.get(owner) ?? this.#older.get(owner);
  }

  set(owner: object, entry: Entry): void {
    if (++this.#made % recentEntries === 0)
      [this.#older, this.#newer] = [this.#newer, new WeakMap()];
    this.#newer.set(owner, entry);
  }
}

/**
 * What earlier plans worked out, so that the next costs only what has changed. An entry belongs to
 * an immutable object, and goes when that does. A new cache gives the same plans, more slowly.
 */
export class PlanCache {
  readonly #tables: Tables = new Map();
  #budget: WorkBudget | undefined;
  /** A fold has skipped elements for want of budget, so what is computed from it is not kept. */
  #incomplete = false;
  /** While it is set, new results go here, and hide the cache's own. */
  #scratch: Tables | undefined;

  /** Returns a way to plan for a time to come, whose results later plans of the present never see. */
  scratch(): <T>(compute: () => T) => T {
    const tables: Tables = new Map();
    return (compute) => {
      this.#scratch = tables;
      try {
        return compute();
      } finally {
        this.#scratch = undefined;
      }
    };
  }

  /** One result for each `name` and `owner`, while the inputs are identical and it is fresh. */
  memo<T>(
    name: string,
    owner: object,
    inputs: readonly unknown[],
    compute: () => T,
    isFresh?: (result: T) => boolean,
  ): T {
    const table = this.#table(name);
    const known = this.#entry(table, name, owner, inputs);
    if (known && (isFresh?.(known.result as T) ?? true)) return known.result as T;
    const result = compute();
    if (!this.#incomplete) table.set(owner, { inputs, result });
    return result;
  }

  /** A `memo` for large results that are soon made again. A fleet at rest holds few of them. */
  recent<T>(
    name: string,
    owner: object,
    inputs: readonly unknown[],
    compute: () => T,
    isFresh?: (result: T) => boolean,
  ): T {
    if (!this.#tables.has(name)) this.#tables.set(name, new RecentTable());
    return this.memo(name, owner, inputs, compute, isFresh);
  }

  /** Keeps a result for every subtree. An edit copies one path, so folding again costs O(log n). */
  fold<T, R extends FoldResult>(array: SparseArray<T>, fold: Fold<T, R>): R {
    return array.root ? this.foldSubtree(array.root, fold) : fold.merge([]);
  }

  foldSubtree<T, R extends FoldResult>(node: ArrayNode<T>, fold: Fold<T, R>): R {
    const table = this.#table(fold.name);
    const known = this.#entry(table, fold.name, node, fold.inputs)?.result as R | undefined;
    if (known && fold.now < (known.wakeAt ?? Infinity)) return known;
    const result = this.#foldAnew(node, fold);
    if (!this.#incomplete) table.set(node, { inputs: fold.inputs, result });
    return result;
  }

  #foldAnew<T, R extends FoldResult>(
    { start, value, children = [] }: ArrayNode<T>,
    fold: Fold<T, R>,
  ): R {
    if (this.#budget && this.#budget.left <= 0) {
      this.#incomplete = true;
      return fold.merge([]);
    }
    if (value !== undefined) return this.#leaf(value, start, fold);
    const parts: R[] = [];
    for (const child of children) {
      if (child?.value !== undefined && fold.hasCheapLeaves)
        parts.push(this.#leaf(child.value, child.start, fold));
      else if (child) parts.push(this.foldSubtree(child, fold));
    }
    return (parts.length === 1 ? parts[0] : undefined) ?? fold.merge(parts);
  }

  /**
   * Undefined if the budget ran out. What was finished by then is kept, so calling again resumes:
   * this is how a huge set is planned without a long stall.
   */
  within<T>(budget: WorkBudget, compute: () => T): T | undefined {
    this.#budget = budget;
    try {
      const result = compute();
      return this.#incomplete ? undefined : result;
    } finally {
      this.#budget = undefined;
      this.#incomplete = false;
    }
  }

  #leaf<T, R extends FoldResult>(value: T, index: number, fold: Fold<T, R>): R {
    const result = fold.leaf(value, index);
    if (this.#budget) this.#budget.left--;
    return result;
  }

  #entry(table: Table, name: string, owner: object, inputs: readonly unknown[]): Entry | undefined {
    const known = table.get(owner) ?? (this.#scratch && this.#tables.get(name)?.get(owner));
    return known && sameInputs(known.inputs, inputs) ? known : undefined;
  }

  #table(name: string): Table {
    const tables = this.#scratch ?? this.#tables;
    const known = tables.get(name);
    if (known) return known;
    const table = new WeakMap<object, Entry>();
    tables.set(name, table);
    return table;
  }
}

function sameInputs(a: readonly unknown[], b: readonly unknown[]): boolean {
  if (a.length !== b.length) return false;
  for (let index = 0; index < a.length; index++) if (a[index] !== b[index]) return false;
  return true;
}
