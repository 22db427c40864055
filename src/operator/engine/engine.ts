import { podCliqueSets, podGangs } from "../../api/index.ts";
import type { Settings } from "../../api/settings.ts";
import { storedApiVersion } from "../../api/versions.ts";
import type { ControllerContext } from "../../kube/context.ts";
import { ApiError } from "../../kube/errors.ts";
import type { EventRecorder } from "../../kube/events.ts";
import { deferred } from "../../kube/promises.ts";
import type {
  Action,
  Outcome,
  RestartScope,
  TerminationScope,
} from "../../plan/actions/actions.ts";
import { unroll } from "../../plan/data/rope.ts";
import type { Environment, SnapshotBuilder } from "../../plan/snapshot/snapshot.ts";
import type { PodView, View } from "../../plan/snapshot/views.ts";
import { GangScheduler } from "../scheduler/scheduler.ts";
import { startTopologySync } from "../topology/sync.ts";
import { AlteredError } from "./altered-writes.ts";
import { setKeyOf, ViewCache } from "./cache.ts";
import { Executor, type Work } from "./executor.ts";
import { Expectations } from "./expectations.ts";
import { GarbageCollector } from "./garbage-collector.ts";
import { PendingPods } from "./pending-pods.ts";
import { Plans } from "./plans.ts";
import { Reporter } from "./reporter.ts";
import { type EngineStats, timeToSchedule, workloadStats } from "./stats.ts";
import { Watches } from "./watches.ts";
import { type Result, Writer } from "./writer.ts";

export interface EngineObserver {
  planned(seconds: number): void;
  watchRestarted(kind: string): void;
  gangScheduled(seconds: number): void;
  gangTerminated(scope: TerminationScope): void;
  replicaRestarted(scope: RestartScope): void;
}

/** Told of all that happens to the sets. */
export interface SetObserver {
  /** Both are views of one object. */
  changed(before: View | undefined, after: View | undefined): void;
  /** A write has succeeded. */
  performed(action: Action): void;
}

export interface CachedSets {
  readonly sets: ReadonlyMap<string, SnapshotBuilder>;
  readonly environment: Environment;
}

export interface EngineOptions extends ControllerContext {
  readonly settings: Settings;
  readonly events: EventRecorder;
  /** The cluster's, for grove.io. By default, the stored one. */
  readonly preferredApiVersion?: string;
  readonly observer?: EngineObserver;
  readonly setObserver?: SetObserver;
  /** How many writes one namespace may have in flight. */
  readonly concurrency?: number;
  /** How many replicas and pods are planned before the event loop gets a turn. */
  readonly planBudget?: number;
  /** How many of a namespace's pods may wait for kube-scheduler before its deploys wait too. */
  readonly maxPendingPods?: number;
}

export interface Engine {
  /** Resolves once every store is filled. Nothing is written before that. */
  readonly synced: Promise<void>;
  stats(): EngineStats;
  /** Undefined until every store is filled. */
  cached(): CachedSets | undefined;
  /** Waits for the writes in flight. */
  stop(): Promise<void>;
}

const defaultPlanBudget = 200;
/**
 * About a second's work for a stock kube-scheduler. It serves pods in order of arrival, so creating
 * them faster than they are bound starts none sooner, and makes everyone else's wait behind them.
 */
const defaultMaxPendingPods = 64;

/** watches -> cache -> snapshot -> plan -> executor -> API server, and back into the stores. */
export function startEngine(options: EngineOptions): Engine {
  const stopping = new Set<Promise<void>>();
  const synced = deferred();
  function start(): RunningEngine {
    const started = new RunningEngine(options, startAfresh);
    void started.synced.then(synced.resolve);
    return started;
  }

  /** All that it remembers is of a history that no longer happened, such as which owners are gone. */
  function startAfresh(): void {
    options.log.warn("The API server went back in time, as after a restore; starting afresh");
    const stopped = engine.stop().finally(() => stopping.delete(stopped));
    stopping.add(stopped);
    engine = start();
  }

  let engine = start();
  return {
    synced: synced.promise,
    stats: () => engine.stats(),
    cached: () => engine.cached(),
    async stop() {
      await Promise.all([engine.stop(), ...stopping]);
    },
  };
}

class RunningEngine implements Engine {
  readonly synced: Promise<void>;
  readonly #options: EngineOptions;
  readonly #cache = new ViewCache((before, after) => this.#onChange(before, after));
  readonly #collector: GarbageCollector;
  readonly #plans: Plans;
  readonly #expectations: Expectations;
  readonly #executor: Executor;
  readonly #pendingPods: PendingPods;
  readonly #writer: Writer;
  readonly #watches: Watches;
  readonly #scheduler: GangScheduler | undefined;
  readonly #topology: { stop(): Promise<void> };
  #started = false;
  #rewound = false;

  constructor(options: EngineOptions, onRewind: () => void) {
    const { clock, log, settings, events, observer } = options;
    const { concurrency = 32, maxPendingPods = defaultMaxPendingPods } = options;
    const mayWrite = (): boolean => !this.#rewound && this.#watches.current;
    this.#options = options;
    this.#collector = new GarbageCollector(this.#cache, clock, (set) =>
      this.#executor.enqueue(set),
    );
    this.#expectations = new Expectations(this.#cache, clock);
    const reporter = new Reporter(log, events, this.#cache);
    this.#executor = new Executor({
      clock,
      concurrency,
      mayWrite: () => this.#started && mayWrite(),
      isThrottled: (namespace) => this.#pendingPods.countIn(namespace) >= maxPendingPods,
      isFlooding: (set) => this.#pendingPods.countIn(set) >= maxPendingPods / 4,
      workOf: (set) => this.#workOf(set),
      perform: (action, dryRunFirst) => this.#perform(action, dryRunFirst),
      onSettled: (action, result, failure) => reporter.settled(action, result, failure),
      onFailures: (set, failures) => reporter.showFailures(set, failures),
    });
    this.#pendingPods = new PendingPods(clock, () => this.#executor.poll());
    this.#scheduler = settings.gangPlacement ? this.#newScheduler() : undefined;
    this.#watches = new Watches({
      ...options,
      scheduler: this.#scheduler,
      onView: (before, after) => this.#cache.update(before, after),
      onEnvironmentChange: () => this.#replanAll(),
      onNamespaceChange: (namespace) => this.#replanAll(`${namespace}/`),
      onRestart: (kind) => observer?.watchRestarted(kind),
      onListed: () => {
        this.#executor.poll();
        this.#scheduler?.poll();
      },
      onRewind: () => {
        this.#rewound = true;
        onRewind();
      },
    });
    this.#plans = new Plans({
      cache: this.#cache,
      clock,
      log,
      environment: this.#watches,
      onPlanned: (seconds) => observer?.planned(seconds),
      onExpired: (set) => this.#scheduler?.requestsChanged(set),
      onPlanFailed: (set) => this.#executor.enqueue(set),
    });
    const storeOf = this.#watches.storeOf.bind(this.#watches);
    this.#writer = new Writer({
      api: options.api.fenced(mayWrite),
      clock,
      expectations: this.#expectations,
      collector: this.#collector,
      preferredApiVersion: options.preferredApiVersion ?? storedApiVersion,
      storeOf,
      relist: () => this.#watches.relist(),
    });
    this.#topology = startTopologySync(options);
    this.synced = this.#startWhenSynced();
  }

  stats(): EngineStats {
    const [sets = [], gangs = []] = [podCliqueSets, podGangs].map(
      (it) => this.#watches.storeOf(it)?.values() as Iterable<View> | undefined,
    );
    const { queueDepth, writesInFlight } = this.#executor;
    return { ...workloadStats(sets, gangs), queueDepth, writesInFlight };
  }

  cached(): CachedSets | undefined {
    return this.#started ? { sets: this.#cache.sets, environment: this.#watches } : undefined;
  }

  async stop(): Promise<void> {
    const drained = this.#executor.stop();
    this.#scheduler?.stop();
    this.#watches.stop();
    await Promise.all([drained, this.#topology.stop()]);
    this.#expectations.stop();
    this.#pendingPods.stop();
  }

  async #startWhenSynced(): Promise<void> {
    await this.#watches.synced;
    this.#started = true;
    this.#replanAll();
    this.#scheduler?.poll();
    this.#executor.poll();
  }

  #newScheduler(): GangScheduler {
    const { clock, log } = this.#options;
    return new GangScheduler({
      clock,
      log,
      isCurrent: () => this.#started && this.#watches.current,
      interval: () => this.#executor.interval,
      planAhead: (sets) => this.#planAhead(sets),
      requestsOf: (set) => this.#plans.of(set).requests,
      isGrowing: (set) => this.#isGrowing(set),
      viewOf: (uid) => this.#cache.get(uid) as PodView | undefined,
      wake: (set) => this.#executor.enqueue(set),
      judge: (gang, placement) => this.#cache.note(gang.uid, { placement }),
    });
  }

  /** Creates that keep failing don't count: other gangs must not wait for those. */
  #isGrowing(set: string): boolean {
    if (this.#cache.sets.get(set)?.set?.notes?.failure) return false;
    for (const { verb } of this.#plans.read<Action>(set, this.#plans.of(set).work))
      if (verb === "create") return true;
    return false;
  }

  #onChange(before: View | undefined, after: View | undefined): void {
    if (!before && after?.type === "set" && !after.status)
      this.#executor.enqueueNew(setKeyOf(after));
    this.#collector.update(before, after);
    this.#pendingPods.update(before, after);
    this.#options.setObserver?.changed(before, after);
    const view = after ?? before;
    if (view?.type === "gang") this.#scheduler?.gangChanged(view, after !== undefined);
    if (before && before.set !== after?.set) this.#replan(setKeyOf(before));
    if (!after) return;
    this.#replan(setKeyOf(after));
    if (after.type === "set" && before?.type === "set" && after.intent !== before.intent) {
      this.#executor.resetBackoff(setKeyOf(after));
    }
    const seconds = timeToSchedule(before, after);
    if (seconds !== undefined) this.#options.observer?.gangScheduled(seconds);
  }

  #replan(set: string): void {
    this.#plans.drop(set);
    this.#executor.enqueue(set);
    if (this.#started) this.#scheduler?.requestsChanged(set);
  }

  #replanAll(prefix = ""): void {
    for (const set of this.#cache.sets.keys()) if (set.startsWith(prefix)) this.#replan(set);
  }

  #planAhead(sets: Iterable<string>): boolean {
    const budget = { left: this.#options.planBudget ?? defaultPlanBudget };
    for (const set of sets) if (!this.#plans.within(budget, set)) return false;
    return true;
  }

  #workOf(set: string): Work | undefined {
    if (!this.#planAhead([set])) return undefined;
    const plan = this.#plans.of(set);
    return { actions: this.#actionsOf(set, plan), wakeAt: plan.wakeAt };
  }

  *#actionsOf(set: string, plan: Outcome): Generator<Action> {
    if (this.#plans.hasFailed(set)) return yield* unroll<Action>(plan.work);
    const placements = (): Iterable<Action> => this.#scheduler?.actionsFor(set) ?? [];
    const garbage = (): Iterable<Action> => this.#collector.actionsFor(set);
    const actions = this.#plans.read<Action>(set, [placements, garbage, plan.work, plan.reports]);
    for (const action of actions) {
      const next = this.#scheduler ? this.#scheduler.before(set, action) : action;
      if (next) yield next;
    }
  }

  async #perform(action: Action, dryRunFirst: boolean): Promise<Result> {
    const result = await this.#writer.perform(action, dryRunFirst);
    if (result.status === "done") this.#options.setObserver?.performed(action);
    if (result.status === "done" && action.recycles)
      this.#options.observer?.gangTerminated(action.recycles);
    if (result.status === "done" && action.restarts)
      this.#options.observer?.replicaRestarted(action.restarts.scope);
    if (result.status === "failed" && action.onRefused && isRefusal(result.error)) {
      action.onRefused();
      this.#scheduler?.poll();
    }
    return result;
  }
}

/** Trying again would not help. */
function isRefusal(error: unknown): boolean {
  return (
    error instanceof AlteredError ||
    (error instanceof ApiError && error.status < 500 && error.status !== 429)
  );
}
