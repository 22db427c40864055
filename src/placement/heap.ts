/** A binary heap: `pop` gives the item that sorts first. */
export class Heap<T> {
  readonly #items: T[];
  readonly #compare: (a: T, b: T) => number;

  /** Takes over `items`, in linear time. */
  constructor(compare: (a: T, b: T) => number, items: T[] = []) {
    this.#compare = compare;
    this.#items = items;
    for (let at = (items.length >> 1) - 1; at >= 0; at--) this.#sink(at);
  }

  get size(): number {
    return this.#items.length;
  }

  push(item: T): void {
    let at = this.#items.push(item) - 1;
    while (at > 0 && this.#swapIfBefore(at, (at - 1) >> 1)) at = (at - 1) >> 1;
  }

  pop(): T | undefined {
    const first = this.#items[0];
    const last = this.#items.pop();
    if (last !== undefined && this.#items.length > 0) {
      this.#items[0] = last;
      this.#sink(0);
    }
    return first;
  }

  #sink(from: number): void {
    for (let at = from; ; ) {
      const left = 2 * at + 1;
      const child = this.#before(left + 1, left) ? left + 1 : left;
      if (!this.#swapIfBefore(child, at)) return;
      at = child;
    }
  }

  #before(one: number, other: number): boolean {
    return one < this.#items.length && this.#compare(this.#at(one), this.#at(other)) < 0;
  }

  #swapIfBefore(one: number, other: number): boolean {
    if (!this.#before(one, other)) return false;
    const item = this.#at(one);
    this.#items[one] = this.#at(other);
    this.#items[other] = item;
    return true;
  }

  #at(index: number): T {
    return this.#items[index] as T;
  }
}
