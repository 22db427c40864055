import type { Clock } from "../../../src/kube/clock.ts";
import type { ModelServer } from "../model/server.ts";
import type { Backup } from "../model/storage.ts";
import type { Restore } from "../scenario/scenario.ts";

type Memory = Map<unknown, unknown> | Set<unknown>;

const revisionBump = 1_000_000;

/** Backs up and restores etcd, and with it what actors and checks remember of its history. */
export class Backups {
  readonly #server: ModelServer;
  readonly #clock: Clock;
  readonly #memories: Memory[] = [];
  #last: { readonly storage: Backup; readonly memories: readonly Memory[] } | undefined;

  constructor(server: ModelServer, clock: Clock) {
    this.#server = server;
    this.#clock = clock;
  }

  /** A restore puts back what this held at the backup. */
  include<M extends Memory>(memory: M): M {
    this.#memories.push(memory);
    return memory;
  }

  take(): void {
    const storage = this.#server.storage.backup();
    this.#last = { storage, memories: structuredClone(this.#memories) };
  }

  /** The operator alone can't connect for a while, so others may have gone on when it does. */
  restore({ version, for: outage }: Restore): void {
    if (this.#last === undefined) return;
    const { storage } = this.#server;
    const lost = storage.version - this.#last.storage.version;
    for (const [place, saved] of structuredClone(this.#last.memories).entries())
      refill(this.#memories[place], saved);
    this.#server.downUntil = this.#clock.now() + outage;
    storage.restore(this.#last.storage, version === "bumped" ? revisionBump : 0);
    if (version === "overtaken")
      this.#clock.after(outage / 2, () => storage.skipVersions(lost + 1));
  }
}

function refill(memory: Memory, saved: Memory): void {
  memory.clear();
  for (const [key, value] of saved.entries()) {
    if (memory instanceof Map) memory.set(key, value);
    else memory.add(value);
  }
}
