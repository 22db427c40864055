/** A claim that is deleted while pods hold it stays terminating, and no new pod can use it. */
import type { PodCliqueSetStatus } from "../../api/index.ts";
import type { Announcement } from "../actions/actions.ts";
import { conditionOf, type Verdict } from "../data/conditions.ts";
import type { SetView } from "../snapshot/views.ts";

export function describeTerminating(claim: string): string {
  return `ResourceClaim ${claim} was deleted while in use: no new pod can have it until the pods that hold it are gone`;
}

export function blockedVerdict(claim: string | undefined): Verdict | undefined {
  return claim === undefined ? undefined : ["True", "ClaimTerminating", describeTerminating(claim)];
}

/** The event for a status that names a claim for the first time. */
export function announceBlocked(set: SetView, next: PodCliqueSetStatus): Announcement | undefined {
  const { reason, message } = conditionOf(next, "Blocked") ?? {};
  if (!reason || !message || message === conditionOf(set.status, "Blocked")?.message)
    return undefined;
  return { on: set, type: "Warning", reason, message };
}
