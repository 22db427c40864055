import { podCliques } from "../../api/index.ts";
import type { Action } from "../../plan/actions/actions.ts";
import { PlanCache } from "../../plan/data/cache.ts";
import { conditionOf } from "../../plan/data/conditions.ts";
import { unroll } from "../../plan/data/rope.ts";
import { planSet } from "../../plan/set/plan.ts";
import { objectsOf } from "../loaded-set.ts";
import type { Cause, CauseInput } from "./cause.ts";

/** Other deadlines may come before a termination's, but not many. */
const mostWakeUps = 200;

/** Asks the planner what it will do, at each time that it means to wake, if nothing changes. */
export function terminationCauses({ loaded, now }: CauseInput): Cause[] {
  const { snapshot } = loaded;
  const breached = objectsOf(loaded, podCliques).some(
    ({ status }) =>
      status?.milestones && conditionOf(status, "MinAvailableBreached")?.status === "True",
  );
  if (!breached) return [];
  const mayBeEvicted = conditionOf(snapshot.set.status, "StaleGangEviction") !== undefined;
  const cache = new PlanCache();
  let at = now;
  for (let wakeUps = 0; wakeUps < mostWakeUps && at < Infinity; wakeUps++) {
    const { work, wakeAt } = planSet(snapshot, cache, at);
    for (const { recycles: scope, reason: message } of unroll<Action>(work)) {
      if (!scope) continue;
      return [{ code: "TerminationCountdown", dueIn: at - now, scope, message, mayBeEvicted }];
    }
    at = wakeAt;
  }
  return [];
}
