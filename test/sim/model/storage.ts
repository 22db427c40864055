import type { KubeObject, ObjectName, Resource } from "../../../src/api/kubernetes/resource.ts";
import { stored } from "./json.ts";
import type { Stored } from "./kinds.ts";

export interface Change {
  readonly version: number;
  /** Who wrote it. */
  readonly actor: string;
  readonly before: Stored | undefined;
  /** For a removal, the last state under the removal's version. */
  readonly object: Stored;
  readonly removed: boolean;
}

export type KindName = Pick<Resource, "apiVersion" | "kind">;

export interface Backup {
  readonly version: number;
  readonly objects: readonly Stored[];
}

interface KindCache {
  readonly objects: Map<string, Stored>;
  readonly history: Change[];
}

export function keyOf({ namespace, name }: ObjectName): string {
  return `${namespace ?? ""}/${name}`;
}

/** The model's etcd: objects, one counter of versions, and each kind's history. */
export class Storage {
  readonly #caches = new Map<string, Map<string, KindCache>>();
  readonly #byUid = new Map<string, Stored>();
  readonly #listeners = new Set<(change: Change) => void>();
  readonly #restoreListeners = new Set<() => void>();
  /** It starts just short of a third digit, where comparing versions as text goes wrong. */
  #version = 90;
  #compacted = 0;

  get version(): number {
    return this.#version;
  }

  /** No watch can start before this version. */
  get compacted(): number {
    return this.#compacted;
  }

  get<T extends KubeObject>(resource: Resource<T>, name: ObjectName): Stored<T> | undefined {
    const key = keyOf(resource.namespaced ? name : { name: name.name });
    return this.#cache(resource).objects.get(key) as Stored<T> | undefined;
  }

  withUid(uid: string): Stored | undefined {
    return this.#byUid.get(uid);
  }

  all<T extends KubeObject>(resource: Resource<T>): Stored<T>[] {
    return [...this.#cache(resource).objects.values()] as Stored<T>[];
  }

  everything(): IterableIterator<Stored> {
    return this.#byUid.values();
  }

  history(kind: KindName): readonly Change[] {
    return this.#cache(kind).history;
  }

  onChange(listener: (change: Change) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** A restore is no change: whoever keeps a cache must read everything again. */
  onRestore(listener: () => void): void {
    this.#restoreListeners.add(listener);
  }

  backup(): Backup {
    return { version: this.#version, objects: [...this.everything()] };
  }

  /** `bump` is added to the version, as by `etcdutl snapshot restore --bump-revision`. */
  restore({ version, objects }: Backup, bump = 0): void {
    this.#caches.clear();
    this.#byUid.clear();
    for (const object of objects) {
      this.#cache(object).objects.set(keyOf(object.metadata), object);
      this.#byUid.set(object.metadata.uid, object);
    }
    this.#version = version + bump;
    this.#compacted = this.#version;
    for (const listener of this.#restoreListeners) listener();
  }

  /** Stands for so many writes to kinds that nobody here watches. */
  skipVersions(count: number): void {
    this.#version += count;
  }

  put(object: Stored, actor: string): Stored {
    return this.#commit(object, actor, false);
  }

  remove(object: Stored, actor: string): Stored {
    return this.#commit(object, actor, true);
  }

  #commit(unversioned: Stored, actor: string, removed: boolean): Stored {
    const version = ++this.#version;
    const metadata = { ...unversioned.metadata, resourceVersion: String(version) };
    const object = stored({ ...unversioned, metadata });
    const { objects, history } = this.#cache(object);
    const key = keyOf(metadata);
    const change = { version, actor, before: objects.get(key), object, removed };
    if (removed) {
      objects.delete(key);
      this.#byUid.delete(metadata.uid);
    } else {
      objects.set(key, object);
      this.#byUid.set(metadata.uid, object);
    }
    history.push(change);
    for (const listener of this.#listeners) listener(change);
    return object;
  }

  #cache({ apiVersion, kind }: KindName): KindCache {
    const group = this.#caches.get(apiVersion) ?? new Map<string, KindCache>();
    let cache = group.get(kind);
    if (cache === undefined) {
      cache = { objects: new Map(), history: [] };
      this.#caches.set(apiVersion, group.set(kind, cache));
    }
    return cache;
  }
}
