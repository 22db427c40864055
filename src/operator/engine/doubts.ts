import type { Cancel, Clock } from "../../kube/clock.ts";

/** The API server gives up on a request after a minute, so nothing commits later than this. */
const longestDoubt = 65_000;

/** Writes whose outcome we never learnt, for as long as they may still commit. */
export class Doubts {
  readonly #clock: Clock;
  readonly #names = new Map<string, string>();
  readonly #timers = new Map<string, Cancel>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** A create is repeated only under the same name, so that it can't make two pods. */
  nameFor(slot: string): string | undefined {
    return this.#names.get(slot);
  }

  keepName(slot: string, name: string): void {
    this.#names.set(slot, name);
    this.raise(slot, () => this.#names.delete(slot));
  }

  forgetName(slot: string): void {
    if (!this.#names.delete(slot)) return;
    this.#timers.get(slot)?.();
    this.#timers.delete(slot);
  }

  has(key: string): boolean {
    return this.#timers.has(key);
  }

  raise(key: string, onExpiry: () => void): void {
    this.#timers.get(key)?.();
    const expire = (): void => {
      this.#timers.delete(key);
      onExpiry();
    };
    this.#timers.set(key, this.#clock.after(longestDoubt, expire));
  }

  stop(): void {
    for (const cancel of this.#timers.values()) cancel();
  }
}
