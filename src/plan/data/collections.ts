/** In the order in which the keys first appear. */
export function groupBy<T, K>(items: Iterable<T>, keyOf: (item: T) => K): Map<K, [T, ...T[]]> {
  const groups = new Map<K, [T, ...T[]]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

export function sumOf<T>(items: Iterable<T>, amountOf: (item: T) => number): number {
  let sum = 0;
  for (const item of items) sum += amountOf(item);
  return sum;
}

export function distinct<T>(items: Iterable<T | undefined>): T[] {
  return [...new Set(items)].filter((item) => item !== undefined);
}

/** Puts node-2 before node-10. A collator would too, but is slow to make. */
export function naturally(a: string, b: string): number {
  const [left, right] = [padded(a), padded(b)];
  return Number(left > right) - Number(left < right);
}

function padded(text: string): string {
  return text.replace(/\d+/g, (digits) => digits.padStart(16, "0"));
}
