import type { Clock } from "../../kube/clock.ts";
import type { View } from "../../plan/snapshot/views.ts";
import type { Catalog } from "./catalog.ts";

/** In milliseconds. Children that last longer can't be made and lost in a tight loop. */
const youth = 10_000;

/**
 * Owners that have lost a young child. That is what the garbage collector does to the children of
 * a deleted owner, whose watch may be behind, so such an owner is read with its next create.
 */
export class Bereaved {
  readonly #catalog: Catalog;
  readonly #clock: Clock;
  readonly #owners = new Set<string>();

  constructor(catalog: Catalog, clock: Clock) {
    this.#catalog = catalog;
    this.#clock = clock;
  }

  update(before: View | undefined, after: View | undefined): void {
    if (!before) return;
    if (!after) this.#owners.delete(before.uid);
    const lost = !before.terminating && (after?.terminating ?? true);
    if (!lost || this.#clock.now() - before.knownSince > youth) return;
    const owner = this.#catalog.get(before.controller?.uid ?? "");
    if (owner) this.#owners.add(owner.uid);
  }

  /** Says so once for each loss, so that one read does for a burst of creates. */
  take(owner: string): boolean {
    return this.#owners.delete(owner);
  }
}
