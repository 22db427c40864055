/** Its members, in the order in which they are served. A member with no members is a key. */
type Flow = Map<string, Flow>;

/** The member of a namespace that holds its batches. No key is named so. */
const bulk = "";

/** Keys are `namespace/name`. */
export function namespaceOf(key: string): string {
  const [namespace = ""] = key.split("/", 1);
  return namespace;
}

/** Whatever may not be served is passed over, and keeps its place. */
export type MayServe = (namespace: string, inBatch: boolean) => boolean;

/**
 * A fair queue of keys, each of which waits at most once. It goes round robin over the namespaces,
 * and within each over its keys.
 */
export class WorkQueue {
  readonly #keys = new Set<string>();
  readonly #namespaces: Flow = new Map();
  readonly #mayServe: MayServe;

  constructor(mayServe: MayServe) {
    this.#mayServe = mayServe;
  }

  get size(): number {
    return this.#keys.size;
  }

  /** Whether `take` has a key to give. */
  get hasNext(): boolean {
    return this.#next() !== undefined;
  }

  /**
   * A key that is waiting already keeps its place. A namespace's batches share one place in its
   * round, and take that in turn.
   */
  add(key: string, batch?: string): void {
    if (this.#keys.has(key)) return;
    this.#keys.add(key);
    let flow = this.#namespaces;
    for (const name of [namespaceOf(key), ...(batch ? [bulk, batch] : []), key]) {
      const member: Flow = flow.get(name) ?? new Map();
      flow.set(name, member);
      flow = member;
    }
  }

  take(): { readonly key: string; readonly inBatch: boolean } | undefined {
    const path = this.#next();
    if (!path) return undefined;
    const key = takeFrom(this.#namespaces, path);
    this.#keys.delete(key);
    return { key, inBatch: path[1] === bulk };
  }

  #next(): [namespace: string, member: string] | undefined {
    for (const [namespace, members] of this.#namespaces) {
      // At most one member is the batches, so two are enough to look at.
      const [first, second] = members.keys();
      for (const member of [first, second]) {
        if (member !== undefined && this.#mayServe(namespace, member === bulk))
          return [namespace, member];
      }
    }
    return undefined;
  }
}

/** Takes the first key below `path`. Each flow on the way goes to the back, if it has more. */
function takeFrom(flow: Flow, path: readonly string[]): string {
  const [name = ""] = path.length > 0 ? path : flow.keys();
  const member = flow.get(name);
  flow.delete(name);
  if (!member?.size) return name;
  const key = takeFrom(member, path.slice(1));
  if (member.size > 0) flow.set(name, member);
  return key;
}
