/** Carries out the verdict of a backend that admits gangs, and may evict them. */

import { type Action, doing, idle, type Outcome } from "../actions/actions.ts";
import { type PodGroup, podsIn } from "../counts/podgroups.ts";
import { mergePatch, sameJson } from "../data/json.ts";
import { deletePod } from "../objects/pod.ts";
import { type GangNode, resourceKey } from "../snapshot/tree.ts";
import { childOf } from "../snapshot/views.ts";
import type { ResolvedSpec } from "../spec/resolve.ts";
import type { WaitReason } from "./status.ts";

export interface AdmissionPlan {
  /** Undefined if the gang may run. */
  readonly waitReason?: WaitReason;
  readonly outcome: Outcome;
}

const admitted: AdmissionPlan = { outcome: idle };

export function planAdmission(
  { backend }: ResolvedSpec,
  gang: string,
  podGroups: readonly PodGroup[],
  node: GangNode,
  now: number,
): AdmissionPlan {
  const { resource, admission } = backend.gangObjects ?? {};
  if (!resource || !admission) return admitted;
  const target = childOf(node.gang, node.owned.get(resourceKey(resource, gang)));
  const stored = target?.body.status;
  const verdict = admission.verdict(target?.body ?? {});
  const waitReason = verdict.state === "Admitted" ? undefined : verdict;
  if (!target) return { waitReason, outcome: idle };

  const evicted = verdict.state === "Evicted";
  const reason = `${backend.name} has evicted its gang ${gang}`;
  const work = evicted ? podGroups.flatMap((podGroup) => evict(podGroup, reason)) : [];
  const status = admission.report(stored, {
    ready: podGroups.every(({ count, minimum }) => count.ready >= minimum),
    drained: evicted && !podGroups.some(hasReleasedPods),
    now,
  });
  if (!sameJson(stored, status)) {
    work.push({
      verb: "patch",
      target,
      subresource: "status",
      reason: `${backend.name} must know how the gang is doing`,
      patch: () => ({ status: mergePatch(stored, status) }),
    });
  }
  return { waitReason, outcome: doing(work) };
}

/** Their replacements wait at the gate for the next verdict. */
function evict(podGroup: PodGroup, reason: string): Action[] {
  const { view } = podGroup.clique;
  const released = podsIn(podGroup).filter((pod) => !pod.gated);
  return view ? released.map((pod) => deletePod(view, pod, reason)) : [];
}

/** A terminating pod still holds its devices. */
function hasReleasedPods({ gang, clique: { node } }: PodGroup): boolean {
  const pods = [...node.live.values(), ...node.terminating.values()].flat();
  return pods.some((pod) => pod.gang === gang && !pod.gated);
}
