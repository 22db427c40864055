/** What a set's replicas share, and none of them owns: claims, and the identity of the startup order. */
import { Component, Label } from "../../api/labels.ts";
import { combine, doing, idle, type Outcome } from "../actions/actions.ts";
import { claimsAt, setClaims } from "../objects/claims.ts";
import { discardOwned, ensureOwned } from "../objects/ensure.ts";
import { startupIdentity } from "../objects/startup.ts";
import type { Replicas } from "../replica/plan.ts";
import type { OwnedResources } from "../snapshot/tree.ts";
import { layoutKey } from "../spec/layouts.ts";
import type { ResolvedSpec } from "../spec/resolve.ts";
import type { Roles } from "../spec/roles.ts";

const identityParts = new Set<string | undefined>([
  Component.serviceAccount,
  Component.role,
  Component.roleBinding,
  Component.tokenSecret,
]);

function hasOrder({ roles }: Roles): boolean {
  return [...roles.values()].some((role) => role.dependencies.length > 0);
}

/** The last layout with a startup order stays on record for as long as its identity is left. */
export function layoutsBehind(resolved: ResolvedSpec, stored: OwnedResources): string[] {
  const last = hasOrder(resolved) ? undefined : resolved.layouts.former.find(hasOrder);
  const isLeft = [...stored.values()].some((it) => identityParts.has(it.labels[Label.component]));
  return last && isLeft ? [layoutKey(last.name)] : [];
}

/** An init container runs again if its pod's sandbox does, so the identity outlasts the order. */
export function planSharedResources(
  resolved: ResolvedSpec,
  stored: OwnedResources,
  { totals, counts }: Replicas,
): Outcome {
  if (resolved.frozen) return idle;
  const used = totals.identityUsers > 0;
  // Without an order on record it is Grove's, which makes one for every set, and is left alone.
  const hadOrder = resolved.layouts.former.some(hasOrder);
  const wanted = hasOrder(resolved) || (used && hadOrder);
  const atRest = counts.outdated + totals.unsettled === 0;
  const spare = [...(atRest ? stored : [])].filter(([, { labels }]) =>
    identityParts.has(labels[Label.component])
      ? hadOrder && !wanted
      : labels[Label.component] === Component.claim,
  );
  return combine([
    doing(wanted ? ensureOwned(startupIdentity(resolved, stored), stored) : []),
    doing(discardOwned(claimsAt(setClaims(resolved), "all"), new Map(spare), resolved.owner)),
  ]);
}
