import { type PodCliqueSetStatus, podCliqueSets } from "../../api/index.ts";
import type { Action, Outcome, Patch } from "../../plan/actions/actions.ts";
import { PlanCache } from "../../plan/data/cache.ts";
import { type Rope, unroll } from "../../plan/data/rope.ts";
import { planSet } from "../../plan/set/plan.ts";
import { statusInterval } from "../../plan/status/publish.ts";
import type { MemoryCluster } from "./memory-cluster.ts";

/** The planner needs a handful of passes between two creations or deletions. */
const mostIdlePasses = 200;

/**
 * Plays the real planner forward until it has nothing left to do. In each round it does all that
 * it may, which is the lowest point that the budgets allow, and only then do the new pods turn Ready.
 */
export function simulate(cluster: MemoryCluster, onLowPoint?: () => void): void {
  const cache = new PlanCache();
  let idlePasses = 0;
  const plan = (): Outcome => {
    if (++idlePasses > mostIdlePasses) throw new Error("the plan does not come to rest");
    return planSet(cluster.snapshot, cache, cluster.now);
  };
  const perform = (actions: readonly Action[]): boolean => {
    const done = actions.filter((it) => cluster.perform(it));
    if (done.some(({ verb }) => verb !== "patch")) idlePasses = 0;
    return done.length > 0;
  };
  /** The set's status comes last, so that it shows the low point. */
  const work = (): void => {
    for (let busy = true; busy; ) {
      const actions = foregroundOf(plan().work);
      busy =
        perform(actions.filter((it) => !isSetStatus(it))) ||
        perform(actions.filter((it) => isSetStatus(it) && !onlyNarrates(it)));
    }
  };

  work();
  // Reports cost most and steer nothing, but the set's status waits for the first of them.
  cluster.now += statusInterval;
  perform(foregroundOf(plan().reports));
  for (; ; cluster.now += statusInterval) {
    work();
    onLowPoint?.();
    if (cluster.startPods()) continue;
    const { work: skipped, reports, wakeAt } = plan();
    if (perform(foregroundOf([skipped, reports]))) continue;
    if (wakeAt === Infinity) return;
    cluster.now = Math.max(cluster.now, wakeAt);
  }
}

function foregroundOf(rope: Rope<Action>): Action[] {
  return [...unroll<Action>(rope)].filter((it) => !it.background);
}

function isSetStatus(action: Action): action is Patch {
  return (
    action.verb === "patch" && action.target.resource === podCliqueSets && !!action.subresource
  );
}

/** Each step of an update changes the conditions' messages and its time, which can wait for the end. */
function onlyNarrates(write: Patch): boolean {
  const { conditions: _, updateProgress, ...rest } = write.patch().status as PodCliqueSetStatus;
  const fields = Object.keys({ ...rest, ...updateProgress });
  return updateProgress !== null && fields.every((field) => field === "lastProgressedAt");
}
