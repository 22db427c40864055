import { groupReplicaName, scaledGangName } from "../../api/names.ts";
import { combine, doing, idle, wakingAt } from "../actions/actions.ts";
import { isOutdated, mayBeReady, mayProveSound, type Survey } from "../counts/clique.ts";
import { hostGangOf } from "../counts/podgroups.ts";
import { censusOf, total } from "../counts/pods.ts";
import { addTallies, tallyRetired } from "../counts/totals.ts";
import { none } from "../data/rope.ts";
import { homeGangOf } from "../gang/home-gang.ts";
import { planGang, retireGangs } from "../gang/plan.ts";
import { keepOnlyClaims, lackingClaims } from "../objects/claims.ts";
import { discard, discardCompanions } from "../objects/ensure.ts";
import { noCandidates } from "../rollout/component.ts";
import { earliest } from "../rollout/gang-termination.ts";
import { noVintages } from "../rollout/old-revisions.ts";
import { emptyClique, emptyGang, type GroupReplicaNode } from "../snapshot/tree.ts";
import type { Incarnation } from "../snapshot/views.ts";
import { type GroupSite, groupClaims, queuesForRoom } from "./context.ts";
import { planMember, surveyMembers } from "./members.ts";
import { outdatedReplica } from "./outdated-replica.ts";
import { resizeOnDelete, terminate } from "./restart.ts";
import { type GroupReplicas, noGroupReplicas } from "./sum.ts";

export function planGroupReplica(
  group: GroupSite,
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
  group: GroupSite,
  index: number,
  node: GroupReplicaNode,
  now: number,
  queued = false,
): GroupReplicas & { readonly isEmpty: boolean } {
  const { replica, role, view } = group;
  const { blueprint } = replica;
  const { minAvailable } = role.template;
  const scaledGang =
    index >= minAvailable
      ? homeGangOf(blueprint, scaledGangName(view.name, index, minAvailable), node, view)
      : undefined;
  const holder = groupClaims(group);
  const lacking = [...group.lacking, ...lackingClaims(holder, index, node.companions)];
  const place = { index, node, scaledGang, lacking, withheld: index >= group.shrinksTo || queued };
  const members = surveyMembers(group, place);
  const unit = {
    name: groupReplicaName(view.name, index),
    members,
    restarted: (raised: Incarnation) => surveyMembers(group, place, raised),
  };
  const outdated = members.some((member) => member.view && isOutdated(member));
  const fellowship = { awaitsUpdate: outdated, host: hostGangOf(members) };
  const plans = members.map((member) => planMember(member, fellowship, group.pace.minReady, now));
  const tally = addTallies(plans.map((plan) => plan.tally));

  const all = (test: (member: Survey) => boolean): boolean =>
    members.every((it) => it.view && test(it));
  const ready = all(({ count, minimum }) => count.ready >= minimum);
  const serving = all((it) => it.count.serving >= it.minimum && !it.view?.notes?.disrupted);
  const available = serving && plans.every((plan) => plan.mature);
  const unbreached = plans.every((plan) => !plan.breached);
  const cameBack = plans.every((plan) => plan.wasReady);
  const restarted = members.some(
    ({ site }) => site.incarnation.value > 0 && !site.incarnation.recycles,
  );
  // Neither a pause nor a further edit lifts the shield: it is still the update that broke it.
  const replacing = group.pace.updating && (restarted || index >= group.desired) && !cameBack;
  // A member that awaits adoption is given the benefit of the doubt, but its siblings are not.
  const mayBeUnbreached = members.every(
    (it, position) => mayProveSound(it) || !plans[position]?.breached,
  );
  const allMayBeReady = members.every(mayBeReady);
  const awaitsAdoption = allMayBeReady && !ready;
  const breach = replacing ? undefined : earliest(plans.map((plan) => plan.breach));

  const shares = plans.flatMap((plan) => plan.shares);
  const own = shares.filter((share) => share.gang === scaledGang);
  const gang =
    scaledGang && own.length > 0 && all(() => true)
      ? planGang(replica, scaledGang, own, node.gangs.get(scaledGang) ?? emptyGang, now)
      : idle;
  const old = outdated && !awaitsAdoption ? outdatedReplica(unit, plans, now) : undefined;
  const resize = resizeOnDelete(unit, now);
  const outcome = combine([
    keepOnlyClaims(blueprint, holder, index, node.companions),
    ...(resize ? [doing([resize])] : plans.map((plan) => plan.outcome)),
    gang,
    doing(retireGangs(replica, node, (name) => name === scaledGang && own.length > 0)),
    wakingAt(breach && now < breach.dueAt ? breach.dueAt : Infinity),
    wakingAt(old?.wakeAt ?? Infinity),
  ]);

  return {
    outcome,
    wakeAt: outcome.wakeAt,
    tally,
    counts: {
      present: 1,
      scheduled: Number(all(({ count, minimum }) => count.scheduled >= minimum)),
      wasScheduled: Number(plans.every((plan) => plan.wasScheduled)),
      unschedulable: Number(plans.some((plan) => plan.lacksRoom)),
      waiting: Number(
        !replica.baseScheduled &&
          scaledGang !== undefined &&
          members.some(({ count }) => count.gated > 0),
      ),
      placing: Number(isPlacing(members)),
      ready: Number(ready),
      mayBeReady: Number(allMayBeReady),
      serving: Number(serving),
      available: Number(available),
      outdated: Number(outdated),
      expendable: Number(old?.candidacy === "expendable"),
      inDoubt: Number(old?.candidacy === "inDoubt"),
      unready: Number(old?.candidacy === "unready"),
      updated: Number(ready && !outdated),
      updatedAvailable: Number(available && !outdated),
      unbreached: Number(unbreached),
      replacing: Number(replacing && !unbreached),
      adopting: Number(mayBeUnbreached && !unbreached && !replacing),
      retiring: Number(group.pace.updating && members.some(({ live, count }) => live > count.pods)),
      failing: Number(breach !== undefined),
    },
    shares: shares.filter((share) => share.gang !== scaledGang),
    candidates: old ? { ...noCandidates, [old.candidacy]: [old.unit] } : noCandidates,
    lastArrivedAt: Math.max(...members.map(({ count }) => count.lastArrivedAt)),
    delay: outdated ? undefined : tally.delay,
    vintages: old?.candidacy === "sound" ? new Map([[old.unit.vintage, 1]]) : noVintages,
    overdue: breach && breach.dueAt <= now ? terminate(unit, breach, now) : none,
    beyond: none,
    queued: none,
    isEmpty: restarted && !outdated && !ready && all(({ count }) => count.pods === 0),
  };
}

function isPlacing(members: readonly Survey[]): boolean {
  const released = members.some(({ count }) => count.pods > count.held);
  return released && members.some(({ count, minimum }) => count.scheduled < minimum);
}

export function retireGroupReplica(
  { replica, role, view }: GroupSite,
  node: GroupReplicaNode,
): GroupReplicas {
  const reason = "its group no longer needs that replica";
  const work = [
    ...[...node.cliques.values()].flatMap(({ clique }) =>
      discard(clique, view, reason, "PodCliqueDelete"),
    ),
    ...discardCompanions([], node.companions, view),
  ];
  const outcome = replica.blueprint.frozen
    ? idle
    : doing(
        work,
        retireGangs(replica, node, () => false),
      );
  const { pods } = total([...node.cliques.values()].flatMap((it) => censusOf(it).cohorts));
  const tally = { ...tallyRetired(node), pods };
  const outdated = role.members.some(({ name, latest }) =>
    censusOf(node.cliques.get(name) ?? emptyClique).cohorts.some(
      ({ hash }) => hash !== latest.hash,
    ),
  );
  const counts = { ...noGroupReplicas.counts, retiring: outdated ? tally.unsettled : 0 };
  return { ...noGroupReplicas, outcome, tally, counts };
}
