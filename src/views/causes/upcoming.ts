import type { Action } from "../../plan/actions/actions.ts";
import { PlanCache } from "../../plan/data/cache.ts";
import { unroll } from "../../plan/data/rope.ts";
import { planSet } from "../../plan/set/plan.ts";
import type { CauseInput } from "./cause.ts";

/** Other deadlines may come before the one that is looked for, but not many. */
const mostWakeUps = 200;

/** Asks the planner what it will do, at each time that it means to wake, if nothing changes. */
export function* upcomingWork({
  loaded,
  now,
}: CauseInput): Generator<{ readonly action: Action; readonly dueIn: number }> {
  const cache = new PlanCache();
  let at = now;
  for (let wakeUps = 0; wakeUps < mostWakeUps && at < Infinity; wakeUps++) {
    const { work, wakeAt } = planSet(loaded.snapshot, cache, at);
    for (const action of unroll<Action>(work)) yield { action, dueIn: at - now };
    at = wakeAt;
  }
}
