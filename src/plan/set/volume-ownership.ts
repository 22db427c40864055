/** `whenDeleted`: the set owns the claims that are to go with it, whether or not a pod has them now. */
import { type Action, combine, idle, type Outcome } from "../actions/actions.ts";
import { batchedByKind } from "../actions/batches.ts";
import { giveClaimTo, isManaged, retentionPolicyOf } from "../objects/volume-claim.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import { isOwnedBy } from "../snapshot/views.ts";
import { cliqueOfClaim, type VolumeClaimView } from "../snapshot/volume-claims.ts";
import type { ResolvedSpec } from "../spec/resolve.ts";

export function ownVolumeClaims({ volumeClaims }: Snapshot, resolved: ResolvedSpec): Outcome {
  if (resolved.frozen || volumeClaims.size === 0) return idle;
  return resolved.cache.fold<VolumeClaimView, Outcome>(volumeClaims, {
    name: "volumeOwnership",
    inputs: [resolved],
    now: 0,
    leaf: (claim) => batchedByKind(ownership(claim, resolved), "whenDeleted"),
    merge: combine,
  });
}

/** The claims of a role that has left the template stay as they were. */
function ownership(claim: VolumeClaimView, resolved: ResolvedSpec): Action[] {
  const { owner } = resolved;
  const policy = retentionPolicyOf(resolved, cliqueOfClaim(claim));
  if (!policy || claim.terminating || !isManaged(claim)) return [];
  if (policy.whenDeleted !== "Delete") {
    const reason = "it is to outlive its set";
    return isOwnedBy(claim, owner) ? [giveClaimTo(claim, undefined, owner, reason)] : [];
  }
  const reason = "it is to be deleted with its set";
  return claim.controller ? [] : [{ ...giveClaimTo(claim, owner, owner, reason), adoptBy: owner }];
}
