import type { KubeObject, Resource } from "../api/kubernetes/resource.ts";
import type { KubeApi, Page, Selection } from "./api.ts";
import { backoffDelay } from "./backoff.ts";
import type { Cancel, Clock } from "./clock.ts";
import { isExpired, isNotFound, messageOf } from "./errors.ts";
import type { Logger } from "./log.ts";
import { askedDelay } from "./requests.ts";
import { parseSelector } from "./selector.ts";
import { type Store, type StoreOptions, WatchedStore } from "./store.ts";

/** `closed` by the server, too long `silent`, `expired` (so a list follows), or `failed`. */
export type RestartReason = "closed" | "silent" | "expired" | "failed";

export interface InformerOptions<T extends KubeObject, V>
  extends Selection,
    Omit<StoreOptions<T, V>, "selects"> {
  readonly api: KubeApi;
  readonly clock: Clock;
  readonly log: Logger;
  readonly resource: Resource<T>;
  /** While the server lacks this kind, it counts as synced and empty. */
  readonly optional?: boolean;
  /** Called when `served` changes, once the store shows it. */
  onServed?(served: boolean): void;
  onRestart?(reason: RestartReason): void;
  /** Told of each failed list or watch. The informer keeps trying. */
  onError?(error: unknown): void;
}

const retryBackoff = { first: 200, longest: 5_000 };
const missingKindRetry = { first: 5_000, longest: 5_000 };
/** Bookmarks come about each minute; where they don't, reconnecting costs little. */
const longestSilence = 90_000;
const shortestHealthyWatch = 1_000;
/** A relist with no more changes than this appears all at once. */
const changesPerTurn = 1_000;
/** Nothing acts on a first list until it is whole, and every kind has one at the same time. */
const firstChangesPerTurn = 200;

/** Keeps a store in step with one kind: lists, watches, resumes, and lists again when it must. */
export class Informer<T extends KubeObject, V> {
  readonly store: Store<T, V>;
  /** Resolves once the first list is in the store. It never rejects. */
  readonly synced: Promise<void>;
  readonly #options: InformerOptions<T, V>;
  readonly #selection: Selection;
  readonly #store: WatchedStore<T, V>;
  readonly #log: Logger;
  #state: "new" | "running" | "stopped" = "new";
  #served = false;
  #failures = 0;
  #markSynced = (): void => {};
  /** Ends the current watch or pause. */
  #interrupt: Cancel = () => {};

  constructor(options: InformerOptions<T, V>) {
    const { namespace, labelSelector, fieldSelector } = options;
    const matches = parseSelector(labelSelector);
    this.#options = options;
    this.#selection = { namespace, labelSelector, fieldSelector };
    this.#log = options.log.child({ resource: options.resource.plural });
    this.#store = new WatchedStore({
      project: options.project,
      onChange: options.onChange,
      selects: ({ metadata }) =>
        matches(metadata.labels) && (!namespace || (metadata.namespace ?? namespace) === namespace),
    });
    this.store = this.#store;
    this.synced = new Promise((resolve) => {
      this.#markSynced = resolve;
    });
  }

  /** Whether the server had the kind at the last list. */
  get served(): boolean {
    return this.#served;
  }

  start(): void {
    if (this.#state !== "new") return;
    this.#state = "running";
    void this.#run();
  }

  stop(): void {
    this.#state = "stopped";
    this.#interrupt();
  }

  get #stopped(): boolean {
    return this.#state === "stopped";
  }

  async #run(): Promise<void> {
    const { clock, onRestart, onError } = this.#options;
    let mustList = true;
    while (!this.#stopped) {
      let asked = 0;
      try {
        if (mustList) await this.#list();
        if (!this.#served) {
          await this.#pause(backoffDelay(1, missingKindRetry, clock));
          continue;
        }
        mustList = false;
        const reason = await this.#watch();
        if (!this.#stopped) onRestart?.(reason);
      } catch (error) {
        if (this.#stopped) return;
        const expired: boolean = isExpired(error) || (!mustList && isNotFound(error));
        if (!mustList) onRestart?.(expired ? "expired" : "failed");
        mustList ||= expired;
        asked = askedDelay(error);
        this.#failures++;
        if (!expired) {
          this.#logFailure(error);
          onError?.(error);
        }
      }
      if (this.#failures === 0) continue;
      await this.#pause(Math.max(asked, backoffDelay(this.#failures, retryBackoff, clock)));
    }
  }

  async #list(): Promise<void> {
    const relist = this.#store.relist();
    let page: Page<T> | undefined;
    do {
      page = await this.#nextPage(page);
      if (this.#stopped) return;
      for (const item of page?.items ?? []) this.#guarded(item, () => relist.add(item));
    } while (page?.continue !== undefined);

    const perTurn = this.#served ? changesPerTurn : firstChangesPerTurn;
    let changes = 0;
    for (const _ of relist.commit(page?.resourceVersion)) {
      if (++changes % perTurn === 0) await this.#pause(0);
      if (this.#stopped) return;
    }
    const served = page !== undefined;
    if (served !== this.#served) {
      this.#served = served;
      this.#options.onServed?.(served);
    }
    this.#markSynced();
  }

  /** Nothing, if the kind is optional and missing. */
  async #nextPage(last: Page<T> | undefined): Promise<Page<T> | undefined> {
    const { api, resource, optional } = this.#options;
    try {
      return await api.page(resource, { ...this.#selection, continue: last?.continue });
    } catch (error) {
      if (optional && last === undefined && isNotFound(error)) return undefined;
      throw error;
    }
  }

  async #watch(): Promise<RestartReason> {
    if (this.#stopped) return "closed";
    const { api, clock, resource } = this.#options;
    const startedAt = clock.now();
    let heardAt = startedAt;
    let reason: RestartReason = "closed";
    const options = {
      ...this.#selection,
      resourceVersion: this.#store.position,
      timeoutSeconds: Math.round(300 * (1 + clock.random())),
    };
    const watch = api.watch(resource, options, (event) => {
      heardAt = clock.now();
      this.#failures = 0;
      this.#guarded(event.object, () => this.#store.apply(event));
    });
    const checkSilence = (): void => {
      const left = Math.min(longestSilence, heardAt + longestSilence - clock.now());
      if (left > 0) {
        cancelCheck = clock.after(left, checkSilence);
      } else {
        reason = "silent";
        watch.cancel();
      }
    };
    let cancelCheck = clock.after(longestSilence, checkSilence);
    this.#interrupt = watch.cancel;
    try {
      await watch.done;
    } finally {
      cancelCheck();
      if (clock.now() - startedAt >= shortestHealthyWatch) this.#failures = 0;
    }
    // A server that hangs up at once, with nothing to say, must not be asked in a tight loop.
    if (heardAt === startedAt && clock.now() - startedAt < shortestHealthyWatch) this.#failures++;
    return reason;
  }

  #pause(milliseconds: number): Promise<void> {
    return new Promise((resolve) => {
      if (this.#stopped) return resolve();
      const cancel = this.#options.clock.after(milliseconds, resolve);
      this.#interrupt = () => {
        cancel();
        resolve();
      };
    });
  }

  /** One object that can't be handled must not stop the watch for all the others. */
  #guarded(object: T, handle: () => void): void {
    try {
      handle();
    } catch (err) {
      const { namespace, name } = object.metadata ?? {};
      this.#log.error({ err, namespace, name }, "skipped an object that could not be handled");
    }
  }

  #logFailure(error: unknown): void {
    // A long outage is reported at its 1st, 2nd, 4th, 8th... failure.
    const level = Number.isInteger(Math.log2(this.#failures)) ? "warn" : "debug";
    const hint = isNotFound(error) ? "; is its CRD installed?" : "";
    this.#log[level]({ error: messageOf(error) }, `can't watch, will try again${hint}`);
  }
}
