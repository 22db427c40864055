import { groupReplicaName, scaledGangName } from "../../api/names.ts";
import { combine, doing, idle, wakingAt } from "../actions/actions.ts";
import { withTheirClaims } from "../clique/volume-retention.ts";
import {
  type CliqueSummary,
  isAwaitingAdoption,
  isOutdated,
  mayBeReady,
} from "../counts/clique.ts";
import { hostGangOf } from "../counts/podgroups.ts";
import { countPods, sumCounts } from "../counts/pods.ts";
import { addTotals, retiredTotals } from "../counts/totals.ts";
import { none } from "../data/rope.ts";
import { planGang, retireGangs } from "../gang/plan.ts";
import { ensureOnlyClaims, findMissingClaims } from "../objects/claims.ts";
import { discard, discardOwned } from "../objects/ensure.ts";
import { demandGroupQuota } from "../quota/demand.ts";
import { noCandidates } from "../rollout/component.ts";
import { earliest } from "../rollout/gang-termination.ts";
import { noRevisions } from "../rollout/unit-revisions.ts";
import {
  emptyClique,
  emptyGang,
  type GroupReplicaNode,
  inheritedGangOf,
} from "../snapshot/tree.ts";
import type { Incarnation } from "../snapshot/views.ts";
import { type GroupContext, groupClaims, queuesForRoom } from "./context.ts";
import { planMember, summariseMembers } from "./members.ts";
import { clearStrays } from "./membership.ts";
import { planMove } from "./move.ts";
import { outdatedReplica } from "./outdated-replica.ts";
import { resizeOnDelete, terminate } from "./restart.ts";
import { planGroupReplicaRestart, underRestartPolicy } from "./restart-policy.ts";
import { type GroupReplicas, noGroupReplicas } from "./sum.ts";
import { yieldToBase } from "./yield-room.ts";

export function planGroupReplica(
  group: GroupContext,
  index: number,
  node: GroupReplicaNode,
  now: number,
): GroupReplicas {
  const plan = planMembers(group, index, node, now);
  if (!queuesForRoom(group) || !plan.isEmpty) return plan;
  const waiting = planMembers(group, index, node, now, true);
  const counts = { ...waiting.counts, waiting: 1 };
  return { ...waiting, counts, queued: [plan.outcome] };
}

function planMembers(
  group: GroupContext,
  index: number,
  node: GroupReplicaNode,
  now: number,
  queued = false,
): GroupReplicas & { readonly isEmpty: boolean } {
  const { replica, role, view } = group;
  const { resolved } = replica;
  const { firstScaled = role.template.minAvailable } =
    resolved.shape.groups.find(({ name }) => name === role.name) ?? {};
  const scaledGang = group.base.has(index)
    ? undefined
    : (inheritedGangOf(resolved.owner, groupReplicaName(view.name, index), node, view) ??
      scaledGangName(view.name, index, firstScaled));
  const holder = groupClaims(group);
  const missingClaims = [...group.missingClaims, ...findMissingClaims(holder, index, node.owned)];
  const place = {
    index,
    node,
    scaledGang,
    missingClaims,
    withheld: group.indices.rank(index) >= group.shrinksTo || queued,
  };
  const policy = underRestartPolicy(group, node, summariseMembers(group, place), now);
  const { members } = policy;
  const unit = {
    name: groupReplicaName(view.name, index),
    members,
    restarted: (raised: Incarnation) => summariseMembers(group, place, raised),
  };
  const outdated = members.some((member) => member.view && isOutdated(member));
  const memberState = { awaitsUpdate: outdated, host: hostGangOf(members) };
  const plans = members.map((member) =>
    planMember(member, memberState, group.rollout.minReady, now),
  );
  const strays = clearStrays(resolved, view, node, members);
  const summed = addTotals([...plans.map((plan) => plan.totals), strays.totals]);
  const { outcome: restart, totals } = planGroupReplicaRestart(group, unit, summed, now);

  const all = (test: (member: CliqueSummary) => boolean): boolean =>
    members.every((it) => it.view && test(it));
  const ready = all(({ count, minimum }) => count.ready >= minimum);
  const serving = all((it) => it.count.serving >= it.minimum && !it.view?.notes?.disrupted);
  const available = serving && plans.every((plan) => plan.available);
  const unbreached = plans.every((plan) => !plan.breached);
  const cameBack = plans.every((plan) => plan.wasReady);
  const restarted = members.some(
    ({ context }) => context.incarnation.value > 0 && !context.incarnation.recycles,
  );
  // Neither a pause nor a further edit lifts the shield: it is still the update that broke it.
  const isNew = restarted || (policy.wasRestarted && !outdated) || !group.indices.has(index);
  const replacing = group.rollout.updating && isNew && !cameBack;
  // A member that awaits adoption is given the benefit of the doubt, but its siblings are not.
  const mayBeUnbreached = members.every(
    (it, position) => isAwaitingAdoption(it) || !plans[position]?.breached,
  );
  const allMayBeReady = members.every(mayBeReady);
  const awaitsAdoption = allMayBeReady && !ready;
  const breach = replacing ? undefined : earliest(plans.map((plan) => plan.breach));

  const wasScheduled = plans.every((plan) => plan.wasScheduled);
  const restartedAt = Math.max(...members.map(({ context }) => context.incarnation.value));
  const placingSince =
    restartedAt > replica.incarnation.value && !wasScheduled ? restartedAt : undefined;
  const inPlace = plans.flatMap((plan) => plan.podGroups);
  const { podGroups, ...move } = planMove(unit, inPlace, { breach, placingSince }, now);
  const moving = now < move.sparedUntil;
  const own = podGroups.filter((podGroup) => podGroup.gang === scaledGang);
  const exists = all(() => true);
  const gangNode = node.gangs.get(scaledGang ?? "") ?? emptyGang;
  const gang =
    scaledGang && own.length > 0 && exists
      ? planGang(replica, scaledGang, own, gangNode, now)
      : idle;
  const lacksGang = scaledGang !== undefined && !gangNode.gang && (own.length > 0 || !exists);
  const old = outdated && !awaitsAdoption ? outdatedReplica(unit, plans, now) : undefined;
  const resize = resizeOnDelete(unit, now);
  const awaitsBase =
    !replica.baseScheduled &&
    scaledGang !== undefined &&
    members.some(({ count }) => count.gated > 0);
  const outcome = combine([
    resize ? idle : restart,
    wakingAt(policy.wakeAt),
    ensureOnlyClaims(resolved, holder, index, node.owned),
    ...(resize ? [doing([resize])] : plans.map((plan) => plan.outcome)),
    strays.outcome,
    awaitsBase && queuesForRoom(group) ? doing(yieldToBase(members)) : idle,
    demandGroupQuota(members, role, outdated),
    gang,
    doing(retireGangs(resolved, node, (name) => name === scaledGang && own.length > 0)),
    wakingAt(breach && now < breach.dueAt ? breach.dueAt : Infinity),
    wakingAt(Math.min(old?.wakeAt ?? Infinity, move.wakeAt)),
  ]);

  return {
    outcome,
    wakeAt: outcome.wakeAt,
    totals: lacksGang ? { ...totals, missingGangs: 1 } : totals,
    counts: {
      present: 1,
      scheduled: Number(all(({ count, minimum }) => count.scheduled >= minimum)),
      wasScheduled: Number(wasScheduled),
      unschedulable: Number(plans.some((plan) => plan.lacksRoom)),
      waiting: Number(awaitsBase),
      // The base gang must not queue behind a replica that waits for it.
      placing: Number(!awaitsBase && isPlacing(members)),
      ready: Number(ready),
      gangless: Number(ready && lacksGang),
      mayBeReady: Number(allMayBeReady),
      serving: Number(serving),
      available: Number(available),
      outdated: Number(outdated),
      expendable: Number(old?.kind === "expendable"),
      unconfirmed: Number(old?.kind === "unconfirmed"),
      unready: Number(old?.kind === "unready"),
      updated: Number(ready && !outdated),
      updatedAvailable: Number(available && !outdated),
      unbreached: Number(unbreached),
      replacing: Number(replacing && !unbreached),
      adopting: Number(mayBeUnbreached && !unbreached && !replacing),
      retiring: Number(
        group.rollout.updating && members.some(({ live, count }) => live > count.pods),
      ),
      failing: Number(breach !== undefined),
      moving: Number(moving),
    },
    podGroups: podGroups.filter((podGroup) => podGroup.gang !== scaledGang),
    candidates: old ? { ...noCandidates, [old.kind]: [old.unit] } : noCandidates,
    lastCreatedAt: Math.max(...members.map(({ count }) => count.lastCreatedAt)),
    lastArrivedAt: Math.max(...members.map(({ count }) => count.lastArrivedAt)),
    waitingFor: outdated ? undefined : totals.waitingFor,
    revisions: old?.kind === "serving" ? new Map([[old.unit.revision, 1]]) : noRevisions,
    overdue: breach && breach.dueAt <= now && !moving ? terminate(unit, breach, now) : none,
    beyond: none,
    queued: none,
    isEmpty: restarted && !outdated && !ready && all(({ count }) => count.pods === 0),
  };
}

function isPlacing(members: readonly CliqueSummary[]): boolean {
  const released = members.some(({ count }) => count.pods > count.atAnyGate);
  return released && members.some(({ count, minimum }) => count.scheduled < minimum);
}

export function retireGroupReplica(
  { replica, role, view }: GroupContext,
  node: GroupReplicaNode,
): GroupReplicas {
  const { resolved } = replica;
  const reason = "its group no longer needs that replica";
  const work = [
    ...[...node.cliques.values()].flatMap(({ clique }) =>
      discard(clique, view, reason, "PodCliqueDelete"),
    ),
    ...discardOwned([], node.owned, view),
  ];
  const outcome = resolved.frozen
    ? idle
    : doing(
        withTheirClaims(resolved, node, view, work),
        retireGangs(resolved, node, () => false),
      );
  const { pods } = sumCounts(
    [...node.cliques.values()].flatMap((it) => countPods(resolved, it).buckets),
  );
  const totals = { ...retiredTotals(resolved, node), pods };
  const outdated = role.members.some(({ name, latest }) =>
    countPods(resolved, node.cliques.get(name) ?? emptyClique).buckets.some(
      ({ hash }) => hash !== latest.hash,
    ),
  );
  const counts = { ...noGroupReplicas.counts, retiring: outdated ? totals.unsettled : 0 };
  return { ...noGroupReplicas, outcome, totals, counts };
}
