/**
 * `whenScaled`. That no pod has a claim's index is no proof of a scale-in: a PodClique that was
 * deleted by hand, or a set that was made again, may just have come back smaller. So a claim names
 * the PodClique that uses it, by UID, and only a scale-in of that very object deletes it.
 */
import { Annotation } from "../../api/labels.ts";
import { type Action, combine, idle, type Outcome } from "../actions/actions.ts";
import { batchedByKind, batchSize } from "../actions/batches.ts";
import type { CliqueSummary } from "../counts/clique.ts";
import { join, none, type Rope, take } from "../data/rope.ts";
import { holds } from "../objects/metadata.ts";
import {
  annotateClaim,
  giveClaimTo,
  inUseBy,
  isManaged,
  retentionPolicyOf,
} from "../objects/volume-claim.ts";
import type { GroupReplicaNode, ReplicaNode } from "../snapshot/tree.ts";
import { type BaseView, type CliqueView, childOf, isOwnedBy } from "../snapshot/views.ts";
import type { VolumeClaimView } from "../snapshot/volume-claims.ts";
import type { ResolvedSpec } from "../spec/resolve.ts";
import { lingeringAt } from "./volume-claims.ts";

interface Sorted {
  readonly wakeAt?: never;
  readonly upkeep: Outcome;
  readonly scaledAway: Rope<{ readonly claim: VolumeClaimView; readonly index: number }>;
}

/** Marks the claims below `target` as in use, and lets go of the others once their pods are gone. */
export function retainVolumeClaims(
  { context, node }: CliqueSummary,
  view: CliqueView,
  target: number,
): Outcome {
  const { resolved, leaving } = context.replica;
  if (resolved.frozen || node.volumeClaims.size === 0) return idle;
  const policy = retentionPolicyOf(resolved, view.name);
  // A removed role is planned until it goes, and its claims are handed to it just before.
  if (leaving || !policy) return idle;
  const marks = inUseBy(view, policy);
  const keep = (claim: VolumeClaimView): Action[] => {
    if (isOwnedBy(claim, view))
      return [giveClaimTo(claim, undefined, view, "its scale-in was called off")];
    const reason = `${view.name} uses it`;
    return holds(claim.annotations, marks) ? [] : [annotateClaim(claim, marks, view, reason)];
  };
  const { upkeep, scaledAway } = resolved.cache.fold<readonly VolumeClaimView[], Sorted>(
    node.volumeClaims,
    {
      name: "volumeClaims",
      inputs: [resolved, view.uid, target],
      now: 0,
      leaf(claims, index) {
        const ours = claims.filter((claim) => isManaged(claim) && !claim.terminating);
        if (index < target) return { upkeep: batchedByKind(ours.flatMap(keep)), scaledAway: none };
        const used = ours.filter((claim) => isClaimedBy(claim, view));
        return { upkeep: idle, scaledAway: used.map((claim) => ({ claim, index })) };
      },
      merge: (parts) => ({
        upkeep: combine(parts.map((part) => part.upkeep)),
        scaledAway: join(parts.map((part) => part.scaledAway)),
      }),
    },
  );
  const letGo = (claim: VolumeClaimView): Action => {
    const reason = "its pod was scaled away";
    if (policy.whenScaled === "Delete" && isDisposable(claim, resolved, view)) {
      const report = { subject: view, eventPrefix: "VolumeClaimDelete" };
      return { ...report, verb: "delete", target: claim, ifUnchanged: true, reason };
    }
    return isOwnedBy(claim, view)
      ? giveClaimTo(claim, undefined, view, reason)
      : annotateClaim(claim, { [Annotation.claimedBy]: null }, view, reason);
  };
  const free = take(scaledAway, batchSize).filter(
    ({ index }) => !node.live.get(index) && !lingeringAt(node, index),
  );
  return combine([upkeep, batchedByKind(free.map(({ claim }) => letGo(claim)))]);
}

function isClaimedBy(claim: VolumeClaimView, clique: CliqueView): boolean {
  return claim.annotations[Annotation.claimedBy] === clique.uid;
}

function isDisposable(claim: VolumeClaimView, { owner }: ResolvedSpec, view: CliqueView): boolean {
  return !claim.controller || isOwnedBy(claim, owner) || isOwnedBy(claim, view);
}

/** `deletions`, which scale `owner`'s cliques and groups in `node` away, once each clique owns the claims that go with it. */
export function withTheirClaims(
  resolved: ResolvedSpec,
  node: ReplicaNode | GroupReplicaNode,
  owner: BaseView,
  deletions: Rope<Action>,
): Rope<Action> {
  if (deletions.length === 0) return none;
  return [
    function* () {
      const first = take<Action>([() => handOverAll(resolved, node, owner)], batchSize);
      yield first.length > 0 ? first : deletions;
    },
  ];
}

function* handOverAll(
  resolved: ResolvedSpec,
  node: ReplicaNode | GroupReplicaNode,
  owner: BaseView,
): Generator<Action> {
  for (const it of node.cliques.values()) {
    const clique = childOf(owner, it.clique);
    if (clique) yield* handOver(resolved, clique, it.volumeClaims.values().flat());
  }
  for (const it of "groups" in node ? node.groups.values() : []) {
    const group = childOf(owner, it.group);
    if (!group) continue;
    for (const replica of it.replicas.values()) yield* handOverAll(resolved, replica, group);
  }
}

function* handOver(
  resolved: ResolvedSpec,
  clique: CliqueView,
  claims: readonly VolumeClaimView[],
): Generator<Action> {
  const policy = retentionPolicyOf(resolved, clique.name);
  for (const claim of claims) {
    const isOurs = isManaged(claim) && isDisposable(claim, resolved, clique);
    if (!isOurs || claim.terminating || !isClaimedBy(claim, clique)) continue;
    const goes =
      (policy ? policy.whenScaled : claim.annotations[Annotation.whenScaled]) === "Delete";
    if (goes === isOwnedBy(claim, clique)) continue;
    const reason = `${clique.name} is being scaled away`;
    yield giveClaimTo(claim, goes ? clique : undefined, resolved.owner, reason);
  }
}
