/**
 * An autoscaler multiplies by the pods that `/scale` selects, so a set's selector must match one pod
 * of each replica: the first pod of its first clique that is not idle.
 */
import { Label } from "../../api/labels.ts";
import { componentName, memberName } from "../../api/names.ts";
import type { Action, Patch } from "../actions/actions.ts";
import { type CliqueSummary, isCondemned, podsOf } from "../counts/clique.ts";
import type { Indices } from "../data/indices.ts";
import { none, type Rope } from "../data/rope.ts";
import type { ReplicaNode } from "../snapshot/tree.ts";
import type { PodView } from "../snapshot/views.ts";
import type { ResolvedSpec, Role } from "../spec/resolve.ts";

export function representativeOf(
  { name: set, roles, groups }: ResolvedSpec,
  index: number,
  node: ReplicaNode,
  groupBases: ReadonlyMap<string, Indices>,
  firstMembers: ReadonlyMap<string, readonly Role[]>,
): string | undefined {
  const candidates = [...roles.values()].flatMap((role) => {
    const group = groups.find(({ members }) => members.includes(role));
    // The group's first replica may still run other members.
    const running = firstMembers.get(group?.name ?? "") ?? [role];
    return (running.includes(role) ? [role] : running).map((it) => ({ role: it, group }));
  });
  for (const { role, group } of candidates) {
    const groupNode = group && node.groups.get(group.name);
    const [first] = group ? (groupBases.get(group.name) ?? []) : [0];
    if (first === undefined) continue;
    const clique = (group ? groupNode?.replicas.get(first) : node)?.cliques.get(role.name)?.clique;
    if ((clique?.spec.replicas ?? role.template.spec.replicas) === 0) continue;
    return group
      ? memberName(componentName(set, index, group.name), first, role.name)
      : componentName(set, index, role.name);
  }
  return undefined;
}

/** Whether a pod that is created with this index gets the label. */
export function isRepresentative({ context, count }: CliqueSummary, index: number): boolean {
  return (
    index === 0 && count.representatives === 0 && context.replica.representative === context.name
  );
}

/** Moves the label where creating pods did not leave exactly one. */
export function ensureRepresentative(summary: CliqueSummary, target: number): Rope<Action> {
  const { context, node, count } = summary;
  const wanted = Number(context.replica.representative === context.name && count.pods > 0);
  const isComing = count.representatives === 0 && count.pods < target && !node.live.get(0);
  if (count.representatives === wanted || isComing) return none;
  const pods = podsOf(summary).filter((pod) => !isCondemned(summary, pod));
  return count.representatives < wanted
    ? pods.slice(0, 1).map((pod) => label(pod, "true"))
    : pods
        .filter((pod) => pod.representative)
        .slice(wanted)
        .map((pod) => label(pod, null));
}

function label(pod: PodView, value: string | null): Patch {
  return {
    verb: "patch",
    target: pod,
    reason: "one pod stands for each replica in its set's /scale selector",
    patch: () => ({ metadata: { labels: { [Label.representative]: value } } }),
  };
}
