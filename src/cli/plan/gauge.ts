export interface Gauged {
  readonly now: number;
  readonly lowest: number;
  readonly after: number;
}

/** A count that remembers its first, lowest and last reading. */
export class Gauge {
  #value = 0;
  #result: Gauged | undefined;

  get result(): Gauged {
    return this.#result ?? { now: 0, lowest: 0, after: 0 };
  }

  add(amount: number): void {
    this.#value += amount;
  }

  set(value: number): void {
    this.#value = value;
  }

  read(): void {
    const { now = this.#value, lowest = this.#value } = this.#result ?? {};
    this.#result = { now, lowest: Math.min(lowest, this.#value), after: this.#value };
  }
}
