/** Gives a clique's pods their PersistentVolumeClaims, and holds back those that can't have them yet. */
import { persistentVolumeClaims } from "../../api/kubernetes/index.ts";
import { idle, type Outcome } from "../actions/actions.ts";
import { batched, batchSize } from "../actions/batches.ts";
import type { CliqueSummary } from "../counts/clique.ts";
import type { Fold } from "../data/cache.ts";
import { join, type Rope, take } from "../data/rope.ts";
import { hasOurKindOfOwner } from "../objects/ensure.ts";
import { claimNameAt, createVolumeClaim } from "../objects/volume-claim.ts";
import type { CliqueNode } from "../snapshot/tree.ts";
import { type BaseView, type CliqueView, isOwnedBy, type PodView } from "../snapshot/views.ts";
import type { VolumeClaimView } from "../snapshot/volume-claims.ts";
import { hasVolumeClaims, type PodTemplate } from "../spec/templates.ts";

/** A pod that is to be made, or to be placed. */
export interface NeededPod {
  readonly index: number;
  readonly template: Pick<PodTemplate, "volumeClaimTemplates">;
}

/** What keeps a pod from being made with one of its claims. */
export type VolumeWait =
  | { readonly claim: string; readonly state: "missing" | "terminating" }
  | { readonly claim: string; readonly state: "held"; readonly holder: PodView };

/** A pod that had this index, and whose object is still there. */
export function lingeringAt(node: CliqueNode, index: number): PodView | undefined {
  return (node.terminating.get(index) ?? node.stopped.get(index))?.[0];
}

/** `set` is the only owner of ours that lets a claim stay. */
function isLeaving(claim: VolumeClaimView, set: BaseView): boolean {
  const isDoomed = hasOurKindOfOwner(claim) && !isOwnedBy(claim, set);
  return claim.terminating || isDoomed || claim.notes?.disrupted === true;
}

export function volumeWaitIn(
  set: BaseView,
  node: CliqueNode,
  { index, template }: NeededPod,
): VolumeWait | undefined {
  for (const entry of template.volumeClaimTemplates ?? []) {
    const claim = claimNameAt(node.clique?.name ?? "", index, entry);
    const holder = lingeringAt(node, index);
    if (holder) return { claim, state: "held", holder };
    const view = node.volumeClaims.get(index)?.find(({ name }) => name === claim);
    if (!view) return { claim, state: "missing" };
    if (isLeaving(view, set)) return { claim, state: "terminating" };
  }
  return undefined;
}

export function describeVolumeWait(wait: VolumeWait): string {
  const claim = `${persistentVolumeClaims.kind} ${wait.claim}`;
  if (wait.state === "held")
    return `${claim} stays with pod ${wait.holder.name} until that is gone`;
  return `${claim} ${wait.state === "missing" ? "does not exist yet" : "is being deleted"}`;
}

/** For the next pods, so that claims never run far ahead, and for those that wait for a node. */
export function createVolumeClaims(
  summary: CliqueSummary,
  view: CliqueView,
  next: readonly NeededPod[],
): Outcome {
  const { context, node } = summary;
  const { frozen, makesVolumeClaims } = context.replica.resolved;
  const needy = [...next, ...unscheduledPods(summary)].filter((it) => hasVolumeClaims(it.template));
  if (frozen || !makesVolumeClaims || needy.length === 0) return idle;
  return batched(`create ${persistentVolumeClaims.kind} ${context.role.name}`, [
    function* () {
      for (const { index, template } of needy) {
        const stored = new Set(node.volumeClaims.get(index)?.map(({ name }) => name));
        for (const entry of template.volumeClaimTemplates ?? []) {
          if (stored.has(claimNameAt(view.name, index, entry))) continue;
          yield createVolumeClaim(context, view, index, entry);
        }
      }
    },
  ]);
}

const unscheduled: Fold<readonly PodView[], { wakeAt?: never; readonly pods: Rope<PodView> }> = {
  name: "unscheduledPods",
  inputs: [],
  now: 0,
  leaf: (pods) => ({ pods: pods.filter((pod) => !pod.scheduled) }),
  merge: (parts) => ({ pods: join(parts.map((part) => part.pods)) }),
};

/** Kubernetes protects no claim for a pod without a node, so such a pod may lose one. */
function unscheduledPods(summary: CliqueSummary): NeededPod[] {
  const { context, node, count } = summary;
  if (count.scheduled === count.pods || !runsWithClaims(summary)) return [];
  const { pods } = context.replica.resolved.cache.fold(node.live, unscheduled);
  return take(pods, batchSize).flatMap(({ index, hash }) => {
    const template = context.role.byHash.get(hash);
    return template ? [{ index, template }] : [];
  });
}

function runsWithClaims({ context, buckets }: CliqueSummary): boolean {
  return buckets.some(({ hash }) => hasVolumeClaims(context.role.byHash.get(hash)));
}

/**
 * Its pods with claims at `index` and above, in order. Their data goes with their index, so these are
 * the ones that a smaller size or the end of a surge takes, however healthy.
 */
export function podsWithClaimsFrom(summary: CliqueSummary, index: number): PodView[] {
  const { context, node, view } = summary;
  if (!runsWithClaims(summary)) return [];
  return node.live
    .valuesFrom(index)
    .flat()
    .filter((pod) => isOwnedBy(pod, view) && hasVolumeClaims(context.role.byHash.get(pod.hash)));
}
