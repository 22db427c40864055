/** What is left in a set replica of roles that it no longer has. */
import { type Action, doing, idle, type Outcome } from "../actions/actions.ts";
import { withTheirClaims } from "../clique/volume-retention.ts";
import { retiredTotals, type Totals } from "../counts/totals.ts";
import { none, type Rope } from "../data/rope.ts";
import { retireGangs } from "../gang/plan.ts";
import { discard } from "../objects/ensure.ts";
import type { ReplicaNode } from "../snapshot/tree.ts";
import type { ResolvedSpec } from "../spec/resolve.ts";

/** Deletes the node's standalone cliques and groups. `cleanup.ts` deletes what those own. */
export function discardComponents(
  resolved: ResolvedSpec,
  node: ReplicaNode,
  reason = "its set no longer declares it",
): Rope<Action> {
  const { owner } = resolved;
  return withTheirClaims(resolved, node, owner, [
    ...[...node.cliques.values()].flatMap((it) =>
      discard(it.clique, owner, reason, "PodCliqueDelete"),
    ),
    ...[...node.groups.values()].flatMap((it) =>
      discard(it.group, owner, reason, "PodCliqueScalingGroupDelete"),
    ),
  ]);
}

export function retireScaledGangs(resolved: ResolvedSpec, { groups }: ReplicaNode): Rope<Action> {
  return [...groups.values()].map(
    ({ replicas }) =>
      function* (): Generator<Rope<Action>> {
        for (const child of replicas.values()) yield retireGangs(resolved, child, () => false);
      },
  );
}

/** A clique or a group is still here only if no record has its role, so nothing says how to keep it. */
export function clearRemoved(
  resolved: ResolvedSpec,
  node: ReplicaNode,
  held: boolean,
): { readonly outcome: Outcome; readonly totals: Totals } | undefined {
  const { standalone, groups: roles } = resolved;
  const cliques = [...node.cliques].filter(([name]) => !standalone.some((it) => it.name === name));
  const groups = [...node.groups].filter(([name]) => !roles.some((it) => it.name === name));
  if (cliques.length + groups.length === 0) return undefined;
  const left = { ...node, cliques: new Map(cliques), groups: new Map(groups) };
  // A hold keeps what runs, and a gang goes only after its pods.
  const outcome = doing(
    held ? none : discardComponents(resolved, left),
    retireScaledGangs(resolved, left),
  );
  return { outcome: resolved.frozen ? idle : outcome, totals: retiredTotals(resolved, left) };
}
