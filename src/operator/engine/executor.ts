import type { Cancel, Clock } from "../../kube/clock.ts";
import { ConnectionError, FencedError } from "../../kube/errors.ts";
import type { Action } from "../../plan/actions/actions.ts";
import { Backlog } from "./backlog.ts";
import { type Failure, Lanes } from "./lanes.ts";
import { namespaceOf, Rota, type Standing } from "./rota.ts";
import type { Result } from "./writer.ts";

/** What a set wants now, most urgent first, and when to ask again if nothing changes. */
export interface Offer {
  readonly actions: Iterator<Action>;
  readonly wakeAt: number;
}

export interface ExecutorOptions {
  readonly clock: Clock;
  /** How many writes one namespace may have in flight. All together may have twice as many. */
  readonly concurrency: number;
  /** While it says no, nothing is planned or written. Call `start` when that may have changed. */
  mayWrite(): boolean;
  standingOf(set: string): Standing;
  /** Nothing while the plan is unfinished. Asking again continues it. */
  offerOf(set: string): Offer | undefined;
  perform(action: Action, dryRunFirst: boolean): Promise<Result>;
  onSettled(action: Action, result: Result, failure: Failure | undefined): void;
  /** The failures that stand for a set, whenever that may have changed. */
  onFailures(set: string, failures: readonly Failure[]): void;
}

/**
 * A run holds the event loop no longer than this, beyond the plan that it is making. Runs start no
 * closer together either.
 */
const timeSlice = 20;

/**
 * While more than a quarter of `concurrency` is in flight, the API server has enough to do and runs are
 * this far apart. A plan costs much the same for one answer as for many.
 */
const busyInterval = 80;

/** While the API server can't be reached, nothing is tried more often than this. */
const outageInterval = 200;

interface Alarm {
  readonly at: number;
  readonly cancel: Cancel;
}

interface Round extends Offer {
  wakeAt: number;
  /** The lanes that the offer has named so far. */
  readonly lanes: Set<string>;
}

/**
 * Makes every write. It queues nothing: whenever a slot is free it takes the next action from the
 * next set's current plan, so no backlog of old decisions builds up.
 */
export class Executor {
  readonly #options: ExecutorOptions;
  /** Sets that may have something to do. */
  readonly #rota: Rota;
  /** Sets that keep their turn until their plan is finished. Each run gives one an instalment. */
  readonly #planning = new Set<string>();
  readonly #backlog = new Backlog();
  readonly #alarms = new Map<string, Alarm>();
  readonly #lanes = new Map<string, Lanes>();
  /** By target: one write at a time to any object. */
  readonly #inFlight = new Map<string, Promise<void>>();
  readonly #inFlightBySet = new Map<string, number>();
  readonly #inFlightByNamespace = new Map<string, number>();
  #state: "waiting" | "running" | "stopped" = "waiting";
  #nextRun: Alarm | undefined;
  #lastRunAt = -Infinity;
  #outageUntil = 0;

  constructor(options: ExecutorOptions) {
    this.#options = options;
    this.#rota = new Rota(options.clock, options.standingOf, (it) => this.#hasRoom(it));
  }

  get queueDepth(): number {
    return this.#rota.size + this.#planning.size;
  }

  get writesInFlight(): number {
    return this.#inFlight.size;
  }

  start(): void {
    if (this.#state === "waiting") this.#state = "running";
    this.#schedule();
  }

  wake(set: string): void {
    this.#rota.add(set);
    this.#schedule();
  }

  /** Its new and flooding sets begin no turn until `resume`. */
  pause(namespace: string): void {
    this.#rota.pause(namespace);
  }

  resume(namespace: string): void {
    this.#rota.resume(namespace);
    this.#schedule();
  }

  /** After an edit, what failed before deserves a try at once. */
  forgive(set: string): void {
    if (this.#lanes.delete(set)) this.#options.onFailures(set, []);
  }

  async stop(): Promise<void> {
    this.#state = "stopped";
    this.#nextRun?.cancel();
    for (const alarm of this.#alarms.values()) alarm.cancel();
    await Promise.all(this.#inFlight.values());
  }

  #schedule(): void {
    const { clock, concurrency, mayWrite } = this.#options;
    const { size } = this.#inFlight;
    const planning = this.#planning.size > 0;
    if (this.#state !== "running" || !mayWrite() || !(planning || this.#rota.hasNext)) return;
    const now = clock.now();
    const interval = size > concurrency / 4 ? busyInterval : timeSlice;
    // A plan's next instalment need only let the event loop turn.
    const at = Math.max(now, planning ? now : this.#lastRunAt + interval, this.#outageUntil);
    if (this.#nextRun && this.#nextRun.at <= at) return;
    this.#nextRun?.cancel();
    const cancel = clock.after(at - now, () => {
      this.#run();
      this.#nextRun = undefined;
      this.#schedule();
    });
    this.#nextRun = { at, cancel };
  }

  /** A namespace takes a slot only while it leaves as many free as it holds, however slow its writes. */
  #hasRoom(namespace: string): boolean {
    const free = 2 * this.#options.concurrency - this.#inFlight.size;
    return (this.#inFlightByNamespace.get(namespace) ?? 0) < free;
  }

  #run(): void {
    const { clock, mayWrite } = this.#options;
    if (!mayWrite()) return;
    const rounds = new Map<string, Round>();
    this.#continuePlan();
    this.#lastRunAt = clock.now();
    const deadline = this.#lastRunAt + timeSlice;
    while (clock.now() <= deadline) {
      const set = this.#rota.take();
      if (set === undefined) return;
      if (this.#planning.has(set)) continue;
      const round = rounds.get(set) ?? this.#beginRound(set);
      if (!round) return;
      rounds.set(set, round);
      const action = this.#nextAction(set, round);
      if (action) {
        this.#rota.served(set);
        this.#dispatch(set, action);
      } else {
        rounds.delete(set);
        this.#rest(set, round);
      }
    }
  }

  /** If a set queued anew for each instalment, its events could undo them faster than they come. */
  #continuePlan(): void {
    const [set] = this.#planning;
    if (set === undefined) return;
    this.#planning.delete(set);
    if (this.#beginRound(set)) this.#rota.add(set);
  }

  #beginRound(set: string): Round | undefined {
    const offer = this.#options.offerOf(set);
    if (offer) return { lanes: new Set<string>(), ...offer };
    this.#planning.add(set);
    return undefined;
  }

  #nextAction(set: string, round: Round): Action | undefined {
    const lanes = this.#lanes.get(set);
    const now = this.#options.clock.now();
    for (let next = round.actions.next(); !next.done; next = round.actions.next()) {
      const action = next.value;
      const target = targetOf(action);
      const lane = laneOf(action, target);
      if (lanes) round.lanes.add(lane);
      if (this.#inFlight.has(target)) continue;
      const opensAt = Math.max(lanes?.opensAt(lane) ?? 0, this.#backlog.opensAt(set, action));
      if (opensAt <= now) return action;
      round.wakeAt = Math.min(round.wakeAt, opensAt);
    }
    return undefined;
  }

  #rest(set: string, round: Round): void {
    const { clock, onFailures } = this.#options;
    const busy = this.#inFlightBySet.has(set);
    if (!busy) this.#rota.endTurn(set);
    const lanes = this.#lanes.get(set);
    if (lanes) {
      lanes.retain(round.lanes, busy);
      if (lanes.size === 0) this.#lanes.delete(set);
      onFailures(set, lanes.failures());
    }
    const alarm = this.#alarms.get(set);
    if (alarm?.at === round.wakeAt) return;
    alarm?.cancel();
    this.#alarms.delete(set);
    if (round.wakeAt === Infinity) return;
    const ring = (): void => {
      this.#alarms.delete(set);
      this.wake(set);
    };
    const cancel = clock.after(Math.max(1, round.wakeAt - clock.now()), ring);
    this.#alarms.set(set, { at: round.wakeAt, cancel });
  }

  #dispatch(set: string, action: Action): void {
    const { clock, perform, onSettled } = this.#options;
    const target = targetOf(action);
    const lane = laneOf(action, target);
    const dryRunFirst = this.#lanes.get(set)?.wasAltered(lane) ?? false;
    this.#lanes.get(set)?.enter(lane);
    this.#backlog.add(set, action, clock.now(), this.#rota.newSetsBeside(set));
    this.#countInFlight(set, 1);
    const settle = (result: Result): void => {
      this.#inFlight.delete(target);
      this.#countInFlight(set, -1);
      if (result.status !== "done" && !this.#lanes.has(set)) this.#lanes.set(set, new Lanes(clock));
      const error = result.status === "failed" ? result.error : undefined;
      if (error instanceof ConnectionError || error instanceof FencedError) {
        this.#outageUntil = clock.now() + outageInterval;
      }
      onSettled(action, result, this.#lanes.get(set)?.leave(lane, action, result));
      this.wake(set);
    };
    this.#inFlight.set(target, perform(action, dryRunFirst).then(settle));
  }

  #countInFlight(set: string, change: number): void {
    addTo(this.#inFlightBySet, set, change);
    addTo(this.#inFlightByNamespace, namespaceOf(set), change);
  }
}

function addTo(counts: Map<string, number>, key: string, change: number): void {
  const count = (counts.get(key) ?? 0) + change;
  if (count > 0) counts.set(key, count);
  else counts.delete(key);
}

function targetOf(action: Action): string {
  if (action.verb !== "create") return action.target.uid;
  return `${action.owner.uid}/${action.resource.apiVersion}/${action.resource.kind}/${action.name}`;
}

function laneOf(action: Action, target: string): string {
  if (action.backoffKey) return action.backoffKey;
  return `${action.verb} ${target} ${(action.verb === "patch" && action.subresource) || ""}`;
}
