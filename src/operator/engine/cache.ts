import { sameJson } from "../../plan/data/json.ts";
import { SnapshotBuilder } from "../../plan/snapshot/snapshot.ts";
import type { BaseView, Notes, View } from "../../plan/snapshot/views.ts";

/** `namespace/name`. What belongs to no set shares one key per namespace. */
export function setKeyOf({ namespace, set = "" }: BaseView): string {
  return `${namespace}/${set}`;
}

/** Every view, by UID and by set, with the operator's own notes attached. */
export class ViewCache {
  readonly #views = new Map<string, View>();
  readonly #sets = new Map<string, SnapshotBuilder>();
  readonly #onChange: (before: View | undefined, after: View | undefined) => void;

  constructor(onChange: (before: View | undefined, after: View | undefined) => void) {
    this.#onChange = onChange;
  }

  get sets(): ReadonlyMap<string, SnapshotBuilder> {
    return this.#sets;
  }

  get(uid: string): View | undefined {
    return this.#views.get(uid);
  }

  /** Takes a store's change. Both views are of one object. */
  update(stored: View | undefined, next: View | undefined): void {
    const before = stored && this.#views.get(stored.uid);
    if (!next || !before?.notes) {
      this.#replace(before, next);
      return;
    }
    // Disruptive writes are conditional on the version, so a new version settles them either way.
    const disrupted = before.resourceVersion === next.resourceVersion && before.notes.disrupted;
    this.#replace(before, {
      ...next,
      notes: { ...before.notes, disrupted: disrupted || undefined },
    });
  }

  note(uid: string, notes: Notes): void {
    const before = this.#views.get(uid);
    const merged = { ...before?.notes, ...notes };
    if (before && !sameJson(before.notes ?? {}, merged))
      this.#replace(before, { ...before, notes: merged });
  }

  #replace(before: View | undefined, after: View | undefined): void {
    if (before) {
      this.#views.delete(before.uid);
      this.#sets.get(setKeyOf(before))?.remove(before, !after);
    }
    if (after) {
      this.#views.set(after.uid, after);
      if (after.set !== undefined) this.#builderOf(setKeyOf(after)).add(after);
    }
    if (before && this.#sets.get(setKeyOf(before))?.isEmpty) this.#sets.delete(setKeyOf(before));
    this.#onChange(before, after);
  }

  #builderOf(key: string): SnapshotBuilder {
    const builder = this.#sets.get(key) ?? new SnapshotBuilder();
    this.#sets.set(key, builder);
    return builder;
  }
}
