/**
 * A list that is cheap to concatenate, and whose parts can be lazy. Plans are ropes, so that a plan
 * for ten thousand pods costs only as much as the executor takes from it.
 */
export type Rope<T extends object> = readonly Part<T>[];

type Part<T extends object> = T | Rope<T> | (() => Iterable<Part<T>>);

export const none: Rope<never> = [];

export function join<T extends object>(ropes: readonly Rope<T>[]): Rope<T> {
  const filled = ropes.filter((rope) => rope.length > 0);
  return filled.length > 1 ? filled : (filled[0] ?? none);
}

export function joinByKey<T extends object>(
  maps: readonly ReadonlyMap<string, Rope<T>>[],
): ReadonlyMap<string, Rope<T>> {
  const filled = maps.filter((map) => map.size > 0);
  if (filled.length <= 1) return filled[0] ?? maps[0] ?? new Map();
  const keys = new Set(filled.flatMap((map) => [...map.keys()]));
  return new Map([...keys].map((key) => [key, join(filled.map((map) => map.get(key) ?? none))]));
}

export function* unroll<T extends object>(parts: Iterable<Part<T>>): Generator<T, void> {
  for (const part of parts) {
    if (Array.isArray(part)) yield* unroll<T>(part);
    else if (typeof part === "function") yield* unroll<T>(part());
    else yield part as T;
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
