import { planErrorCode } from "../../api/error-codes.ts";
import type { LastError } from "../../api/index.ts";
import type { Clock } from "../../kube/clock.ts";
import { messageOf } from "../../kube/errors.ts";
import type { Logger } from "../../kube/log.ts";
import { idle, type Outcome } from "../../plan/actions/actions.ts";
import { PlanCache, type WorkBudget } from "../../plan/data/cache.ts";
import { type Rope, unroll } from "../../plan/data/rope.ts";
import { clip, timestamp } from "../../plan/data/text.ts";
import { planSet } from "../../plan/set/plan.ts";
import { reportPlanError } from "../../plan/set/plan-error.ts";
import type { Environment } from "../../plan/snapshot/snapshot.ts";
import type { ViewCache } from "./cache.ts";

export interface PlansOptions {
  readonly cache: ViewCache;
  readonly clock: Clock;
  readonly log: Logger;
  readonly environment: Environment;
  onPlanned(seconds: number): void;
  /** Time alone has outdated the set's plan. */
  onExpired(set: string): void;
  /** The set's plan has been replaced by one that only reports an error. */
  onPlanFailed(set: string): void;
}

interface Crash {
  readonly error: LastError;
  /** An edit ends the wait. */
  readonly intent: unknown;
  readonly retryAt: number;
}

const retryAfterCrash = 30_000;

/** Each set's current plan. One that throws is set aside with its error, and the rest carry on. */
export class Plans {
  readonly #options: PlansOptions;
  readonly #plans = new Map<string, Outcome>();
  readonly #planCache = new PlanCache();
  readonly #crashes = new Map<string, Crash>();

  constructor(options: PlansOptions) {
    this.#options = options;
  }

  /** Something that its plan read has changed. */
  drop(set: string): void {
    this.#plans.delete(set);
    if (!this.#options.cache.sets.has(set)) this.#crashes.delete(set);
  }

  hasFailed(set: string): boolean {
    return this.#crashOf(set) !== undefined;
  }

  of(set: string): Outcome {
    return this.within({ left: Infinity }, set) ?? idle;
  }

  /** Undefined if the budget ran out first. The next call resumes. */
  within(budget: WorkBudget, set: string): Outcome | undefined {
    const now = this.#options.clock.now();
    const known = this.#plans.get(set);
    if (known && now < known.wakeAt) return known;
    if (known) this.#options.onExpired(set);
    const plan = this.#make(set, now, budget);
    if (plan && this.#options.cache.sets.has(set)) this.#plans.set(set, plan);
    return plan;
  }

  /** Parts of a plan are worked out only as they are read, so they can throw here too. */
  *read<T extends object>(set: string, part: Rope<T>): Generator<T> {
    try {
      yield* unroll<T>(part);
    } catch (error) {
      this.#recordCrash(set, error);
      this.#plans.delete(set);
      this.#options.onPlanFailed(set);
    }
  }

  #make(set: string, now: number, budget: WorkBudget): Outcome | undefined {
    const { cache, environment, onPlanned } = this.#options;
    const builder = cache.sets.get(set);
    const view = builder?.set;
    if (!view) return idle;
    const report = ({ error, retryAt }: Crash): Outcome =>
      reportPlanError(view, error, retryAt, now);
    const crash = this.#crashOf(set);
    if (crash) return report(crash);
    this.#crashes.delete(set);
    const startedAt = performance.now();
    try {
      const snapshot = builder.snapshot(environment);
      const plan = snapshot
        ? this.#planCache.within(budget, () => planSet(snapshot, this.#planCache, now))
        : idle;
      if (plan) onPlanned((performance.now() - startedAt) / 1000);
      return plan;
    } catch (error) {
      return report(this.#recordCrash(set, error));
    }
  }

  #crashOf(set: string): Crash | undefined {
    const { cache, clock } = this.#options;
    const crash = this.#crashes.get(set);
    const stands = crash && clock.now() < crash.retryAt;
    return stands && crash.intent === cache.sets.get(set)?.set?.intent ? crash : undefined;
  }

  #recordCrash(set: string, err: unknown): Crash {
    const { cache, clock, log } = this.#options;
    log.error({ set, err }, "Could not plan this set; its pods are left as they are");
    const view = cache.sets.get(set)?.set;
    const description = clip(`could not plan this set: ${messageOf(err)}`, 1000);
    // The same error keeps its time, so that retries don't rewrite the status.
    const stored = view?.status?.lastErrors?.find((it) => it.description === description);
    const error = stored ?? {
      code: planErrorCode,
      description,
      observedAt: timestamp(clock.now()),
    };
    const crash = { error, intent: view?.intent, retryAt: clock.now() + retryAfterCrash };
    this.#crashes.set(set, crash);
    return crash;
  }
}
