import { podCliques } from "../../api/index.ts";
import { objectsOf } from "../../cli/cluster/load.ts";
import { lapse } from "../../cli/text.ts";
import type { Action } from "../../plan/actions/actions.ts";
import { conditionOf } from "../../plan/data/conditions.ts";
import { unroll } from "../../plan/data/rope.ts";
import { planSet } from "../../plan/set/plan.ts";
import type { Snapshot } from "../../plan/snapshot/snapshot.ts";
import type { Cause, Inquiry } from "./cause.ts";

/** Other deadlines may come before a termination's, but not many. */
const mostWakeUps = 200;

export function countdownCauses({ loaded, now }: Inquiry): Cause[] {
  const breached = objectsOf(loaded, podCliques).some(
    ({ status }) =>
      status?.milestones && conditionOf(status, "MinAvailableBreached")?.status === "True",
  );
  const due = breached ? nextTermination(loaded.snapshot, now) : undefined;
  if (!due) return [];
  const when = due.at > now ? `in ${lapse(due.at - now)}` : "now";
  const scope = due.action.recycles?.replace("-", " ");
  const sooner = conditionOf(loaded.snapshot.set.status, "StaleGangEviction")
    ? ". If a pod lacks a node, KAI may evict the gang sooner"
    : "";
  return [
    {
      code: "TerminationCountdown",
      summary: `Gang termination is due ${when}: every pod of that ${scope} will restart`,
      evidence: `It comes once ${due.action.reason}${sooner}`,
      advice: "Get it back to minAvailable before then, or raise the template's terminationDelay.",
    },
  ];
}

/** Asks the planner what it will do, at each time that it means to wake, if nothing changes. */
function nextTermination(
  snapshot: Snapshot,
  now: number,
): { readonly at: number; readonly action: Action } | undefined {
  let at = now;
  for (let wakeUps = 0; wakeUps < mostWakeUps && at < Infinity; wakeUps++) {
    const { work, wakeAt } = planSet(snapshot, at);
    for (const action of unroll<Action>(work)) if (action.recycles) return { at, action };
    at = wakeAt;
  }
  return undefined;
}
