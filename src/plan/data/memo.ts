export function sameInputs(a: readonly unknown[], b: readonly unknown[]): boolean {
  return a === b || (a.length === b.length && a.every((input, index) => input === b[index]));
}

export type Memo<T> = (owner: object, inputs: readonly unknown[], compute: () => T) => T;

/** Remembers one result per owner, for as long as the owner lives and the inputs are identical. */
export function createMemo<T>(): Memo<T> {
  const results = new WeakMap<object, { inputs: readonly unknown[]; result: T }>();
  return (owner, inputs, compute) => {
    const known = results.get(owner);
    if (known && sameInputs(known.inputs, inputs)) return known.result;
    const result = compute();
    results.set(owner, { inputs, result });
    return result;
  };
}
