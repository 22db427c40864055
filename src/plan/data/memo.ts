export function sameInputs(a: readonly unknown[], b: readonly unknown[]): boolean {
  return a === b || (a.length === b.length && a.every((input, index) => input === b[index]));
}

export type Memo<T> = (owner: object, inputs: readonly unknown[], compute: () => T) => T;

/** Remembers one result per owner, for as long as the owner lives and the inputs are identical. */
export function createMemo<T>(): Memo<T> {
  const remember = createExpiringMemo<T>(() => Infinity);
  return (owner, inputs, compute) => remember(owner, inputs, 0, compute);
}

/** The same, for results that go stale at a time of their own. */
export function createExpiringMemo<T>(
  expiryOf: (result: T) => number,
): (owner: object, inputs: readonly unknown[], now: number, compute: () => T) => T {
  const results = new WeakMap<object, { inputs: readonly unknown[]; result: T }>();
  return (owner, inputs, now, compute) => {
    const known = results.get(owner);
    if (known && sameInputs(known.inputs, inputs) && now < expiryOf(known.result))
      return known.result;
    const result = compute();
    results.set(owner, { inputs, result });
    return result;
  };
}
