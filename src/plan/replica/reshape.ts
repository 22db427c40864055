/**
 * What a set replica does in its turn besides replacing units: it restarts what must be packed anew,
 * takes the latest layout, and lets its removed roles go once the rest no longer needs them.
 */
import { Annotation } from "../../api/labels.ts";
import type { Action, Patch } from "../actions/actions.ts";
import type { Totals } from "../counts/totals.ts";
import { none, type Rope } from "../data/rope.ts";
import { layoutAnnotations } from "../objects/metadata.ts";
import { raise } from "../rollout/gang-termination.ts";
import type { ComponentPlan, LiveComponent } from "../rollout/plan-component.ts";
import type { Reshape } from "../rollout/turns.ts";
import type { ReplicaNode } from "../snapshot/tree.ts";
import type { ReplicaContext } from "../spec/context.ts";
import { layoutOf } from "../spec/layouts.ts";
import type { ComponentRole } from "../spec/roles.ts";
import { roleFailsAt } from "./failed-roles.ts";
import { type ComponentView, type ReplicaLayout, viewOf } from "./layout.ts";
import { discardComponents } from "./removed.ts";

export interface PlannedRole {
  readonly role: ComponentRole;
  readonly plan: ComponentPlan;
}

export interface ReshapeInput {
  readonly context: ReplicaContext;
  readonly layout: ReplicaLayout;
  readonly node: ReplicaNode;
  readonly parts: readonly PlannedRole[];
  readonly totals: Totals;
}

/** Undefined if the replica has the latest layout, and no pod that must be packed anew. */
export function reshapeOf(input: ReshapeInput, now: number): Reshape | undefined {
  const { context, layout, totals } = input;
  const { name, from, leaving, views } = layout;
  const { latest } = context.resolved.layouts;
  const restarts = restartsOf(input, now);
  const moved = name === latest;
  const unmarked = views.filter((view) => layoutOf(view) !== latest);
  const marked = views.some((view) => Annotation.previousLayout in view.annotations);
  if (moved && !marked && leaving.size + unmarked.length + restarts.length === 0) return undefined;

  const begun = marked || (moved && leaving.size + unmarked.length > 0);
  const { failed, wakeAt } = failedRoles(input, now);
  if (unmarked.length === 0 && moved) return { ...settle(input, failed), restarts, begun, wakeAt };
  // With nothing on a node there is nothing to keep apart from: new roles join the base gang.
  const origin = from?.name ?? (moved || totals.scheduledPods === 0 ? undefined : name);
  const reason = "its set replica takes the template's cliques, groups and startup order";
  const advance = (): Patch[] => unmarked.map((view) => mark(view, latest, origin, reason));
  const removeFailed = failed.length > 0 ? advance : undefined;
  return { restarts, begun, waitingFor: undefined, advance, removeFailed, wakeAt };
}

/** The removed roles that have nothing to lose, and when the next one will. */
function failedRoles(
  { context: { resolved }, layout, node, parts }: ReshapeInput,
  now: number,
): { readonly failed: readonly PlannedRole[]; readonly wakeAt: number } {
  const failed: PlannedRole[] = [];
  let wakeAt = Infinity;
  for (const part of parts) {
    if (!part.plan.live || !layout.leaving.has(part.role)) continue;
    const at = roleFailsAt(part.plan.live, node, resolved.editedAt ?? now);
    if (at <= now) failed.push(part);
    else wakeAt = Math.min(wakeAt, at);
  }
  return { failed, wakeAt };
}

function discard(
  { context: { resolved }, layout, node, parts }: ReshapeInput,
  going: readonly PlannedRole[],
): Rope<Action> {
  // A removed role may hold the only record of a restart, which would then stop half way.
  const staying = parts.filter(({ role }) => !layout.leaving.has(role));
  if (staying.some(({ plan }) => plan.totals.oldIncarnations > 0)) return none;
  const doomed = new Set(going.map(({ role }) => viewOf(resolved, node, role)));
  return discardComponents(resolved, {
    ...node,
    cliques: new Map([...node.cliques].filter(([, it]) => it.clique && doomed.has(it.clique))),
    groups: new Map([...node.groups].filter(([, it]) => it.group && doomed.has(it.group))),
  });
}

function mark(view: ComponentView, name: string, from: string | undefined, reason: string): Patch {
  const metadata = { annotations: layoutAnnotations(name, from) };
  return { verb: "patch", target: view, reason, patch: () => ({ metadata }) };
}

/** Whether its update must wait until the gang scheduler has found the domains that it newly requires. */
export function awaitsDomains(
  { resolved }: ReplicaContext,
  node: ReplicaNode,
  { unpacked }: Totals,
): boolean {
  const { builtInPlacement, strategy, latest } = resolved;
  if (!builtInPlacement || strategy === "OnDelete" || unpacked.set + unpacked.clique === 0)
    return false;
  return ![...node.gangs.values()].some(
    ({ gang }) => gang?.annotations[Annotation.domainsFound] === latest.generationHash,
  );
}

/** Under another scheduler, pods can't move to a domain one by one, as each would follow those still placed. */
function restartsOf({ context, parts, totals }: ReshapeInput, now: number): Patch[] {
  if (!context.resolved.repacksWhole) return [];
  const stale = (level: keyof Totals["unpacked"]): LiveComponent[] =>
    parts.flatMap(({ plan }) => (plan.totals.unpacked[level] > 0 && plan.live) || []);
  const raised = raise(Math.max(context.incarnation.value, totals.highestIncarnation), 0, now);
  const restart = (component: LiveComponent, scope: string, alone: boolean): Patch => ({
    ...component.restart({ ...raised, alone }),
    reason: `${scope} must be packed into one domain`,
    disrupts: true,
  });
  const [first] = stale("set");
  if (first) return [restart(first, `its set replica ${context.name}`, false)];
  return stale("clique").map((it) => restart(it, it.name, true));
}

/** The second half of a turn: new roles start, then removed ones go. */
function settle(
  input: ReshapeInput,
  failed: readonly PlannedRole[],
): Pick<Reshape, "advance" | "removeFailed" | "waitingFor"> {
  const { context, layout, parts } = input;
  const { resolved, name } = context;
  const { joining, leaving, views } = layout;
  const staying = parts.filter(({ role }) => !leaving.has(role));
  const starting = staying.filter(({ role, plan }) => joining.has(role) && !hasStarted(plan.live));
  const rolling = staying.flatMap(({ plan }) => (plan.live?.updating ? plan.live : []));
  const homeless = starting.some(
    ({ plan: { live } }) => live && live.scheduled < live.minimum && live.unschedulable > 0,
  );
  const needsOldRoles = rolling.length > 0 && rolling.every((it) => it.unschedulable === 0);
  const old = parts.filter(({ role }) => leaving.has(role));
  const advance = (maySpare: boolean): Rope<Action> => {
    if (starting.length + old.length === 0) {
      const reason = `${name} has the template's cliques and groups`;
      return views
        .filter((view) => Annotation.previousLayout in view.annotations)
        .map((view) => mark(view, resolved.layouts.latest, undefined, reason));
    }
    const mayGo = starting.length === 0 ? !needsOldRoles : homeless && maySpare;
    // A restart yields to a failed role's removal, and the others' update may wait for that restart.
    const spent = starting.length === 0 ? failed : [];
    const going = old.filter(
      (it) => mayGo || spent.includes(it) || isOfNoUse(it.plan, starting.length > 0),
    );
    return discard(input, going);
  };
  // A failed role may still have pods that serve, and its successor may never start.
  const mayRemove = failed.length > 0 && (starting.length === 0 || homeless);
  const removeFailed = mayRemove ? (): Rope<Action> => discard(input, failed) : undefined;
  const [first] = starting;
  const kept = homeless && old[0]?.plan.live?.name;
  const hint = kept ? `; ${kept} is kept until then: scale it in to free its room` : "";
  const waitingFor =
    first &&
    `the new role ${first.role.name}: ${first.plan.totals.waitingFor ?? "starting"}${hint}`;
  return { advance, removeFailed, waitingFor };
}

/** Until its successor serves, one that has only just lost its pods is worth bringing back. */
function isOfNoUse({ totals, live }: ComponentPlan, awaitsSuccessor: boolean): boolean {
  const mayReturn = live !== undefined && live.unschedulable === 0 && !live.missingClaim;
  return totals.scheduledPods === 0 && !(awaitsSuccessor && mayReturn);
}

/** Its minimum is available, and so is whatever else has room. */
function hasStarted(live: LiveComponent | undefined): boolean {
  if (!live) return false;
  return live.available >= Math.max(live.minimum, live.desired - live.unschedulable);
}
