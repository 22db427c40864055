import { clip } from "../../plan/data/text.ts";
import type { GangVerdict } from "../../plan/snapshot/views.ts";
import type { Gang } from "./gang.ts";
import { isShort, placedPods } from "./standing.ts";

/** What to say of a gang now. While its turn is yet to come, what was said last stands. */
export function verdictOf(gang: Gang, now: number): GangVerdict {
  const { score, waiting } = gang.verdict;
  const refused = (outlook: string): GangVerdict => {
    const cause = clip(gang.lastRefusal ?? "its pods were not all bound in time", 400);
    return { score, waiting: { reason: "PlacementRefused", message: `${outlook}; ${cause}` } };
  };
  if (gang.trial?.failed || now < gang.restUntil) {
    return refused("gave back its nodes, and will try again");
  }
  if (!isShort(gang.standing)) {
    const anyRefused = placedPods(gang.standing).some(({ occupant }) => occupant.refusal);
    return anyRefused ? refused("will try other nodes") : { score };
  }
  if (!gang.request.releasable) return { score };
  const reason = gang.turns[0]?.crowd?.reason;
  if (reason === undefined) return { score, waiting };
  return gang.avoid.size > 0 ? refused("has no other node to try") : { score, waiting: reason };
}
