import type { Cancel, Clock } from "../../kube/clock.ts";

/** A small share of what an API server can take. */
const writesPerPeriod = 25;
const period = 1_000;

/** Rations the writes that nothing waits for, of which an upgrade may bring one for every pod. */
export class BackgroundWrites {
  readonly #clock: Clock;
  readonly #wake: (set: string) => void;
  /** The sets that were refused, oldest first. */
  readonly #waiting = new Set<string>();
  #left = writesPerPeriod;
  #cancelRefill: Cancel | undefined;

  constructor(clock: Clock, wake: (set: string) => void) {
    this.#clock = clock;
    this.#wake = wake;
  }

  /** Whether the set may make one now. If not, it is woken in a later period. */
  take(set: string): boolean {
    this.#refillLater();
    if (this.#left === 0) {
      this.#waiting.add(set);
      return false;
    }
    this.#left--;
    return true;
  }

  stop(): void {
    this.#cancelRefill?.();
  }

  #refillLater(): void {
    this.#cancelRefill ??= this.#clock.after(period, () => {
      this.#cancelRefill = undefined;
      this.#left = writesPerPeriod;
      for (const set of [...this.#waiting].slice(0, writesPerPeriod)) {
        this.#waiting.delete(set);
        this.#wake(set);
      }
      if (this.#waiting.size > 0) this.#refillLater();
    });
  }
}
