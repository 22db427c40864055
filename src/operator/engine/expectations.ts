import type { Clock } from "../../kube/clock.ts";
import { Timers } from "../../kube/timers.ts";
import type { BaseView } from "../../plan/snapshot/views.ts";
import type { ViewCache } from "./cache.ts";

/** The API server gives up on a request after a minute, so nothing commits later than this. */
const timeout = 65_000;

/** Writes that the cache does not show yet, for as long as they may still commit. */
export class Expectations {
  readonly #cache: ViewCache;
  readonly #names = new Map<string, string>();
  readonly #expiry: Timers;

  constructor(cache: ViewCache, clock: Clock) {
    this.#cache = cache;
    this.#expiry = new Timers(clock);
  }

  /** A create of unknown outcome is repeated under the same name, so that it can't make two pods. */
  expectedName(key: string): string | undefined {
    return this.#names.get(key);
  }

  expectCreate(key: string, name: string): void {
    this.#names.set(key, name);
    this.#expiry.set(key, timeout, () => this.#names.delete(key));
  }

  createObserved(key: string): void {
    if (this.#names.delete(key)) this.#expiry.delete(key);
  }

  /** From now on, budgets count the target as down. */
  expectDisruption(target: BaseView): void {
    this.#cache.note(target.uid, { disrupted: true });
  }

  /** One that may yet commit counts as made, until the target changes or the time is up. */
  disruptionAnswered({ uid, resourceVersion }: BaseView, mayCommit: boolean): void {
    const key = `${uid}@${resourceVersion}`;
    const clear = (): void => {
      if (this.#cache.get(uid)?.resourceVersion === resourceVersion)
        this.#cache.note(uid, { disrupted: undefined });
    };
    if (mayCommit) this.#expiry.set(key, timeout, clear);
    else if (this.#expiry.expiresAt(key) === undefined) clear();
  }

  stop(): void {
    this.#expiry.clear();
  }
}
