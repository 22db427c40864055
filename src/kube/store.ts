import { isDeepStrictEqual } from "node:util";
import type { KubeObject, ObjectName } from "../api/kubernetes/resource.ts";
import type { WatchEvent } from "./api.ts";
import { isFinalized } from "./client.ts";
import { compareVersions } from "./versions.ts";

/** The newest that we know of one kind, from its watch and from the answers to our own writes. */
export interface Store<T extends KubeObject, V> {
  readonly size: number;
  /** The version up to which the watch has told everything. */
  readonly position: string;
  get(name: ObjectName): V | undefined;
  values(): IterableIterator<V>;
  /** Shows the answer to a write (or a read) at once, unless something newer is known. */
  recordWrite(object: T): void;
  /** Hides for good an object that the server said is gone. */
  recordGone(name: ObjectName, uid: string): void;
}

export interface StoreOptions<T, V> {
  /** `previous` is the view of the same object; return it when nothing of interest changed. */
  project(object: T, previous: V | undefined): V;
  /** Both are views of one object. It is called once the store shows `after`. */
  onChange(before: V | undefined, after: V | undefined): void;
  /** Whether the watch reports this object. */
  selects?(object: T): boolean;
}

/** A list in progress. The store shows nothing of it before `commit`. */
export interface Relist<T> {
  add(object: T): void;
  /** Whether the list contradicts what was known when it began, as after a restore of etcd. */
  wentBack(resourceVersion: string): boolean;
  /** Each step makes one change; removals come first, so that a pause never shows too much. */
  commit(resourceVersion: string | undefined): Generator<void>;
}

interface Entry<V> {
  readonly uid: string;
  readonly version: string;
  /** Absent in a marker, which keeps the watch from showing what we know to be past. */
  readonly view: V | undefined;
  readonly gone?: boolean;
}

/** Deletions remembered beyond their markers, for objects that the watch has yet to show. */
const rememberedDeletions = 1_024;

/**
 * Each name has one entry, which only a list can move back in the kind's history. An entry beyond the
 * watch's position is an overlay; older events pass under it, and it ends when the watch reaches it.
 */
export class WatchedStore<T extends KubeObject, V> implements Store<T, V> {
  readonly #options: StoreOptions<T, V>;
  readonly #entries = new Map<string, Entry<V>>();
  readonly #overlaid = new Set<string>();
  readonly #deleted = new Set<string>();
  /** What a relist has yet to commit. */
  #staged = new Map<string, Entry<V>>();
  #position = "";
  /** The highest version that an answer has shown. */
  #answered = "";
  #size = 0;

  constructor(options: StoreOptions<T, V>) {
    this.#options = options;
  }

  get size(): number {
    return this.#size;
  }

  get position(): string {
    return this.#position;
  }

  /** How many names await the watch's word. */
  get unconfirmed(): number {
    return this.#overlaid.size + this.#entries.size - this.#size;
  }

  get(name: ObjectName): V | undefined {
    return this.#entries.get(keyOf(name))?.view;
  }

  *values(): IterableIterator<V> {
    for (const { view } of this.#entries.values()) if (view !== undefined) yield view;
  }

  recordWrite(object: T): void {
    const { uid = "", resourceVersion = "" } = object.metadata;
    const key = keyOf(object.metadata);
    this.#commitStaged(key);
    this.#answered = newest(this.#answered, resourceVersion);
    if (isFinalized(object)) {
      this.recordGone(object.metadata, uid);
    } else if (isAfter(resourceVersion, this.#position) && this.#isNews(key, resourceVersion)) {
      const selected = this.#options.selects?.(object) ?? true;
      const marker = { uid, version: resourceVersion, view: undefined };
      const entry = selected ? this.#entryFor(key, object) : marker;
      this.#overlaid.add(key);
      this.#set(key, entry);
    }
  }

  recordGone(name: ObjectName, uid: string): void {
    this.#deleted.add(uid);
    if (this.#deleted.size > 2 * rememberedDeletions) {
      for (const old of [...this.#deleted].slice(0, rememberedDeletions)) this.#deleted.delete(old);
    }
    const key = keyOf(name);
    const entry = this.#entries.get(key);
    if (entry?.uid === uid) this.#set(key, { ...entry, view: undefined, gone: true });
  }

  apply({ type, object }: WatchEvent<T>): void {
    const version = object.metadata.resourceVersion ?? "";
    if (isAfter(version, this.#position)) this.#position = version;
    if (type === "BOOKMARK") {
      // An overlay that the watch passed without a word is outside its selection.
      for (const key of this.#overlaid) this.#removeUnlessAfter(key, version);
      return;
    }
    const key = keyOf(object.metadata);
    if (type === "DELETED") {
      this.#removeUnlessAfter(key, version);
    } else if (this.#isNews(key, version)) {
      this.#overlaid.delete(key);
      this.#set(key, this.#entryFor(key, object));
    } else if (this.#entries.get(key)?.version === version) {
      this.#overlaid.delete(key);
    }
  }

  /** A list wins over all that was known when it began. Only later answers can be newer. */
  relist(): Relist<T> {
    const listed = new Set<string>();
    const changed = new Map<string, Entry<V>>();
    const horizon = newest(this.#position, this.#answered);
    const deleted = new Set(this.#deleted);
    for (const { uid, gone } of this.#entries.values()) if (gone) deleted.add(uid);
    let contradicted = false;
    const wentBack = (version: string): boolean => contradicted || isAfter(horizon, version);
    return {
      add: (object) => {
        const { uid = "", resourceVersion: version = "" } = object.metadata;
        const key = keyOf(object.metadata);
        listed.add(key);
        const known = this.#entries.get(key);
        if (deleted.has(uid)) {
          changed.set(key, { uid, version, view: this.#options.project(object, undefined) });
          contradicted = true;
        } else if (known?.version !== version || known.uid !== uid) {
          changed.set(key, this.#entryFor(key, object));
          const own = known?.version ?? "";
          contradicted ||= !isAfter(own, horizon) && !isAfter(version, newest(own, this.#position));
        } else if (known.view !== undefined) {
          // After a restore a version is given out again, perhaps to the same object.
          const entry = this.#entryFor(key, object);
          if (isDeepStrictEqual(entry.view, known.view)) return;
          changed.set(key, entry);
          contradicted = true;
        }
      },
      wentBack,
      commit: (version) => {
        if (version === undefined || wentBack(version)) this.#forgetHistory(listed, changed);
        return this.#commit(listed, changed, version ?? "");
      },
    };
  }

  /** The versions and deletions that we know of mean nothing any more. */
  #forgetHistory(listed: ReadonlySet<string>, changed: ReadonlyMap<string, Entry<V>>): void {
    this.#deleted.clear();
    this.#answered = "";
    for (const [key, { uid, view }] of this.#entries) {
      if (!listed.has(key) || changed.has(key)) this.#entries.set(key, { uid, view, version: "" });
    }
  }

  *#commit(
    listed: ReadonlySet<string>,
    changed: Map<string, Entry<V>>,
    version: string,
  ): Generator<void> {
    this.#position = version;
    this.#staged = changed;
    for (const [key, entry] of this.#entries) {
      if (isAfter(entry.version, this.#position)) continue;
      this.#overlaid.delete(key);
      if (listed.has(key)) continue;
      this.#set(key, undefined);
      yield;
    }
    for (const key of changed.keys()) {
      this.#commitStaged(key);
      yield;
    }
  }

  #commitStaged(key: string): void {
    const entry = this.#staged.get(key);
    if (entry === undefined) return;
    this.#staged.delete(key);
    if (!this.#isNews(key, entry.version)) return;
    const gone = this.#isGone(key, entry.uid);
    this.#set(key, gone ? { ...entry, view: undefined, gone } : entry);
  }

  #isNews(key: string, version: string): boolean {
    return isAfter(version, this.#entries.get(key)?.version ?? "");
  }

  #isGone(key: string, uid: string): boolean {
    const known = this.#entries.get(key);
    return (known?.gone === true && known.uid === uid) || this.#deleted.has(uid);
  }

  #entryFor(key: string, object: T): Entry<V> {
    const { uid = "", resourceVersion: version = "" } = object.metadata;
    if (this.#isGone(key, uid)) return { uid, version, view: undefined, gone: true };
    const known = this.#entries.get(key);
    const previous = known?.uid === uid ? known.view : undefined;
    return { uid, version, view: this.#options.project(object, previous) };
  }

  #removeUnlessAfter(key: string, version: string): void {
    if (isAfter(this.#entries.get(key)?.version ?? "", version)) return;
    this.#overlaid.delete(key);
    this.#set(key, undefined);
  }

  #set(key: string, entry: Entry<V> | undefined): void {
    const known = this.#entries.get(key);
    if (known?.view !== undefined && entry !== undefined && known.uid !== entry.uid) {
      this.#set(key, undefined);
      this.#set(key, entry);
      return;
    }
    if (entry === undefined) this.#entries.delete(key);
    else this.#entries.set(key, entry);
    const [before, after] = [known?.view, entry?.view];
    if (before === after) return;
    this.#size += Number(after !== undefined) - Number(before !== undefined);
    this.#options.onChange(before, after);
  }
}

function keyOf({ namespace, name }: ObjectName): string {
  return namespace ? `${namespace}/${name}` : name;
}

function isAfter(a: string, b: string): boolean {
  return compareVersions(a, b) > 0;
}

function newest(a: string, b: string): string {
  return isAfter(a, b) ? a : b;
}
