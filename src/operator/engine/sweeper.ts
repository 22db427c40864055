import type { Action } from "../../plan/actions/actions.ts";
import { type CleanupState, cleanUp, needsCleanUp } from "../../plan/cleanup.ts";
import { hasOurKindOfOwner } from "../../plan/objects/ensure.ts";
import type { BaseView, View } from "../../plan/snapshot/views.ts";
import { type Catalog, setKeyOf } from "./catalog.ts";

/** Keeps track of what deletions have left behind, at a cost per change of what it touches. */
export class Sweeper implements CleanupState {
  readonly #catalog: Catalog;
  readonly #wake: (set: string) => void;
  readonly #dependents = new SetsByKey();
  readonly #leftovers = new SetsByKey();
  readonly #podsByDomain = new Map<string, number>();
  /** Each is kept for as long as it has dependents. */
  readonly #goneOwners = new Set<string>();

  constructor(catalog: Catalog, wake: (set: string) => void) {
    this.#catalog = catalog;
    this.#wake = wake;
  }

  exists(uid: string): boolean {
    return this.#catalog.get(uid) !== undefined;
  }

  isInUse(domain: BaseView): boolean {
    const owner = this.#catalog.get(domain.controller?.uid ?? "");
    const replaceable = owner !== undefined && !owner.terminating;
    return !replaceable && this.#podsByDomain.has(`${domain.namespace}/${domain.name}`);
  }

  /** Owners are watched without a selector, so one that left the stores was deleted. */
  isGone(uid: string): boolean {
    return this.#goneOwners.has(uid);
  }

  markGone(uid: string): void {
    if (this.#dependents.get(uid).size > 0) this.#goneOwners.add(uid);
  }

  update(before: View | undefined, after: View | undefined): void {
    if (before) this.#forget(before);
    if (after) this.#learn(after);
    const former = before?.controller?.uid;
    if (former && this.#dependents.get(former).size === 0) this.#goneOwners.delete(former);
    const owner = before && after ? undefined : (before ?? after);
    if (!owner) return;
    if (!after) this.markGone(owner.uid);
    for (const uid of this.#dependents.get(owner.uid)) {
      const dependent = this.#catalog.get(uid);
      if (dependent) this.#judge(dependent);
    }
  }

  *actionsFor(set: string): Generator<Action> {
    for (const uid of this.#leftovers.get(set)) {
      const view = this.#catalog.get(uid);
      const action = view && cleanUp(view, this);
      if (action) yield action;
    }
  }

  #learn(view: View): void {
    if (view.controller && hasOurKindOfOwner(view))
      this.#dependents.add(view.controller.uid, view.uid);
    this.#countPod(view, 1);
    this.#judge(view);
  }

  #forget(view: View): void {
    if (view.controller) this.#dependents.delete(view.controller.uid, view.uid);
    this.#countPod(view, -1);
    this.#leftovers.delete(setKeyOf(view), view.uid);
  }

  #judge(view: View): void {
    const set = setKeyOf(view);
    if (!needsCleanUp(view, this)) {
      this.#leftovers.delete(set, view.uid);
      return;
    }
    this.#leftovers.add(set, view.uid);
    this.#wake(set);
  }

  #countPod(view: View, change: number): void {
    if (view.type !== "pod" || view.domain === undefined) return;
    const key = `${view.namespace}/${view.domain}`;
    const count = (this.#podsByDomain.get(key) ?? 0) + change;
    if (count > 0) this.#podsByDomain.set(key, count);
    else this.#podsByDomain.delete(key);
  }
}

const noMembers: ReadonlySet<string> = new Set();

class SetsByKey {
  readonly #sets = new Map<string, Set<string>>();

  get(key: string): ReadonlySet<string> {
    return this.#sets.get(key) ?? noMembers;
  }

  add(key: string, member: string): void {
    this.#sets.set(key, (this.#sets.get(key) ?? new Set<string>()).add(member));
  }

  delete(key: string, member: string): void {
    const members = this.#sets.get(key);
    if (members?.delete(member) && members.size === 0) this.#sets.delete(key);
  }
}
