import { alteredSuffix } from "../../api/error-codes.ts";
import type { LastError } from "../../api/index.ts";
import { type Backoff, backoffDelay } from "../../kube/backoff.ts";
import type { Clock } from "../../kube/clock.ts";
import {
  ConnectionError,
  FencedError,
  hasStatus,
  messageOf,
  outcomeUnknown,
} from "../../kube/errors.ts";
import { type Action, describeAction } from "../../plan/actions/actions.ts";
import { clip, timestamp } from "../../plan/data/text.ts";
import { AlteredError } from "./answers.ts";
import type { Result } from "./writer.ts";

const afterRefusal: Backoff = { first: 250, longest: 30_000 };
const afterTrouble: Backoff = { first: 100, longest: 5_000 };

/** However many of a set's lanes fail with one code, they are retried no closer together than this. */
const retrySpacing = 100;

export interface Failure {
  readonly subject: string | undefined;
  readonly error: LastError;
  /** The template hash, if it is a pod that could not be created. */
  readonly template: string | undefined;
}

interface Lane {
  /** Since its last success. Until the next one, the lane takes one write at a time. */
  setbacks: number;
  notBefore: number;
  inFlight: number;
  failure: Failure | undefined;
  /** The plan has done without it since its last write, so its failure may be of no concern. */
  muted?: boolean;
  /** One of its writes was altered on its way. */
  altered?: boolean;
}

/** The next retry among the lanes that fail with one code. */
interface Retry {
  readonly at: number;
  /** It has been due the longest. Plans keep their order, so the last lanes would starve otherwise. */
  readonly first: Lane | undefined;
}

/** Backoff and slow start for one set. A lane is remembered only while it is in trouble. */
export class Lanes {
  readonly #clock: Clock;
  readonly #lanes = new Map<string, Lane>();
  readonly #retries = new Map<string, Retry>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  get size(): number {
    return this.#lanes.size;
  }

  /** When the lane can take a write: 0 for now, `Infinity` for when its write in flight ends. */
  opensAt(name: string): number {
    const lane = this.#lanes.get(name);
    if (!lane) return 0;
    if (lane.inFlight > 0) return Infinity;
    const retry = lane.failure && this.#retries.get(lane.failure.error.code);
    if (!retry) return lane.notBefore;
    return Math.max(lane.notBefore, retry.at + (lane === retry.first ? 0 : retrySpacing));
  }

  wasAltered(name: string): boolean {
    return this.#lanes.get(name)?.altered === true;
  }

  enter(name: string): void {
    const lane = this.#lanes.get(name);
    if (!lane) return;
    lane.inFlight++;
    const code = lane.failure?.error.code;
    if (code === undefined) return;
    let first: Lane | undefined;
    for (const other of this.#lanes.values()) {
      if (other.failure?.error.code !== code || other.inFlight > 0 || other.muted) continue;
      if (!first || other.notBefore < first.notBefore) first = other;
    }
    this.#retries.set(code, { at: this.#clock.now() + retrySpacing, first });
  }

  /** Returns the failure, if it is one that users should hear of. */
  leave(name: string, action: Action, result: Result): Failure | undefined {
    const known = this.#lanes.get(name);
    if (result.status === "done") {
      if (known?.failure) this.#retries.delete(known.failure.error.code);
      this.#lanes.delete(name);
      return undefined;
    }
    const now = this.#clock.now();
    const lane: Lane = known ?? { setbacks: 0, notBefore: 0, inFlight: 0, failure: undefined };
    this.#lanes.set(name, lane);
    lane.altered ||= result.error instanceof AlteredError;
    // Writes that were in flight together fail together, and count once.
    if (lane.inFlight === 0 && now < lane.notBefore) return undefined;
    lane.inFlight = 0;
    lane.muted = false;
    lane.setbacks++;
    if (result.status === "stale" || result.error instanceof FencedError) {
      lane.notBefore =
        lane.setbacks > 2 ? now + backoffDelay(lane.setbacks - 2, afterTrouble, this.#clock) : now;
      return undefined;
    }
    const passing = isPassing(result.error);
    lane.notBefore =
      now + backoffDelay(lane.setbacks, passing ? afterTrouble : afterRefusal, this.#clock);
    if (passing && lane.setbacks < 3) return undefined;
    const failure = failureOf(action, result.error, now);
    // The first wording stands, so that retries don't rewrite any status.
    lane.failure ??= failure;
    return failure;
  }

  /**
   * Forgets the lanes for which the plan has nothing any more. A `busy` set's plan may withhold a
   * write only until others are answered, so those lanes keep their backoff for a while.
   */
  retain(wanted: ReadonlySet<string>, busy: boolean): void {
    const longAgo = this.#clock.now() - afterRefusal.longest;
    for (const [name, lane] of this.#lanes) {
      if (lane.inFlight > 0 || wanted.has(name)) continue;
      lane.muted = true;
      if (!busy || lane.notBefore < longAgo) this.#lanes.delete(name);
    }
  }

  failures(): Failure[] {
    return [...this.#lanes.values()].flatMap((lane) => (!lane.muted && lane.failure) || []);
  }
}

/** Whether the server, rather than the write, was at fault. */
function isPassing(error: unknown): boolean {
  return error instanceof ConnectionError || outcomeUnknown(error) || hasStatus(error, 429);
}

function failureOf(action: Action, error: unknown, now: number): Failure {
  const { kind } = action.verb === "create" ? action.resource : action.target.resource;
  const altered = error instanceof AlteredError ? alteredSuffix : "";
  return {
    subject: action.subject?.uid,
    template: action.verb === "create" ? action.template : undefined,
    error: {
      code: `ERR_${action.verb}_${kind}${altered}`.toUpperCase(),
      description: clip(`could not ${describeAction(action)}: ${messageOf(error)}`, 1000),
      observedAt: timestamp(now),
    },
  };
}
