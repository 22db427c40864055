/**
 * A list that is cheap to concatenate, and whose parts can be lazy. Plans are ropes, so that a plan
 * for ten thousand pods costs only as much as the executor takes from it.
 */
export type Rope<T extends object> = readonly Part<T>[];

export type Part<T extends object> = T | Rope<T> | (() => Iterable<Part<T>>);

export const none: Rope<never> = [];

/** A rope that says which sorts all its items are of, so that a reader may skip it unread. */
type Sorted<T extends object> = Rope<T> & { readonly sorts?: readonly string[] };

export function ofSorts<T extends object>(sorts: readonly string[], rope: Rope<T>): Sorted<T> {
  return Object.assign([...rope], { sorts });
}

export function join<T extends object>(ropes: readonly Sorted<T>[]): Rope<T> {
  const filled = ropes.filter((rope) => rope.length > 0);
  if (filled.length <= 1) return filled[0] ?? none;
  if (!filled.every((rope) => rope.sorts)) return filled;
  return ofSorts([...new Set(filled.flatMap((rope) => rope.sorts ?? []))], filled);
}

export function joinByKey<T extends object>(
  maps: readonly ReadonlyMap<string, Rope<T>>[],
): ReadonlyMap<string, Rope<T>> {
  const filled = maps.filter((map) => map.size > 0);
  if (filled.length <= 1) return filled[0] ?? maps[0] ?? new Map();
  const keys = new Set(filled.flatMap((map) => [...map.keys()]));
  return new Map([...keys].map((key) => [key, join(filled.map((map) => map.get(key) ?? none))]));
}

/** Leaves out the parts of which all sorts are `spent` by the time it gets there. */
export function* unroll<T extends object>(
  parts: Iterable<Part<T>>,
  spent?: (sort: string) => boolean,
): Generator<T, void> {
  // Nested generators would pass each item up through every level.
  const open = [parts[Symbol.iterator]()];
  for (let inner = open.at(-1); inner; inner = open.at(-1)) {
    const { done, value: part } = inner.next();
    if (done) open.pop();
    else if (typeof part === "function") open.push(part()[Symbol.iterator]());
    else if (!Array.isArray(part)) yield part as T;
    else if (!spent || !(part as Sorted<T>).sorts?.every(spent)) open.push(part.values());
  }
}

export function take<T extends object>(rope: Rope<T>, count: number): T[] {
  const taken: T[] = [];
  if (count <= 0) return taken;
  for (const item of unroll<T>(rope)) {
    if (taken.push(item) >= count) break;
  }
  return taken;
}

export function mapLazily<T extends object, U extends object>(
  rope: Rope<T>,
  transform: (item: T) => U,
): Rope<U> {
  if (rope.length === 0) return none;
  return [
    function* () {
      for (const item of unroll<T>(rope)) yield transform(item);
    },
  ];
}
