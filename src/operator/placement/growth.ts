import type { Cancel } from "../../kube/clock.ts";

interface Spurt {
  /** The cliques whose holds may be for gangs that are yet to come. */
  readonly postponed: Set<string>;
  readonly cancelTimeout: Cancel;
  stalled: boolean;
}

/**
 * The sets that are still being built. A gang has no request until its PodGang exists, so the gangs
 * of such a set can't know who should go before them.
 */
export class Growth {
  readonly #spurts = new Map<string, Spurt>();

  has(set: string): boolean {
    return this.#spurts.get(set)?.stalled === false;
  }

  /** The set has more to create. Each time that it has made progress, `startTimeout` runs anew. */
  continue(set: string, progressed: boolean, startTimeout: () => Cancel): void {
    const known = this.#spurts.get(set);
    if (known && !progressed) return;
    known?.cancelTimeout();
    const postponed = known?.postponed ?? new Set<string>();
    this.#spurts.set(set, { postponed, cancelTimeout: startTimeout(), stalled: false });
  }

  /** Says whether the review of a clique's holds must wait. */
  postpone(set: string, clique: string): boolean {
    if (this.has(set)) this.#spurts.get(set)?.postponed.add(clique);
    return this.has(set);
  }

  /** Returns the postponed cliques, or undefined if nothing was waiting for this. */
  end(set: string, how: "complete" | "stalled"): Iterable<string> | undefined {
    const spurt = this.#spurts.get(set);
    if (how === "complete") this.#spurts.delete(set);
    if (!spurt || spurt.stalled) return undefined;
    spurt.cancelTimeout();
    spurt.stalled = true;
    return spurt.postponed;
  }
}
