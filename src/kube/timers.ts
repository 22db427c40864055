import type { Cancel, Clock } from "./clock.ts";

/** At most one timer for each key. */
export class Timers {
  readonly #clock: Clock;
  readonly #timers = new Map<string, { readonly at: number; readonly cancel: Cancel }>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** Replaces the key's timer. */
  set(key: string, milliseconds: number, onExpiry?: () => void): void {
    this.delete(key);
    const cancel = this.#clock.after(milliseconds, () => {
      this.#timers.delete(key);
      onExpiry?.();
    });
    this.#timers.set(key, { at: this.#clock.now() + milliseconds, cancel });
  }

  expiresAt(key: string): number | undefined {
    return this.#timers.get(key)?.at;
  }

  delete(key: string): void {
    this.#timers.get(key)?.cancel();
    this.#timers.delete(key);
  }

  clear(): void {
    for (const key of this.#timers.keys()) this.delete(key);
  }
}
