import { Label } from "../../api/labels.ts";
import { groupReplicaName, memberName, scaledGangName } from "../../api/names.ts";
import { type Action, combine, doing, idle, type Outcome, wakingAt } from "../actions.ts";
import type { GroupRole } from "../blueprint/blueprint.ts";
import { join, none, type Rope } from "../data/rope.ts";
import { type ClaimHolder, keepExactly, wantedClaims } from "../objects/claims.ts";
import { discard, discardCompanions } from "../objects/keep.ts";
import type { ReplicaSite } from "../objects/site.ts";
import { asTermination, type Breach, eligibleBreach, raise } from "../recovery.ts";
import type { Unit } from "../rollout/component.ts";
import { nextProgress } from "../rollout/progress.ts";
import { emptyClique, emptyGang, type GroupReplicaNode } from "../snapshot/tree.ts";
import { childOf, type GroupView, type Incarnation } from "../snapshot/views.ts";
import { cliqueStatus, isBreached, publishClique } from "../status/clique.ts";
import { maintainClique } from "./clique.ts";
import { dependenciesOf, type Place } from "./dependencies.ts";
import { planGang, retireGangs } from "./gang.ts";
import { homeGangOf } from "./inherited-gang.ts";
import { type Share, sharesOf } from "./shares.ts";
import { restartClique } from "./standalone.ts";
import { isOutdated, maturityOf, type Survey, sizeOf, surveyClique } from "./survey.ts";
import {
  addCounts,
  addTallies,
  emptyTally,
  type Tally,
  tallyClique,
  tallyRetired,
} from "./tally.ts";

/** What every replica of one scaling group knows about that group. */
export interface GroupSite {
  readonly replica: ReplicaSite;
  readonly role: GroupRole;
  readonly view: GroupView;
  readonly updating: boolean;
  readonly minReady: number;
  readonly provisioned: boolean;
}

const noReplicas = {
  present: 0,
  scheduled: 0,
  ready: 0,
  /** Ready, and not being taken down by a write of ours. */
  serving: 0,
  /** Serving, and for long enough. */
  available: 0,
  outdated: 0,
  updated: 0,
  updatedAvailable: 0,
  unbreached: 0,
  /** Breached only because an update has yet to bring it back. */
  replacing: 0,
  /** With a breach that leads to gang termination. */
  failing: 0,
};

export type ReplicaCounts = Readonly<typeof noReplicas>;

/** The sum of any number of one group's replicas. */
export interface GroupReplicas {
  readonly outcome: Outcome;
  readonly wakeAt: number;
  readonly tally: Tally;
  readonly counts: ReplicaCounts;
  readonly shares: Rope<Share>;
  readonly broken: Rope<Unit>;
  readonly sound: Rope<Unit>;
  /** The terminations of those whose breach has outlasted the delay. */
  readonly overdue: Rope<Action>;
  /** Those at or past the group's replica count: surge, or scaled away. */
  readonly beyond: Rope<{ readonly index: number; readonly node: GroupReplicaNode }>;
}

export const noGroupReplicas: GroupReplicas = {
  outcome: idle,
  wakeAt: Infinity,
  tally: emptyTally,
  counts: noReplicas,
  shares: none,
  broken: none,
  sound: none,
  overdue: none,
  beyond: none,
};

export function mergeGroupReplicas(parts: readonly GroupReplicas[]): GroupReplicas {
  const outcome = combine(parts.map((part) => part.outcome));
  return {
    outcome,
    wakeAt: outcome.wakeAt,
    tally: addTallies(parts.map((part) => part.tally)),
    counts: addCounts(
      noReplicas,
      parts.map((part) => part.counts),
    ),
    shares: join(parts.map((part) => part.shares)),
    broken: join(parts.map((part) => part.broken)),
    sound: join(parts.map((part) => part.sound)),
    overdue: join(parts.map((part) => part.overdue)),
    beyond: join(parts.map((part) => part.beyond)),
  };
}

export function groupClaims({ role, view }: Pick<GroupSite, "role" | "view">): ClaimHolder {
  const labels = { [Label.group]: view.name };
  return {
    owner: view,
    entries: role.template.resourceSharing,
    labels,
    indexLabel: Label.groupReplicaIndex,
  };
}

export function highestOf(incarnations: readonly (Incarnation | undefined)[]): Incarnation {
  const first: Incarnation = { value: 0, recycles: 0 };
  return incarnations.reduce<Incarnation>(
    (top, it) => (it && it.value > top.value ? it : top),
    first,
  );
}

export function planGroupReplica(
  group: GroupSite,
  index: number,
  node: GroupReplicaNode,
  now: number,
): GroupReplicas {
  const { replica, role, view } = group;
  const { blueprint } = replica;
  const { minAvailable } = role.template;
  const scaledGang =
    index >= minAvailable
      ? homeGangOf(blueprint, scaledGangName(view.name, index, minAvailable), node, view)
      : undefined;
  const claims = keepExactly(
    wantedClaims(blueprint, groupClaims(group), index),
    node.companions,
    view,
  );
  const members = surveyMembers(
    group,
    index,
    node,
    scaledGang,
    group.provisioned && claims.complete,
  );
  const outdated = members.some((member) => member.view && isOutdated(member));
  const plans = members.map((member) => planMember(member, outdated, group.minReady, now));
  const tally = addTallies(members.map(tallyClique));

  const all = (test: (member: Survey) => boolean): boolean =>
    members.every((it) => it.view && test(it));
  const ready = all(({ count, minimum }) => count.ready >= minimum);
  const serving = all((it) => it.count.serving >= it.minimum && !it.view?.notes?.disrupted);
  const available = serving && plans.every((plan) => plan.mature);
  const unbreached = all((member) => !isBreached(member));
  const cameBack = plans.every((plan) => plan.wasReady);
  const restarted = members.some(
    ({ site }) => site.incarnation.value > 0 && !site.incarnation.recycles,
  );
  const replacing = group.updating && !replica.held && restarted && !outdated && !cameBack;
  const breach = replacing ? undefined : earliest(plans.map((plan) => plan.breach));

  const shares = plans.flatMap((plan) => plan.shares);
  const own = shares.filter((share) => share.gang === scaledGang);
  const gang =
    scaledGang && own.length > 0 && all(() => true)
      ? planGang(replica, scaledGang, own, node.gangs.get(scaledGang) ?? emptyGang, now)
      : idle;
  const outcome = combine([
    doing(blueprint.frozen ? none : claims.work),
    ...plans.map((plan) => plan.outcome),
    gang,
    doing(retireGangs(replica, node, (name) => name === scaledGang && own.length > 0)),
    wakingAt(breach && now < breach.dueAt ? breach.dueAt : Infinity),
  ]);

  const name = groupReplicaName(view.name, index);
  const unit = outdated ? unitOf(name, members, tally, serving, now) : none;
  return {
    outcome,
    wakeAt: outcome.wakeAt,
    tally,
    counts: {
      present: 1,
      scheduled: Number(all(({ count, minimum }) => count.scheduled >= minimum)),
      ready: Number(ready),
      serving: Number(serving),
      available: Number(available),
      outdated: Number(outdated),
      updated: Number(ready && !outdated),
      updatedAvailable: Number(available && !outdated),
      unbreached: Number(unbreached),
      replacing: Number(replacing && !unbreached),
      failing: Number(breach !== undefined),
    },
    shares: shares.filter((share) => share.gang !== scaledGang),
    broken: serving ? none : unit,
    sound: serving ? unit : none,
    overdue: breach && breach.dueAt <= now ? termination(name, members, tally, breach, now) : none,
    beyond: none,
  };
}

export function earliest(breaches: readonly (Breach | undefined)[]): Breach | undefined {
  return breaches.reduce(
    (first, it) => (it && (!first || it.dueAt < first.dueAt) ? it : first),
    undefined,
  );
}

function surveyMembers(
  { replica, role: group, view: owner }: GroupSite,
  index: number,
  node: GroupReplicaNode,
  scaledGang: string | undefined,
  provisioned: boolean,
): Survey[] {
  const viewOf = (role: string) => childOf(owner, node.cliques.get(role)?.clique);
  const incarnation = highestOf([
    replica.incarnation,
    ...group.members.map((role) => viewOf(role.name)?.incarnation),
  ]);
  const placeOf = (role: string): Place => ({ owner, node: node.cliques.get(role), incarnation });
  let offset = 0;
  return group.members.map((role) => {
    const member = { group, groupName: owner.name, index, offset };
    offset += sizeOf(role, viewOf(role.name)).desired;
    const site = {
      replica,
      role,
      name: memberName(owner.name, index, role.name),
      owner,
      member,
      homeGang: scaledGang ?? replica.baseGang,
      incarnation,
      provisioned,
      ...dependenciesOf(replica, role, scaledGang ? { member, placeOf } : undefined),
    };
    return surveyClique(site, node.cliques.get(role.name) ?? emptyClique);
  });
}

interface MemberPlan {
  readonly outcome: Outcome;
  readonly shares: readonly Share[];
  readonly mature: boolean;
  readonly wasReady: boolean;
  readonly breach: Breach | undefined;
}

function planMember(
  survey: Survey,
  awaitsUpdate: boolean,
  minReady: number,
  now: number,
): MemberPlan {
  const { site, view, desired, minimum } = survey;
  const { blueprint, held } = site.replica;
  const { shares, stepRoom } = sharesOf(survey, desired, awaitsUpdate ? desired : 0);
  const upkeep = maintainClique(
    survey,
    { target: desired, stepRoom: awaitsUpdate ? 0 : stepRoom },
    now,
  );
  if (!view) return { outcome: upkeep, shares, mature: false, wasReady: false, breach: undefined };

  // A member has no turn of its own: only under OnDelete does an edit leave a record on it.
  const standing = { held, outdated: true, done: true, updatedUnits: 0 };
  const progress = nextProgress(blueprint, view.status, standing, now);
  const status = cliqueStatus(survey, view, { progress, shielded: 0 }, now);
  const { available, wakeAt } = maturityOf(survey, minReady, now);
  return {
    outcome: combine([upkeep, publishClique(survey, view, status, now), wakingAt(wakeAt)]),
    shares,
    mature: available >= minimum,
    wasReady: desired === 0 || status.milestones?.readyAt !== undefined,
    breach: eligibleBreach(blueprint, `PodClique ${site.name}`, status, site.incarnation),
  };
}

function unitOf(
  name: string,
  members: readonly Survey[],
  tally: Tally,
  serving: boolean,
  now: number,
): Rope<Unit> {
  const first = members.find((member) => member.view && isOutdated(member));
  const view = first?.view;
  if (!first || !view) return none;
  const entries = members
    .filter((it) => it.desired > 0)
    .map(({ site, minimum }) => ({ site, minimum }));
  const reason = `its group replica ${name} is outdated${serving ? "" : " and not ready"}`;
  const replace = (): Action => ({
    ...restartClique(first, view, raise(tally.highestIncarnation, 0, now)),
    reason,
  });
  return [{ entries, replace }];
}

function termination(
  name: string,
  members: readonly Survey[],
  tally: Tally,
  breach: Breach,
  now: number,
): Rope<Action> {
  const first = members.find((member) => member.view);
  if (!first?.view) return none;
  const commit = restartClique(
    first,
    first.view,
    raise(tally.highestIncarnation, breach.recycles + 1, now),
  );
  return [
    asTermination(commit, first.site.replica.blueprint, breach, { level: "group-replica", name }),
  ];
}

export function retireGroupReplica(
  { replica, view }: GroupSite,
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
  return { ...noGroupReplicas, outcome, tally: tallyRetired(node) };
}
