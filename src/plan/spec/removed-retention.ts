/** No record holds a retention policy, so that of a removed clique is read off the claims that it has. */
import type { DefaultedSet } from "../../api/defaults.ts";
import type { CliqueTemplate } from "../../api/index.ts";
import { Annotation } from "../../api/labels.ts";
import type { FoldResult, PlanCache } from "../data/cache.ts";
import { locateClique } from "../snapshot/shape.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import { isOwnedBy } from "../snapshot/views.ts";
import { cliqueOfClaim, type VolumeClaimView } from "../snapshot/volume-claims.ts";

export type RetentionPolicy = NonNullable<CliqueTemplate["persistentVolumeClaimRetentionPolicy"]>;

type Policies = ReadonlyMap<string, RetentionPolicy>;

interface Found extends FoldResult {
  readonly policies: Policies;
}

const nothing: Found = { policies: new Map() };

/** By clique. Delete only if all of its claims in use say so. */
export function retentionOfRemoved(
  { set: owner, review: { shape }, volumeClaims }: Snapshot,
  cache: PlanCache,
  { spec }: DefaultedSet,
): Policies {
  if (!shape || volumeClaims.size === 0) return nothing.policies;
  const kept = new Set(spec.template.cliques.map(({ name }) => name));
  const known = [...shape.standalone, ...shape.groups.flatMap((it) => it.cliqueNames)];
  if (known.every((name) => kept.has(name))) return nothing.policies;
  const leaf = (claim: VolumeClaimView): Found => {
    const { annotations } = claim;
    const role = locateClique(shape, cliqueOfClaim(claim))?.clique;
    if (!role || kept.has(role) || !(Annotation.claimedBy in annotations)) return nothing;
    const policy = policyOf(
      annotations[Annotation.whenScaled] === "Delete",
      isOwnedBy(claim, owner),
    );
    return { policies: new Map([[role, policy]]) };
  };
  return cache.fold(volumeClaims, {
    name: "removedRetention",
    inputs: [spec, shape, owner.uid],
    now: 0,
    hasCheapLeaves: true,
    leaf,
    merge,
  }).policies;
}

function merge(parts: readonly Found[]): Found {
  const policies = new Map<string, RetentionPolicy>();
  for (const [role, policy] of parts.flatMap((it) => [...it.policies])) {
    const bothDelete = (field: keyof RetentionPolicy): boolean =>
      policy[field] === "Delete" && policies.get(role)?.[field] !== "Retain";
    policies.set(role, policyOf(bothDelete("whenScaled"), bothDelete("whenDeleted")));
  }
  return policies.size > 0 ? { policies } : nothing;
}

function policyOf(whenScaled: boolean, whenDeleted: boolean): RetentionPolicy {
  return {
    whenScaled: whenScaled ? "Delete" : "Retain",
    whenDeleted: whenDeleted ? "Delete" : "Retain",
  };
}
