import { memberName } from "../../api/names.ts";
import { combine, type Outcome, wakingAt } from "../actions/actions.ts";
import { dependenciesOf, type Place } from "../clique/dependencies.ts";
import { maintainClique } from "../clique/maintain.ts";
import { memberRevision } from "../clique/revision.ts";
import { cliqueStatus, isBreached, publishClique } from "../clique/status.ts";
import { restartIfWaking } from "../clique/waking.ts";
import {
  maturityOf,
  runningIn,
  type Survey,
  surveyClique,
  unschedulableIn,
} from "../counts/clique.ts";
import { type Share, sharesOf } from "../counts/podgroups.ts";
import type { Tally } from "../counts/totals.ts";
import {
  type Breach,
  eligibleBreach,
  highestOf,
  highestShared,
} from "../rollout/gang-termination.ts";
import { nextProgress } from "../rollout/progress.ts";
import { type CliqueNode, emptyClique, type GroupReplicaNode } from "../snapshot/tree.ts";
import { childOf, type Incarnation } from "../snapshot/views.ts";
import type { CliqueSite } from "../spec/context.ts";
import type { GroupSite } from "./context.ts";

export interface GroupReplica extends Pick<CliqueSite, "lacking" | "withheld"> {
  readonly index: number;
  readonly node: GroupReplicaNode;
  /** Undefined if it is in the base gang. */
  readonly scaledGang: string | undefined;
}

/** With `raised`, as they will be once their group replica restarts with that incarnation. */
export function surveyMembers(
  { replica, role: group, view: owner, precedents, served }: GroupSite,
  { index, node, scaledGang, lacking, withheld }: GroupReplica,
  raised?: Incarnation,
): Survey[] {
  const nodeOf = (role: string): CliqueNode => node.cliques.get(role) ?? emptyClique;
  const own = group.members.map((role) => childOf(owner, nodeOf(role.name).clique)?.incarnation);
  const shared = highestShared([raised, replica.incarnation, ...own]);
  const members = group.members.map((role, position) => {
    const incarnation = highestOf([shared, own[position]]);
    const running = runningIn(nodeOf(role.name), owner, incarnation);
    const context = { replica, incarnation, served, precedent: precedents[position] };
    return { role, running, incarnation, ...memberRevision(context, role, running) };
  });
  const groupPods = members.reduce((sum, { size }) => sum + size.replicas, 0);
  const placeOf = (role: string): Place => ({ owner, node: nodeOf(role), incarnation: shared });
  let offset = 0;
  return members.map(({ role, running, incarnation, template, size }) => {
    const member = { group, groupName: owner.name, index, offset, groupPods };
    const site = {
      replica,
      role,
      name: memberName(owner.name, index, role.name),
      owner,
      member,
      size,
      homeGang: scaledGang ?? replica.baseGang,
      incarnation,
      lacking,
      withheld,
      ...dependenciesOf(replica, role, scaledGang ? { member, placeOf } : undefined),
    };
    const survey = surveyClique(site, nodeOf(role.name), running, template);
    offset += survey.desired;
    return survey;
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
  readonly tally: Tally;
  readonly shares: readonly Share[];
  readonly mature: boolean;
  /** It lacks its minimum for want of room. */
  readonly lacksRoom: boolean;
  readonly wasScheduled: boolean;
  readonly wasReady: boolean;
  /** It is breached, and that counts against its group replica. */
  readonly breached: boolean;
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
  const { outcome: upkeep, tally } = maintainClique(
    survey,
    { target: desired, gang, stepRoom: awaitsUpdate ? 0 : stepRoom },
    now,
  );
  if (!view) {
    const nothing = {
      mature: false,
      lacksRoom: false,
      wasScheduled: false,
      wasReady: false,
      breach: undefined,
    };
    return { ...nothing, outcome: upkeep, tally, shares, breached: desired > 0 };
  }

  // A member has no turn of its own: only under OnDelete does an edit leave a record on it.
  const standing = { held, outdated: true, done: true, waiting: false, updatedUnits: 0 };
  const progress = nextProgress(blueprint, view.status, standing, now);
  const status = cliqueStatus(survey, view, { progress, shielded: 0 }, now);
  const { available, wakeAt } = maturityOf(survey, minReady, now);
  const unschedulable = unschedulableIn(survey, desired, now);
  return {
    outcome: combine([
      upkeep,
      publishClique(survey, view, status, now),
      restartIfWaking(survey, view, status, now),
      wakingAt(Math.min(wakeAt, unschedulable.wakeAt)),
    ]),
    tally,
    shares,
    mature: available >= minimum,
    lacksRoom: desired - unschedulable.pods < minimum,
    wasScheduled: desired === 0 || status.milestones !== undefined,
    breached: isBreached(survey) && !status.waking,
    wasReady: desired === 0 || status.milestones?.readyAt !== undefined,
    breach:
      survey.hasStrangers || status.waking
        ? undefined
        : eligibleBreach(blueprint, view, status, site.incarnation),
  };
}
