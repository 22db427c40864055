/** The restart policy of a scaling group. */
import type { Outcome } from "../actions/actions.ts";
import { baselineOf, failureIn } from "../clique/restart-baseline.ts";
import { type CliqueSummary, isOutdated } from "../counts/clique.ts";
import type { Totals } from "../counts/totals.ts";
import { sumOf } from "../data/collections.ts";
import { historyOf, type RestartHistory } from "../restart/history.ts";
import { activityIn } from "../restart/old-pods.ts";
import { planRestart } from "../restart/plan.ts";
import type { GroupReplicaNode } from "../snapshot/tree.ts";
import type { CliqueView } from "../snapshot/views.ts";
import { isScaled } from "../spec/context.ts";
import { hasPolicy, restartStateOf } from "../spec/restart-policy.ts";
import { hashOf } from "../spec/templates.ts";
import type { GroupContext } from "./context.ts";
import { commitIncarnation, type Restartable } from "./restart.ts";

export interface MembersUnderPolicy {
  readonly members: readonly CliqueSummary[];
  /** When their restart state goes stale. */
  readonly wakeAt: number;
  /** Its pods are of an incarnation that a policy or a request raised. */
  readonly wasRestarted: boolean;
}

/** Gives the members of one group replica their `restart`. */
export function underRestartPolicy(
  { replica, role, view }: GroupContext,
  node: GroupReplicaNode,
  members: readonly CliqueSummary[],
  now: number,
): MembersUnderPolicy {
  const { resolved, restart: inherited, step } = replica;
  const shared = members.filter(({ context }) => !context.incarnation.alone);
  const incarnation = Math.max(0, ...shared.map(({ context }) => context.incarnation.value));
  const wasRestarted = incarnation > 0 && historyOf(viewsOf(members)).incarnation === incarnation;
  const active = hasPolicy(role.template) && !resolved.frozen;
  if (!active && !inherited.scope && !wasRestarted)
    return { members, wakeAt: Infinity, wasRestarted };

  // Until a gang is bound whole, the gang scheduler may take its pods back.
  const placed = members.every(
    ({ context, view, count, minimum }) =>
      view &&
      count.scheduled >= minimum &&
      (isScaled(context) || replica.baseScheduled) &&
      (!step?.quotas.has(context.name) || step.placed),
  );
  const pending = sumOf(members, ({ count }) => count.pending);
  const state = active
    ? restartStateOf("group-replica", role.template, {
        restarts: historyIn(members).count,
        placed,
        pending,
      })
    : { ...inherited, started: inherited.started && placed };
  const { oldUntil } = activityIn(resolved, view, node.cliques.values(), incarnation);
  const restart = {
    ...state,
    awaitsOldPods: inherited.awaitsOldPods || now < oldUntil,
    restartedAlone: wasRestarted && incarnation > replica.incarnation.value,
  };
  const lost = active && !state.spent ? lostMembers(members) : [];
  return {
    members: members.map((member) => {
      const withheld = member.context.withheld || lost.includes(member);
      return { ...member, context: { ...member.context, restart, withheld } };
    }),
    wakeAt: now < oldUntil ? oldUntil : Infinity,
    wasRestarted,
  };
}

/** `totals` are its members'. A failure stays in them only if it is left to the set's policy. */
export function planGroupReplicaRestart(
  { replica, role, indices }: GroupContext,
  unit: Restartable,
  totals: Totals,
  now: number,
): { readonly outcome: Outcome; readonly totals: Totals } {
  const { name, members } = unit;
  const [lost] = lostMembers(members);
  const deletion = lost && failureIn(lost, now, `PodClique ${lost.context.name} was deleted`);
  // An update writes to the first outdated member, so of the two writes only one can land.
  const ordered = members.toSorted((a, b) => Number(isOutdated(b)) - Number(isOutdated(a)));
  const active = hasPolicy(role.template);
  const isHeld = (): boolean =>
    replica.held ||
    indices.rank(members[0]?.context.member?.index ?? 0) <
      (replica.partitions.get(role.name)?.count ?? 0);
  const { outcome, degraded } = planRestart(
    replica.resolved,
    {
      name,
      scope: "group-replica",
      fields: role.template,
      views: viewsOf(ordered),
      history: historyIn(members),
      highestIncarnation: Math.max(...members.map((member) => member.highestIncarnation)),
      failure: active ? (totals.failure ?? deletion) : undefined,
      outdated: active && members.some(isOutdated) && !isHeld(),
      raise: (view, incarnation) => commitIncarnation(unit, view, incarnation),
    },
    now,
  );
  return { outcome, totals: active ? { ...totals, failure: undefined, degraded } : totals };
}

function viewsOf(members: readonly CliqueSummary[]): CliqueView[] {
  return members.flatMap(({ view }) => view ?? []);
}

/** Counted by the revision that it runs, so an edit that is held back gives it no new budget. */
function historyIn(members: readonly CliqueSummary[]): RestartHistory {
  const revision = members.map(({ buckets, template, context }) => [
    (buckets[0] ?? template).hash,
    context.size.replicas,
  ]);
  return historyOf(viewsOf(members), hashOf(revision.join()));
}

/** A PodClique takes its baseline with it, but its peers' show that it was there. */
function lostMembers(members: readonly CliqueSummary[]): CliqueSummary[] {
  if (!members.some((member) => baselineOf(member)?.started)) return [];
  return members.filter(({ node: { clique, live } }) => {
    if (clique) return clique.terminating && !clique.finalizers.includes("orphan");
    // Orphaned pods run on, and its successor adopts them.
    return live.values().every((slot) => slot.every((pod) => pod.controller));
  });
}
