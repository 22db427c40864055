import { clip } from "../../plan/data/text.ts";
import type { PlacementResult } from "../../plan/snapshot/views.ts";
import type { Gang } from "./gang.ts";
import { membershipIn } from "./problem.ts";
import { isShort, placedPods } from "./standing.ts";
import { isBound } from "./trials.ts";
import type { Waiting } from "./turns.ts";

const extrasReason = "ExtraPodsWaiting";

/** What to say of a gang now. While its turn is yet to come, what was said last stands. */
export function verdictOf(gang: Gang, now: number): PlacementResult {
  const { score, waiting } = gang.verdict;
  const refused = (outlook: string): PlacementResult => {
    const cause = clip(gang.lastRefusal ?? "its pods were not all bound in time", 400);
    return { score, waiting: { reason: "PlacementRefused", message: `${outlook}; ${cause}` } };
  };
  if (gang.trial?.failed || now < gang.restUntil) {
    return refused("gave back its nodes, and will try again");
  }
  if (!isShort(gang.standing)) {
    const anyRefused = placedPods(gang.standing).some(({ occupant }) => occupant.refusal);
    if (isBound(gang.standing)) return { score, waiting: waitOfExtras(gang, anyRefused) };
    return anyRefused ? refused("will try other nodes") : { score };
  }
  if (!gang.request.releasable) return { score };
  const reason = gang.turns[0]?.crowd?.setback.waiting;
  if (reason === undefined) return { score, waiting };
  return gang.avoid.size > 0 ? refused("has no other node to try") : { score, waiting: reason };
}

/** Waits that end by themselves are left out, since saying so would cost writes in every rollout. */
function waitOfExtras(gang: Gang, anyRefused: boolean): Waiting | undefined {
  const but = (text: string): Waiting => ({
    reason: extrasReason,
    message: `its minimum is scheduled, but ${clip(text, 400)}`,
  });
  const stuck = gang.turns.find((turn) => turn.crowd?.setback.waiting.reason === "Unschedulable");
  if (gang.lastRefusal && (anyRefused || (stuck && gang.avoid.size > 0))) {
    return but(gang.lastRefusal);
  }
  const [group] = stuck?.lot.keys() ?? [];
  if (stuck?.crowd && group) {
    return but(
      `a pod of ${membershipIn(group)?.role} waits: ${stuck.crowd.setback.waiting.message}`,
    );
  }
  const { waiting } = gang.verdict;
  const undecided =
    gang.gatheringSince !== undefined || gang.turns.some(({ state }) => state === "due");
  return undecided && waiting?.reason === extrasReason ? waiting : undefined;
}
