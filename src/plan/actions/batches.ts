/**
 * A set may want a hundred thousand claims or Services, and a quota may refuse them all. The executor
 * walks past every refused write whenever it looks for work, so a plan offers only a batch of each
 * sort. Each sort has a batch of its own, so that one which is refused holds back no other.
 */

import { type Rope, unroll } from "../data/rope.ts";
import { type Action, combine, idle, type Outcome } from "./actions.ts";

/** How many missing things a plan offers at once: enough to fill the executor, and no more. */
export const batchSize = 128;

/** `sort` names the writes that would be refused alike. */
export function batched(sort: string, work: Rope<Action>): Outcome {
  return work.length === 0 ? idle : { ...idle, batched: new Map([[sort, work]]) };
}

/** Sorts the writes by their verb and kind. */
export function batchedByKind(actions: readonly Action[], variety = ""): Outcome {
  return combine(
    actions.map((action) => {
      const { resource } = action.verb === "create" ? action : action.target;
      return batched(`${action.verb} ${resource.kind} ${variety}`, [action]);
    }),
  );
}

/**
 * Puts a batch of each sort ahead of the other work. The sorts alternate, so that a tight quota
 * goes to all the claims of a few pods, and not to one claim of many.
 */
export function offerBatches(outcome: Outcome): Outcome {
  const work = inPlace(outcome.work);
  if (outcome.batched.size === 0) return { ...outcome, work };
  function* alternating(): Generator<Action> {
    const sorts = new Set([...outcome.batched.values()].map((it) => unroll<Action>(it)));
    for (let offered = 0; offered < batchSize; offered++) {
      for (const sort of sorts) {
        const next = sort.next();
        if (next.done) sorts.delete(sort);
        else yield next.value;
      }
    }
  }
  return { ...outcome, work: [alternating, work], batched: idle.batched };
}

/** Pods keep their place in the work, so that each gang follows its own. Their sort is their backoff key. */
function inPlace(work: Rope<Action>): Rope<Action> {
  function* firstBatches(): Generator<Action> {
    const offered = new Map<string | undefined, number>();
    const isSpent = (sort: string): boolean => (offered.get(sort) ?? 0) >= batchSize;
    for (const action of unroll<Action>([work], isSpent)) {
      offered.set(action.backoffKey, (offered.get(action.backoffKey) ?? 0) + 1);
      yield action;
    }
  }
  return work.length === 0 ? work : [firstBatches];
}
