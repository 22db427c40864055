import { sameJson } from "../../plan/data/json.ts";
import { MultiMap } from "../../plan/data/multimap.ts";
import { SnapshotBuilder } from "../../plan/snapshot/snapshot.ts";
import type { BaseView, Notes, View } from "../../plan/snapshot/views.ts";

/** `namespace/name`. What belongs to no set shares one key per namespace. */
export function setKeyOf({ namespace, set = "" }: BaseView): string {
  return `${namespace}/${set}`;
}

/** The owner of a clique whose labels don't tell its set. Its group's own owner does. */
function groupOfUnlabelled(view: View | undefined): string | undefined {
  return view?.type === "clique" && view.set === undefined ? view.controller?.uid : undefined;
}

/** Every view, by UID and by set, with the operator's own notes attached. */
export class ViewCache {
  readonly #views = new Map<string, View>();
  readonly #sets = new Map<string, SnapshotBuilder>();
  /** By the UID of a group that is not in sight, the members that wait to learn their set from it. */
  readonly #unlabelled = new MultiMap<string, View>();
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

  #replace(before: View | undefined, next: View | undefined): void {
    const after = next && this.#inSetOfGroup(next);
    if (before) {
      this.#views.delete(before.uid);
      const group = groupOfUnlabelled(before);
      if (group) this.#unlabelled.delete(group, before);
      this.#sets.get(setKeyOf(before))?.remove(before, !after);
    }
    if (after) {
      this.#views.set(after.uid, after);
      const group = groupOfUnlabelled(after);
      if (group) this.#unlabelled.add(group, after);
      if (after.set !== undefined) this.#builderOf(setKeyOf(after)).add(after);
    }
    if (before && this.#sets.get(setKeyOf(before))?.isEmpty) this.#sets.delete(setKeyOf(before));
    this.#onChange(before, after);
    if (after?.type === "group" && after.set !== undefined)
      for (const member of [...this.#unlabelled.get(after.uid)]) this.#replace(member, member);
  }

  #inSetOfGroup(view: View): View {
    const uid = groupOfUnlabelled(view);
    const group = uid === undefined ? undefined : this.#views.get(uid);
    return group?.type === "group" ? { ...view, set: group.set } : view;
  }

  #builderOf(key: string): SnapshotBuilder {
    const builder = this.#sets.get(key) ?? new SnapshotBuilder();
    this.#sets.set(key, builder);
    return builder;
  }
}
