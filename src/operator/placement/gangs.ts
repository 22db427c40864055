import type { GangRequest } from "../../plan/actions/gang-request.ts";
import { MultiMap } from "../multimap.ts";
import type { Gang } from "./gang.ts";
import { keyOf } from "./occupant.ts";

/** The gangs that have a request, indexed. */
export class Gangs {
  readonly #byKey = new Map<string, Gang>();
  readonly #bySet = new MultiMap<string, Gang>();
  readonly #byClique = new MultiMap<string, Gang>();
  readonly #byTier = { base: new MultiMap<string, Gang>(), scaled: new MultiMap<string, Gang>() };

  get size(): number {
    return this.#byKey.size;
  }

  get(key: string): Gang | undefined {
    return this.#byKey.get(key);
  }

  all(): Iterable<Gang> {
    return this.#byKey.values();
  }

  ofSet(set: string): ReadonlySet<Gang> {
    return this.#bySet.get(set);
  }

  ofClique(clique: string): ReadonlySet<Gang> {
    return this.#byClique.get(clique);
  }

  ofReplica(replica: string, tier: "base" | "scaled"): ReadonlySet<Gang> {
    return this.#byTier[tier].get(replica);
  }

  /** Files a gang, new or known, under this request. */
  assign(gang: Gang, request: GangRequest): void {
    this.#index(gang, "delete");
    gang.request = request;
    this.#byKey.set(gang.key, gang);
    this.#index(gang, "add");
  }

  delete(gang: Gang): void {
    this.#byKey.delete(gang.key);
    this.#index(gang, "delete");
  }

  #index(gang: Gang, change: "add" | "delete"): void {
    const { request } = gang;
    this.#bySet[change](gang.set, gang);
    this.#byTier[request.tier][change](gang.replica, gang);
    for (const { name } of request.groups) {
      this.#byClique[change](keyOf(request.gang.namespace, name), gang);
    }
  }
}
