import { timing } from "./timing.ts";

/**
 * The nodes whose kubelet has lately rejected one of our pods, as it does when a GPU has failed.
 * Such a node looks free, so without this the replacement would be sent straight back.
 */
export class Suspects {
  readonly #until = new Map<string, number>();

  add(node: string, now: number): void {
    this.#until.set(node, now + timing.suspicion);
  }

  at(now: number): Set<string> {
    for (const [node, until] of this.#until) if (until <= now) this.#until.delete(node);
    return new Set(this.#until.keys());
  }
}
