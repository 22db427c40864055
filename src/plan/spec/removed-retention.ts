/** No record holds a retention policy, so that of a removed clique is read off the claims that it has. */
import type { DefaultedSet } from "../../api/defaults.ts";
import type { CliqueTemplate } from "../../api/index.ts";
import { Annotation } from "../../api/labels.ts";
import { groupBy } from "../data/collections.ts";
import { locateClique, type SetShape } from "../snapshot/shape.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import { isOwnedBy } from "../snapshot/views.ts";
import { cliqueOfClaim } from "../snapshot/volume-claims.ts";

export type RetentionPolicy = NonNullable<CliqueTemplate["persistentVolumeClaimRetentionPolicy"]>;

/** By clique. Delete only if all of its claims in use say so. */
export function retentionOfRemoved(
  { set: owner, volumeClaims }: Snapshot,
  { spec }: DefaultedSet,
  shape: SetShape,
): ReadonlyMap<string, RetentionPolicy> {
  const removed = [...shape.standalone, ...shape.groups.flatMap((it) => it.cliqueNames)].filter(
    (name) => !spec.template.cliques.some((it) => it.name === name),
  );
  if (removed.length === 0) return new Map();
  const inUse = volumeClaims.values().filter((it) => Annotation.claimedBy in it.annotations);
  const byRole = groupBy(inUse, (it) => locateClique(shape, cliqueOfClaim(it))?.clique);
  const deleteIf = (all: boolean | undefined) => (all ? "Delete" : "Retain");
  return new Map(
    removed.map((name): [string, RetentionPolicy] => {
      const claims = byRole.get(name);
      const whenScaled = claims?.every((it) => it.annotations[Annotation.whenScaled] === "Delete");
      const whenDeleted = claims?.every((it) => isOwnedBy(it, owner));
      return [name, { whenScaled: deleteIf(whenScaled), whenDeleted: deleteIf(whenDeleted) }];
    }),
  );
}
