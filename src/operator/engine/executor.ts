import { controllerRevisions, pods } from "../../api/kubernetes/index.ts";
import type { Cancel, Clock } from "../../kube/clock.ts";
import { ConnectionError, FencedError } from "../../kube/errors.ts";
import { Timers } from "../../kube/timers.ts";
import { namespaceOf, WorkQueue } from "../../kube/workqueue.ts";
import { type Action, creationOf } from "../../plan/actions/actions.ts";
import { MultiMap } from "../../plan/data/multimap.ts";
import type { BaseView } from "../../plan/snapshot/views.ts";
import { BackgroundWrites } from "./background-writes.ts";
import { type Failure, SetBackoff } from "./backoff.ts";
import type { Result } from "./writer.ts";

/** What a set wants now, most urgent first, and when to ask again if nothing changes. */
export interface Work {
  readonly actions: Iterable<Action>;
  readonly wakeAt: number;
}

export interface ExecutorOptions {
  readonly clock: Clock;
  /** How many writes one namespace may have in flight. All together may have twice as many. */
  readonly concurrency: number;
  /** While it says no, nothing is planned or written. Call `poll` when that may have changed. */
  mayWrite(): boolean;
  /** While it says yes, the namespace's deploys wait. Call `poll` when that may have changed. */
  isThrottled(namespace: string): boolean;
  /** Whether the set has so many pods pending that it counts as a deploy, as a new set does. */
  isFlooding(set: string): boolean;
  /** Nothing while the plan is unfinished. Asking again continues it. */
  workOf(set: string): Work | undefined;
  perform(action: Action, dryRunFirst: boolean): Promise<Result>;
  onSettled(action: Action, result: Result, failure: Failure | undefined): void;
  /** A set's current failures, whenever they may have changed. */
  onFailures(set: string, failures: readonly Failure[]): void;
}

/** After this many writes, a set goes to the back of the queue. */
const writesPerTurn = 16;

/** A run holds the event loop no longer than this, beyond the plan that it is making. */
const timeSlice = 20;

/**
 * The least time between two runs: usually, while the API server has enough to do, and while it
 * can't be reached. A plan costs much the same for one answer as for many.
 */
const runInterval = { usual: 4, busy: 80, outage: 200 };

/** New sets are batched by windows of this length. */
const batchWindow = 5_000;

/** Throttled deploys get a turn this often, so that their neighbours' churn can't starve them. */
const longestPause = 4_000;

/** A burst is over once its namespace's creates have not met a limit for this long. */
const burstCooldown = 5_000;

/**
 * Makes every write. It queues sets, not writes: a set's turn takes actions from its current plan,
 * so no backlog of old decisions builds up.
 */
export class Executor {
  readonly #options: ExecutorOptions;
  readonly #queue = new WorkQueue(
    (namespace, isDeploy) => this.#hasSlot(namespace) && !(isDeploy && this.#isPaused(namespace)),
  );
  /** By namespace, from the last turn of a deploy. */
  readonly #pauses: Timers;
  readonly #requeues: Timers;
  /** Sets whose plan is unfinished. Each run continues one. */
  readonly #planning = new Set<string>();
  /** Those that have finished it. They go first, or their events could undo it while they wait. */
  readonly #planned = new WorkQueue((namespace) => this.#hasSlot(namespace));
  readonly #backoffs = new Map<string, SetBackoff>();
  /** The namespaces that are in a burst of creates. */
  readonly #bursts: Timers;
  readonly #background: BackgroundWrites;
  /** By target: one write at a time to any object. */
  readonly #inFlight = new Map<string, Promise<void>>();
  readonly #inFlightBySet = new MultiMap<string, string>();
  readonly #inFlightByNamespace = new MultiMap<string, string>();
  /** By owner: its pod creates in flight, and the generation of it that they were planned from. */
  readonly #creates = new Map<string, { count: number; readonly generation: unknown }>();
  /** The owners whose restart is in flight. It may give them another size. */
  readonly #restarting = new Set<string>();
  /** The objects with a change in flight. */
  readonly #changing = new Set<string>();
  /** By object: the creates in flight that rest on it. Its deletion must take what they make into account. */
  readonly #createsAfter = new MultiMap<string, string>();
  #stopped = false;
  #nextRun: { readonly at: number; readonly cancel: Cancel } | undefined;
  #lastRunAt = -Infinity;
  #outageUntil = 0;

  constructor(options: ExecutorOptions) {
    this.#options = options;
    this.#requeues = new Timers(options.clock);
    this.#pauses = new Timers(options.clock);
    this.#bursts = new Timers(options.clock);
    this.#background = new BackgroundWrites(options.clock, (set) => this.enqueue(set));
  }

  get queueDepth(): number {
    return this.#queue.size + this.#planning.size + this.#planned.size;
  }

  get writesInFlight(): number {
    return this.#inFlight.size;
  }

  /** The least time between two runs just now. */
  get interval(): number {
    const isBusy = this.#inFlight.size > this.#options.concurrency / 4;
    return isBusy ? runInterval.busy : runInterval.usual;
  }

  /** `set` is `namespace/name`. */
  enqueue(set: string): void {
    this.#queue.add(set, this.#options.isFlooding(set) ? "flooding" : undefined);
    this.poll();
  }

  /** New sets are batched, so neither a repair nor a set that comes later waits behind a thousand. */
  enqueueNew(set: string): void {
    this.#queue.add(set, `new ${Math.floor(this.#options.clock.now() / batchWindow)}`);
    this.poll();
  }

  /** After an edit, what failed before deserves a try at once. */
  resetBackoff(set: string): void {
    if (this.#backoffs.delete(set)) this.#options.onFailures(set, []);
  }

  /** Schedules a run, if there is anything to do. */
  poll(): void {
    const { clock, mayWrite } = this.#options;
    const planning = this.#planning.size > 0;
    if (this.#stopped || !mayWrite()) return;
    if (!planning && !this.#planned.hasNext && !this.#queue.hasNext) return;
    const now = clock.now();
    // An unfinished plan need only let the event loop turn.
    const at = Math.max(now, planning ? now : this.#lastRunAt + this.interval, this.#outageUntil);
    if (this.#nextRun && this.#nextRun.at <= at) return;
    this.#nextRun?.cancel();
    const cancel = clock.after(at - now, () => {
      if (mayWrite()) this.#run();
      this.#nextRun = undefined;
      this.poll();
    });
    this.#nextRun = { at, cancel };
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    this.#nextRun?.cancel();
    for (const timers of [this.#requeues, this.#pauses, this.#bursts]) timers.clear();
    this.#background.stop();
    await Promise.all(this.#inFlight.values());
  }

  #isPaused(namespace: string): boolean {
    return this.#options.isThrottled(namespace) && this.#pauses.expiresAt(namespace) !== undefined;
  }

  /** A namespace takes a slot only while it leaves as many free as it holds, however slow its writes. */
  #hasSlot(namespace: string): boolean {
    const free = 2 * this.#options.concurrency - this.#inFlight.size;
    return this.#inFlightByNamespace.get(namespace).size < free;
  }

  #run(): void {
    const { clock, workOf } = this.#options;
    const [unfinished] = this.#planning;
    if (unfinished !== undefined) {
      this.#planning.delete(unfinished);
      (workOf(unfinished) ? this.#planned : this.#planning).add(unfinished);
    }
    this.#lastRunAt = clock.now();
    while (clock.now() <= this.#lastRunAt + timeSlice) {
      const { key: set, inBatch } = this.#planned.take() ?? this.#queue.take() ?? {};
      if (set === undefined) return;
      if (inBatch) this.#pauses.set(namespaceOf(set), longestPause, () => this.poll());
      if (this.#planning.has(set)) continue;
      const work = workOf(set);
      if (!work) return void this.#planning.add(set);
      this.#takeTurn(set, work);
    }
  }

  #takeTurn(set: string, work: Work): void {
    const namespace = namespaceOf(set);
    const backoff = this.#backoffs.get(set);
    const now = this.#options.clock.now();
    const wanted = new Set<string>();
    let { wakeAt } = work;
    let writes = 0;
    for (const action of work.actions) {
      const key = backoffKeyOf(action);
      if (backoff) wanted.add(key);
      if (this.#awaitsAnswer(action) || this.#awaitsOwner(action)) continue;
      const dueAt = Math.max(backoff?.dueAt(key) ?? 0, this.#deferredUntil(namespace, action));
      if (dueAt > now) {
        wakeAt = Math.min(wakeAt, dueAt);
        continue;
      }
      if (action.background && !this.#background.take(set)) continue;
      this.#dispatch(set, action);
      if (++writes === writesPerTurn || !this.#hasSlot(namespace)) {
        this.enqueue(set);
        return;
      }
    }
    this.#reviewFailures(set, wanted);
    if (wakeAt === Infinity) this.#requeues.delete(set);
    else this.#requeues.set(set, Math.max(1, wakeAt - now), () => this.enqueue(set));
  }

  #awaitsAnswer(action: Action): boolean {
    const target = targetOf(action);
    if (this.#inFlight.has(target)) return true;
    if (action.verb === "delete" && this.#createsAfter.get(target).size > 0) return true;
    return action.after?.some((uid) => this.#changing.has(uid)) ?? false;
  }

  /**
   * A create waits while its owner's size is unsettled: during a restart, and until the creates for
   * an earlier size, which no plan can see, are answered.
   */
  #awaitsOwner(action: Action): boolean {
    if (action.verb !== "create") return false;
    if (this.#restarting.has(action.owner.uid)) return true;
    const creates = this.#creates.get(action.owner.uid);
    return creates !== undefined && creates.generation !== generationOf(action.owner);
  }

  #countCreate(action: Action, change: 1 | -1): void {
    if (action.verb !== "create" || action.resource !== pods) return;
    const { owner } = action;
    const creates = this.#creates.get(owner.uid) ?? { count: 0, generation: generationOf(owner) };
    creates.count += change;
    if (creates.count > 0) this.#creates.set(owner.uid, creates);
    else this.#creates.delete(owner.uid);
  }

  /** In a burst new objects are bound to be unready, and saying so of each would only prolong it. */
  #deferredUntil(namespace: string, { canWaitUntil = 0 }: Action): number {
    return Math.min(canWaitUntil, this.#bursts.expiresAt(namespace) ?? 0);
  }

  #reviewFailures(set: string, wanted: ReadonlySet<string>): void {
    const backoff = this.#backoffs.get(set);
    if (!backoff) return;
    backoff.retain(wanted, this.#inFlightBySet.get(set).size > 0);
    if (backoff.size === 0) this.#backoffs.delete(set);
    this.#options.onFailures(set, backoff.failures());
  }

  #dispatch(set: string, action: Action): void {
    const { clock, perform, onSettled } = this.#options;
    const [namespace, target, key] = [namespaceOf(set), targetOf(action), backoffKeyOf(action)];
    const restsOn = (action.verb === "create" && action.after) || [];
    const settle = (result: Result): void => {
      for (const uid of restsOn) this.#createsAfter.delete(uid, target);
      this.#inFlight.delete(target);
      this.#restarting.delete(target);
      this.#changing.delete(target);
      this.#countCreate(action, -1);
      this.#inFlightBySet.delete(set, target);
      this.#inFlightByNamespace.delete(namespace, target);
      if (isOutage(result)) this.#outageUntil = clock.now() + runInterval.outage;
      if (result.status !== "done" && !this.#backoffs.has(set))
        this.#backoffs.set(set, new SetBackoff(clock));
      onSettled(action, result, this.#backoffs.get(set)?.settled(key, action, result));
      this.enqueue(set);
    };
    const backoff = this.#backoffs.get(set);
    backoff?.started(key);
    this.#inFlight.set(target, perform(action, backoff?.wasAltered(key) ?? false).then(settle));
    if (action.verb === "patch" && action.disrupts) this.#restarting.add(target);
    if (isChange(action)) this.#changing.add(target);
    for (const uid of restsOn) this.#createsAfter.add(uid, target);
    this.#countCreate(action, 1);
    this.#inFlightBySet.add(set, target);
    this.#inFlightByNamespace.add(namespace, target);
    const atLimit = !this.#hasSlot(namespace) || this.#options.isThrottled(namespace);
    if (action.verb === "create" && atLimit) this.#bursts.set(namespace, burstCooldown);
  }
}

function isOutage(result: Result): boolean {
  if (result.status !== "failed") return false;
  return result.error instanceof ConnectionError || result.error instanceof FencedError;
}

/** A status only reports, but for a pod's, which has its nomination. */
function isChange(action: Action): boolean {
  return action.verb !== "patch" || !action.subresource || action.target.resource === pods;
}

function generationOf(view: BaseView): unknown {
  return "generation" in view ? view.generation : undefined;
}

function targetOf(action: Action): string {
  if (action.verb !== "create") return action.target.uid;
  const { owner, resource } = action;
  // A revision takes its hashes from those before it. Two at once could give one template two names.
  const name = resource === controllerRevisions ? "" : action.name;
  return creationOf(owner.uid, resource, name);
}

function backoffKeyOf(action: Action): string {
  const subresource = (action.verb === "patch" && action.subresource) || "";
  return action.backoffKey ?? `${action.verb} ${targetOf(action)} ${subresource}`;
}
