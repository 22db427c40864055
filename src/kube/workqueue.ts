/** Its members, in the order in which they are served. A member with no members is a key. */
type Flow = Map<string, Flow>;

/** Keys are `namespace/name`. */
export function namespaceOf(key: string): string {
  const [namespace = ""] = key.split("/", 1);
  return namespace;
}

/**
 * A fair queue of keys, each of which waits at most once. It goes round robin over the namespaces,
 * and within each over its keys.
 */
export class WorkQueue {
  readonly #keys = new Set<string>();
  readonly #namespaces: Flow = new Map();
  readonly #isReady: (namespace: string) => boolean;

  /** A namespace that is not ready is passed over, and keeps its place. */
  constructor(isReady: (namespace: string) => boolean) {
    this.#isReady = isReady;
  }

  get size(): number {
    return this.#keys.size;
  }

  /** Whether `take` has a key to give. */
  get hasNext(): boolean {
    return this.#nextNamespace() !== undefined;
  }

  /**
   * A key that is waiting already keeps its place. Keys that name the same flow share one place in
   * their namespace's round, and a second name divides that place in the same way.
   */
  add(key: string, flows: readonly string[] = []): void {
    if (this.#keys.has(key)) return;
    this.#keys.add(key);
    let flow = this.#namespaces;
    for (const name of [namespaceOf(key), ...flows, key]) {
      const member: Flow = flow.get(name) ?? new Map();
      flow.set(name, member);
      flow = member;
    }
  }

  take(): string | undefined {
    const namespace = this.#nextNamespace();
    if (namespace === undefined) return undefined;
    const key = takeFrom(this.#namespaces, namespace);
    this.#keys.delete(key);
    return key;
  }

  #nextNamespace(): string | undefined {
    for (const namespace of this.#namespaces.keys()) if (this.#isReady(namespace)) return namespace;
    return undefined;
  }
}

/** Takes the first key of the named member, which goes to the back if it has more. */
function takeFrom(flow: Flow, name: string): string {
  const member = flow.get(name);
  flow.delete(name);
  const [first] = member?.keys() ?? [];
  if (!member || first === undefined) return name;
  const key = takeFrom(member, first);
  if (member.size > 0) flow.set(name, member);
  return key;
}
