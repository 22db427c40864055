import type { Cancel, Clock } from "../../kube/clock.ts";
import { ConnectionError, FencedError } from "../../kube/errors.ts";
import type { Action } from "../../plan/actions.ts";
import { Backlog } from "./backlog.ts";
import { type Failure, Lanes } from "./lanes.ts";
import { Rota } from "./rota.ts";
import type { Result } from "./writer.ts";

/** What a set wants now, most urgent first, and when to ask again if nothing changes. */
export interface Offer {
  readonly actions: Iterator<Action>;
  readonly wakeAt: number;
}

export interface ExecutorOptions {
  readonly clock: Clock;
  readonly concurrency: number;
  /** Nothing while the plan is unfinished. Asking again continues it. */
  offerOf(set: string): Offer | undefined;
  perform(action: Action): Promise<Result>;
  onSettled(action: Action, result: Result, failure: Failure | undefined): void;
  /** The failures that stand for a set, whenever that may have changed. */
  onFailures(set: string, failures: readonly Failure[]): void;
}

/**
 * A run holds the event loop no longer than this, beyond the plan that it is making. Runs start no
 * closer together either, so that under load one plan answers many events.
 */
const timeSlice = 20;

/** While the API server can't be reached, nothing is tried more often than this. */
const outagePause = 200;

interface Round extends Offer {
  wakeAt: number;
  /** The lanes that the offer has named so far. */
  readonly lanes: Set<string>;
}

/**
 * Makes every write. It queues nothing: whenever a slot is free it takes the next action from the
 * next set's current plan, so no action goes out stale and no set waits behind another.
 */
export class Executor {
  readonly #options: ExecutorOptions;
  /** Sets that may have something to do. */
  readonly #rota = new Rota();
  readonly #backlog = new Backlog();
  readonly #alarms = new Map<string, { readonly at: number; readonly cancel: Cancel }>();
  readonly #lanes = new Map<string, Lanes>();
  /** By target: one write at a time to any object. */
  readonly #inFlight = new Map<string, Promise<void>>();
  readonly #inFlightBySet = new Map<string, number>();
  #state: "waiting" | "running" | "stopped" = "waiting";
  #cancelRun: Cancel | undefined;
  #nextRunAt = 0;

  constructor(options: ExecutorOptions) {
    this.#options = options;
  }

  get queueDepth(): number {
    return this.#rota.size;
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

  /** After an edit, what failed before deserves a try at once. */
  forgive(set: string): void {
    if (this.#lanes.delete(set)) this.#options.onFailures(set, []);
  }

  async stop(): Promise<void> {
    this.#state = "stopped";
    this.#cancelRun?.();
    for (const alarm of this.#alarms.values()) alarm.cancel();
    await Promise.all(this.#inFlight.values());
  }

  #schedule(): void {
    const { clock, concurrency } = this.#options;
    if (this.#state !== "running" || this.#cancelRun) return;
    if (this.#rota.size === 0 || this.#inFlight.size >= concurrency) return;
    this.#cancelRun = clock.after(Math.max(0, this.#nextRunAt - clock.now()), () => {
      this.#run();
      this.#cancelRun = undefined;
      this.#schedule();
    });
  }

  #run(): void {
    const { clock, concurrency } = this.#options;
    const rounds = new Map<string, Round>();
    const deadline = clock.now() + timeSlice;
    this.#pauseUntil(deadline);
    while (this.#inFlight.size < concurrency && clock.now() <= deadline) {
      const set = this.#rota.take();
      if (set === undefined) return;
      const round = rounds.get(set) ?? this.#beginRound(set);
      if (!round) {
        // The plan's next instalment need only let the event loop turn.
        this.#nextRunAt = 0;
        return;
      }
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

  #beginRound(set: string): Round | undefined {
    const offer = this.#options.offerOf(set);
    if (offer) return { lanes: new Set<string>(), ...offer };
    this.#rota.endTurn(set);
    this.#rota.add(set);
    return undefined;
  }

  #pauseUntil(time: number): void {
    this.#nextRunAt = Math.max(this.#nextRunAt, time);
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
      const opensAt = Math.max(lanes?.opensAt(lane) ?? 0, this.#backlog.opensAt(action));
      if (opensAt <= now) return action;
      round.wakeAt = Math.min(round.wakeAt, opensAt);
    }
    return undefined;
  }

  #rest(set: string, round: Round): void {
    const { clock, onFailures } = this.#options;
    if (!this.#inFlightBySet.has(set)) this.#rota.endTurn(set);
    const lanes = this.#lanes.get(set);
    if (lanes) {
      lanes.retain(round.lanes);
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
    this.#lanes.get(set)?.enter(lane);
    this.#backlog.add(action, clock.now());
    this.#countInFlight(set, 1);
    const settle = (result: Result): void => {
      this.#inFlight.delete(target);
      this.#countInFlight(set, -1);
      if (result.status !== "done" && !this.#lanes.has(set)) this.#lanes.set(set, new Lanes(clock));
      const error = result.status === "failed" ? result.error : undefined;
      if (error instanceof ConnectionError || error instanceof FencedError) {
        this.#pauseUntil(clock.now() + outagePause);
      }
      onSettled(action, result, this.#lanes.get(set)?.leave(lane, action, result));
      this.wake(set);
    };
    this.#inFlight.set(target, perform(action).then(settle));
  }

  #countInFlight(set: string, change: number): void {
    const count = (this.#inFlightBySet.get(set) ?? 0) + change;
    if (count > 0) this.#inFlightBySet.set(set, count);
    else this.#inFlightBySet.delete(set);
  }
}

function targetOf(action: Action): string {
  if (action.verb !== "create") return action.target.uid;
  return `${action.owner.uid}/${action.resource.apiVersion}/${action.resource.kind}/${action.name}`;
}

function laneOf(action: Action, target: string): string {
  if (action.lane) return action.lane;
  return `${action.verb} ${target} ${(action.verb === "patch" && action.subresource) || ""}`;
}
