import { memberName } from "../../api/names.ts";
import { combine, type Outcome, wakingAt } from "../actions/actions.ts";
import { type CliqueLookup, dependenciesOf } from "../clique/dependencies.ts";
import { maintainClique } from "../clique/maintain.ts";
import { withMinimumInForce } from "../clique/minimum.ts";
import { latestOf, memberRevision } from "../clique/revision.ts";
import { cliqueStatus, isBreached, publishClique } from "../clique/status.ts";
import { restartIfWaking } from "../clique/waking.ts";
import {
  availabilityOf,
  type CliqueSummary,
  runningIn,
  summariseClique,
  unschedulableIn,
} from "../counts/clique.ts";
import { type PodGroup, podGroupsOf } from "../counts/podgroups.ts";
import type { Totals } from "../counts/totals.ts";
import { sumOf } from "../data/collections.ts";
import { type Breach, eligibleBreach, highestOf } from "../rollout/gang-termination.ts";
import { nextProgress } from "../rollout/progress.ts";
import { type CliqueNode, emptyClique, type GroupReplicaNode } from "../snapshot/tree.ts";
import { childOf, type Incarnation } from "../snapshot/views.ts";
import type { CliqueContext } from "../spec/context.ts";
import type { GroupContext } from "./context.ts";
import { membersIn } from "./membership.ts";

export interface GroupReplica extends Pick<CliqueContext, "missingClaims" | "withheld"> {
  readonly index: number;
  readonly node: GroupReplicaNode;
  /** Undefined if it is in the base gang. */
  readonly scaledGang: string | undefined;
}

/** With `raised`, as they will be once their group replica restarts with that incarnation. */
export function summariseMembers(
  state: GroupContext,
  { index, node, scaledGang, missingClaims, withheld }: GroupReplica,
  raised?: Incarnation,
): CliqueSummary[] {
  const { replica, view: owner, pinnedRevisions, served } = state;
  const { former, incarnation: shared } = membersIn(state, node, raised);
  const group = former?.role ?? state.role;
  const nodeOf = (role: string): CliqueNode => node.cliques.get(role) ?? emptyClique;
  const own = group.members.map((role) => childOf(owner, nodeOf(role.name).clique)?.incarnation);
  const members = group.members.map((role, position) => {
    const incarnation = highestOf([shared, own[position]]);
    const running = runningIn(replica.resolved, nodeOf(role.name), owner, incarnation);
    const context = {
      replica,
      incarnation,
      served,
      pinned: former?.revisions[position] ?? pinnedRevisions[position],
    };
    const found = memberRevision(context, role, running);
    // Whatever else it would run, it was made for the same members as its peers.
    const fitting = former?.revisions[position] ?? latestOf(role);
    const fits = found.template.surroundings.key === fitting.template.surroundings.key;
    const isUnrecorded =
      found.template.hash === running.view?.hash && !role.byHash.has(running.view.hash);
    const { template } = fits || isUnrecorded ? found : fitting;
    const keepsSize = running.view && running.view.incarnation.value >= incarnation.value;
    const { size } = fits || keepsSize ? found : fitting;
    const inForce = withMinimumInForce(role, size, running, replica.held);
    return { role, running, incarnation, template, size: inForce };
  });
  const groupPods = sumOf(members, ({ size }) => size.replicas);
  const cliques = members.map(({ role, template, size }) => ({
    role: role.name,
    hash: template.hash,
    replicas: size.replicas,
  }));
  const placeOf = (role: string): CliqueLookup => ({
    owner,
    node: nodeOf(role),
    incarnation: shared,
  });
  let offset = 0;
  return members.map(({ role, running, incarnation, template, size }) => {
    const member = { group, groupName: owner.name, index, offset, groupPods, cliques };
    const context = {
      replica,
      role,
      name: memberName(owner.name, index, role.name),
      owner,
      member,
      size,
      homeGang: scaledGang ?? replica.baseGang,
      incarnation,
      missingClaims,
      withheld,
      ...dependenciesOf(replica, role, scaledGang ? { member, placeOf } : undefined),
    };
    const summary = summariseClique(context, nodeOf(role.name), running, template);
    offset += summary.desired;
    return summary;
  });
}

/** What the members of one group replica have in common. */
interface MemberState {
  readonly awaitsUpdate: boolean;
  /** The gang that they are in, if not their own. */
  readonly host: string | undefined;
}

interface MemberPlan {
  readonly outcome: Outcome;
  readonly totals: Totals;
  readonly podGroups: readonly PodGroup[];
  readonly available: boolean;
  /** It lacks its minimum for want of room. */
  readonly lacksRoom: boolean;
  readonly wasScheduled: boolean;
  readonly wasReady: boolean;
  /** It is breached, and that counts against its group replica. */
  readonly breached: boolean;
  readonly breach: Breach | undefined;
}

export function planMember(
  summary: CliqueSummary,
  { awaitsUpdate, host }: MemberState,
  minReady: number,
  now: number,
): MemberPlan {
  const { context, view, desired, minimum } = summary;
  const { resolved, held } = context.replica;
  const { podGroups, gang, stepRoom } = podGroupsOf(
    summary,
    desired,
    awaitsUpdate && !held ? desired : 0,
    host,
  );
  const { outcome: upkeep, totals } = maintainClique(
    summary,
    { target: desired, gang, stepRoom: awaitsUpdate ? 0 : stepRoom },
    now,
  );
  if (!view) {
    const nothing = {
      available: false,
      lacksRoom: false,
      wasScheduled: false,
      wasReady: false,
      breach: undefined,
    };
    return { outcome: upkeep, totals, podGroups, breached: desired > 0, ...nothing };
  }

  // A member has no turn of its own: only under OnDelete does an edit leave a record on it.
  const state = { held, outdated: true, done: true, waiting: false, updatedUnits: 0 };
  const progress = nextProgress(resolved, view.status, state, now);
  const status = cliqueStatus(summary, view, { progress, tolerated: 0 }, now);
  const { available, wakeAt } = availabilityOf(summary, minReady, now);
  const unschedulable = unschedulableIn(summary, desired, now);
  return {
    outcome: combine([
      upkeep,
      publishClique(summary, view, status, now),
      restartIfWaking(summary, view, status, now),
      wakingAt(Math.min(wakeAt, unschedulable.wakeAt)),
    ]),
    totals,
    podGroups,
    available: available >= minimum,
    lacksRoom: desired - unschedulable.pods < minimum,
    wasScheduled: desired === 0 || status.milestones !== undefined,
    breached: isBreached(summary) && !status.waking,
    wasReady: desired === 0 || status.milestones?.readyAt !== undefined,
    breach:
      summary.hasUnownedPods || status.waking
        ? undefined
        : eligibleBreach(resolved, view, status, context.incarnation),
  };
}
