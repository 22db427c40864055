/** Restarts a group replica as a whole: for an update, or as a gang termination. */

import type { Action, Patch } from "../actions/actions.ts";
import { type CliqueSummary, isResized } from "../counts/clique.ts";
import { none, type Rope } from "../data/rope.ts";
import { desiredClique } from "../objects/clique.ts";
import { rewrite } from "../objects/ensure.ts";
import { asTermination, type Breach, raise } from "../rollout/gang-termination.ts";
import type { CliqueView, Incarnation } from "../snapshot/views.ts";
import { restartWithout } from "./membership.ts";

export interface Restartable {
  readonly name: string;
  readonly members: readonly CliqueSummary[];
  /** Its members as they will be with this incarnation. */
  restarted(raised: Incarnation): readonly CliqueSummary[];
}

/** The one write that condemns its pods. The other members follow the one that it changes. */
export function restart(
  unit: Restartable,
  first: CliqueSummary,
  recycles: number,
  now: number,
): Patch | undefined {
  const highest = Math.max(...unit.members.map((member) => member.highestIncarnation));
  return first.view && commitIncarnation(unit, first.view, raise(highest, recycles, now));
}

export function commitIncarnation(
  unit: Restartable,
  view: CliqueView,
  incarnation: Incarnation,
): Patch | undefined {
  const next = unit.restarted(incarnation).find((member) => member.view === view);
  if (!next?.view) return restartWithout(view, incarnation);
  return {
    ...rewrite(desiredClique(next.context, next.template, next.view), next.view),
    disrupts: true,
  };
}

/** Under OnDelete a lost pod comes back new, and can't join peers of another size or other members. */
export function resizeOnDelete(unit: Restartable, now: number): Action | undefined {
  const resized = unit.members.find(
    (member) => member.view && (isResized(member) || isRegrouped(member)),
  );
  if (!resized) return undefined;
  const { resolved, held } = resized.context.replica;
  const hasLostPod = ({ context, view, live, desired, hasUnownedPods }: CliqueSummary): boolean =>
    view !== undefined && !hasUnownedPods && live < Math.min(desired, context.size.replicas);
  if (resolved.strategy !== "OnDelete" || held || !unit.members.some(hasLostPod)) return undefined;
  const commit = restart(unit, resized, 0, now);
  return (
    commit && {
      ...commit,
      reason: `its group replica ${unit.name} lost a pod, and takes its new shape`,
    }
  );
}

function isRegrouped({ template, context }: CliqueSummary): boolean {
  return template.surroundings.key !== context.role.latest.surroundings.key;
}

export function terminate(unit: Restartable, breach: Breach, now: number): Rope<Action> {
  const first = unit.members.find((member) => member.view);
  const commit = first && restart(unit, first, breach.recycles + 1, now);
  if (!commit) return none;
  const scope = { level: "group-replica", name: unit.name } as const;
  return [asTermination(commit, first.context.replica.resolved, breach, scope)];
}
