import type { GangRequest } from "../plan/actions/gang-request.ts";
import type { Rope } from "../plan/data/rope.ts";
import { RopeDiff } from "../plan/data/rope-diff.ts";
import { keyOf } from "./scope.ts";

/** What one set's latest plan asks for, by gang. Reading a plan costs only what is new in it. */
export class Requests {
  /** The keys of the gangs whose request has come, changed or gone, until the queue has seen to them. */
  readonly changed = new Set<string>();
  readonly #diff = new RopeDiff<GangRequest>();
  readonly #byKey = new Map<string, GangRequest>();

  get size(): number {
    return this.#byKey.size;
  }

  get(key: string): GangRequest | undefined {
    return this.#byKey.get(key);
  }

  read(requests: Rope<GangRequest>): void {
    const { added, removed } = this.#diff.next(requests);
    for (const request of removed) this.#byKey.delete(this.#note(request));
    for (const request of added) this.#byKey.set(this.#note(request), request);
  }

  #note({ gang }: GangRequest): string {
    const key = keyOf(gang.namespace, gang.name);
    this.changed.add(key);
    return key;
  }
}
