/** Where nothing enforces gangs, keeps a replica that was only partly released off its base gang's room. */

import type { Action } from "../actions/actions.ts";
import type { CliqueSummary } from "../counts/clique.ts";
import { podsWhere } from "../counts/find-pods.ts";
import { none, type Rope } from "../data/rope.ts";
import { deletePod } from "../objects/pod.ts";
import { awaitsBase } from "../spec/context.ts";

/**
 * The base can go down between two of a replica's creates. The pods from before would take the room
 * that it frees, while the rest wait for it. No gate can be added to a pod, so they are made again.
 */
export function yieldToBase(members: readonly CliqueSummary[]): Rope<Action> {
  const isStuck = members.some(
    ({ context, count, desired, minimum }) =>
      awaitsBase(context) && count.gated > 0 && desired - count.gated < minimum,
  );
  if (!isStuck) return none;
  const reason = "it could take the room that its base gang needs";
  return members.map(
    (member) =>
      function* (): Generator<Action> {
        const { view, context } = member;
        if (!view) return;
        const pending = podsWhere(
          member,
          (it) => it.gang === context.homeGang && it.pods > it.scheduled + it.gated,
        );
        for (const pod of pending) yield deletePod(view, pod, reason);
      },
  );
}
