/** Which revision a PodClique holds, and so makes its pods from. */

import { isUnpacked, type Running } from "../counts/clique.ts";
import type { PodBucket } from "../counts/pods.ts";
import { inheritedMetadata } from "../objects/clique.ts";
import { declaredSize } from "../snapshot/sizes.ts";
import { type CliqueView, type Incarnation, isUpdating } from "../snapshot/views.ts";
import type { ReplicaContext } from "../spec/context.ts";
import type { ResolvedSpec, Role } from "../spec/resolve.ts";
import type { CliqueRevision, CliqueSize, PodTemplate } from "../spec/templates.ts";

export function latestOf(role: Role): CliqueRevision {
  return { template: role.latest, size: role.template.spec };
}

/** A standalone clique takes a new template at once, but under Coherent only in its turn. */
export function standaloneTemplate(
  { held, resolved, partitions }: ReplicaContext,
  role: Role,
  { view, buckets }: Running,
): PodTemplate {
  if (!view) return held ? role.stable.template : role.latest;
  if (held) return heldTemplate(role, view, buckets);
  if (restartsWhole(resolved, role, buckets)) return runningTemplate(role, view, buckets);
  const hadItsTurn = partitions.has(role.name) && view.hash === role.latest.hash;
  const awaitsTurn = resolved.strategy === "Coherent" && !isUpdating(view.status) && !hadItsTurn;
  return awaitsTurn && !isIdle(view, buckets) ? runningTemplate(role, view, buckets) : role.latest;
}

/** Whether a standalone clique's pods can take the template only all at once. */
export function restartsWhole(
  { repacksWhole }: ResolvedSpec,
  role: Role,
  buckets: readonly PodBucket[],
): boolean {
  return repacksWhole && (isUnpacked(role, buckets, "set") || isUnpacked(role, buckets, "clique"));
}

/** Whether a group replica that restarts takes the latest revision. An update committed before a hold goes through. */
export function movesOn(
  { held, resolved }: Pick<ReplicaContext, "held" | "resolved">,
  { recycles }: Incarnation,
  served: boolean,
): boolean {
  return recycles === 0 || (!held && (served || resolved.strategy === "OnDelete"));
}

export interface MemberContext {
  readonly replica: ReplicaContext;
  /** Its group replica's. */
  readonly incarnation: Incarnation;
  /** What its group runs, while that must stay on one revision. */
  readonly pinned: CliqueRevision | undefined;
  /** A replica of its group has been available on the latest revision. */
  readonly served: boolean;
}

/** A member changes only as its group replica restarts, so that a replaced pod matches its peers. */
export function memberRevision(
  { replica, incarnation, pinned, served }: MemberContext,
  role: Role,
  { view, buckets }: Running,
): CliqueRevision {
  const { held, resolved } = replica;
  if (!view) return pinned ?? (held ? role.stable : latestOf(role));
  const onDelete = resolved.strategy === "OnDelete";
  const restarting = view.incarnation.value < incarnation.value && !resolved.frozen;
  if (restarting && movesOn(replica, incarnation, served)) return latestOf(role);

  const size = runningSize(role, view);
  if (held) return { template: heldTemplate(role, view, buckets), size };
  if (onDelete || isIdle(view, buckets)) return { template: role.latest, size };
  return { template: runningTemplate(role, view, buckets), size };
}

/** A member's PodClique is the record of the size that it was last given. */
export function runningSize({ template }: Role, view: CliqueView): CliqueSize {
  const replicas = declaredSize(view);
  if (replicas === undefined || replicas === template.spec.replicas) return template.spec;
  return { replicas, minAvailable: view.spec.minAvailable ?? 1 };
}

function isIdle(view: CliqueView, buckets: readonly PodBucket[]): boolean {
  return view.spec.replicas === 0 && buckets.length === 0;
}

function heldTemplate(role: Role, view: CliqueView, buckets: readonly PodBucket[]): PodTemplate {
  const { template } = role.stable;
  const runsStable = buckets.some((bucket) => bucket.hash === template.hash);
  return runsStable ? template : runningTemplate(role, view, buckets);
}

function runningTemplate(role: Role, view: CliqueView, buckets: readonly PodBucket[]): PodTemplate {
  const hash = buckets[0]?.hash ?? "";
  const unanimous = buckets.every((bucket) => bucket.hash === hash);
  const recorded = (unanimous ? role.byHash.get(hash) : undefined) ?? role.byHash.get(view.hash);
  if (recorded) return recorded;
  // Its record was deleted, or Grove made it before we kept any: the clique is its only copy.
  const { priorityClassName, volumeClaimTemplates, surroundings } = role.latest;
  return {
    ...inheritedMetadata(view),
    podSpec: view.spec.podSpec,
    priorityClassName,
    volumeClaimTemplates,
    surroundings,
    hash: view.hash,
  };
}
