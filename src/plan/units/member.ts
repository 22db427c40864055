import { memberName } from "../../api/names.ts";
import { combine, type Outcome, wakingAt } from "../actions.ts";
import { type Breach, eligibleBreach, highestOf } from "../recovery.ts";
import { nextProgress } from "../rollout/progress.ts";
import { emptyClique, type GroupReplicaNode } from "../snapshot/tree.ts";
import { childOf } from "../snapshot/views.ts";
import { cliqueStatus, publishClique } from "../status/clique.ts";
import { maintainClique } from "./clique.ts";
import { dependenciesOf, type Place } from "./dependencies.ts";
import type { GroupSite } from "./group-site.ts";
import { type Share, sharesOf } from "./shares.ts";
import { maturityOf, type Survey, sizeOf, surveyClique } from "./survey.ts";

export function surveyMembers(
  { replica, role: group, view: owner, precedents }: GroupSite,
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
  return group.members.map((role, position) => {
    const precedent = precedents[position];
    const member = { group, groupName: owner.name, index, offset, precedent };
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

/** What the members of one group replica have in common. */
interface Fellowship {
  readonly awaitsUpdate: boolean;
  /** The gang that they are guests in, if any. */
  readonly host: string | undefined;
}

interface MemberPlan {
  readonly outcome: Outcome;
  readonly shares: readonly Share[];
  readonly mature: boolean;
  readonly wasReady: boolean;
  readonly breach: Breach | undefined;
}

export function planMember(
  survey: Survey,
  { awaitsUpdate, host }: Fellowship,
  minReady: number,
  now: number,
): MemberPlan {
  const { site, view, desired, minimum } = survey;
  const { blueprint, held } = site.replica;
  const { shares, gang, stepRoom } = sharesOf(survey, desired, awaitsUpdate ? desired : 0, host);
  const upkeep = maintainClique(
    survey,
    { target: desired, gang, stepRoom: awaitsUpdate ? 0 : stepRoom },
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
    breach: survey.hasStrangers
      ? undefined
      : eligibleBreach(blueprint, view, status, site.incarnation),
  };
}
