import type { PodCliqueScalingGroupStatus } from "../../api/index.ts";
import { componentName } from "../../api/names.ts";
import { type Action, combine, doing } from "../actions/actions.ts";
import { batchSize } from "../actions/batches.ts";
import { sizeOf } from "../counts/clique.ts";
import { addTallies, emptyTally, tallyMissing } from "../counts/totals.ts";
import { none, type Rope, take, unroll } from "../data/rope.ts";
import { keepOnlyClaims, lackingClaims } from "../objects/claims.ts";
import { keep } from "../objects/ensure.ts";
import { wantedGroup } from "../objects/group.ts";
import { noCandidates } from "../rollout/component.ts";
import { noVintages, vintageOf } from "../rollout/old-revisions.ts";
import { type ComponentPlan, planComponent, type Units } from "../rollout/plan-component.ts";
import { emptyGroupReplica, type GroupNode } from "../snapshot/tree.ts";
import { childOf } from "../snapshot/views.ts";
import type { ReplicaSite } from "../spec/context.ts";
import { isNeededBy } from "../spec/missing-claims.ts";
import type { GroupRole } from "../spec/resolve.ts";
import { type GroupSite, groupClaims, hasServed, inputsOf, precedentsOf } from "./context.ts";
import { planGroupReplica, retireGroupReplica } from "./replica.ts";
import { groupStatus, publishGroup } from "./status.ts";
import { type GroupReplicas, mergeGroupReplicas, noGroupReplicas } from "./sum.ts";

export function planGroup(
  replica: ReplicaSite,
  role: GroupRole,
  node: GroupNode,
  now: number,
): ComponentPlan {
  const { blueprint } = replica;
  const mayWrite = !blueprint.frozen;
  const wanted = wantedGroup(replica, role, node.group);
  const own = doing(mayWrite ? keep(wanted, node.group, { spec: node.group?.spec }) : none);
  const view = childOf(blueprint.owner, node.group);
  const { desired, minimum } = sizeOf(role.template, view?.spec.replicas);
  const name = componentName(blueprint.name, replica.index, role.name);
  if (!view) {
    const tally = tallyMissing(
      desired * role.members.length,
      `PodCliqueScalingGroup ${name} does not exist yet`,
      desired * role.pods,
    );
    const mayBeReady = node.group !== undefined;
    return { outcome: own, tally, shares: none, mayBeReady, live: undefined };
  }

  const holder = groupClaims({ role, view });
  const lacking = [...replica.lacking, ...lackingClaims(holder, "all", node.companions)];
  const lack = lacking.find((it) =>
    role.members.some(({ name }) => isNeededBy(it, name, role.name)),
  );
  // A smaller `replicas` from the template is on its way, and would undo what is made above it.
  const shrinksTo = mayWrite && wanted.replicas < view.spec.replicas ? wanted.replicas : Infinity;
  // A larger one may be, too.
  const growth = Math.max(0, wanted.replicas - view.spec.replicas);
  const precedents = precedentsOf(replica, role, node);
  const served = hasServed(replica, view);
  const group = {
    replica,
    role,
    view,
    desired,
    minimum,
    growth,
    lacking,
    shrinksTo,
    precedents,
    served,
  };
  const plan = planComponent(
    replica,
    {
      ...group,
      template: role.template,
      lack: desired > 0 ? lack : undefined,
      planUnits: (pace) => planReplicas({ ...group, pace }, node, now),
    },
    now,
  );
  const upkeep = keepOnlyClaims(blueprint, holder, "all", node.companions);
  return { ...plan, outcome: combine([own, upkeep, plan.outcome]) };
}

function planReplicas(
  site: GroupSite,
  node: GroupNode,
  now: number,
): Units<PodCliqueScalingGroupStatus> {
  const { replica, role, view, desired, minimum, growth, shrinksTo, pace } = site;
  const { blueprint } = replica;
  const { updating, budget } = pace;
  const mostKept = desired + (updating ? budget.maxSurge : 0) + growth;
  const regular = node.replicas.fold<GroupReplicas>({
    inputs: [...inputsOf(site), mostKept],
    now,
    leaf(child, index) {
      if (index < desired) return planGroupReplica(site, index, child, now);
      if (index >= mostKept) return retireGroupReplica(site, child);
      return { ...noGroupReplicas, beyond: [{ index, node: child }] };
    },
    merge: mergeGroupReplicas,
  });
  const { counts } = regular;
  const beyond = [...unroll(regular.beyond)];
  const highestSurge = beyond.findLast(
    (it) => it.index < desired + budget.maxSurge && it.node.cliques.size > 0,
  );
  const existingSurge = highestSurge ? highestSurge.index + 1 - desired : 0;
  const target = pace.target(counts.updatedAvailable, existingSurge);
  const extra = mergeGroupReplicas(
    beyond.map(({ index, node: child }) => {
      if (index < target) return planGroupReplica(site, index, child, now);
      return index < target + growth ? noGroupReplicas : retireGroupReplica(site, child);
    }),
  );
  const all = mergeGroupReplicas([regular, extra]);
  const missing = target - all.counts.present;
  const absent = Math.max(0, desired - counts.present) * role.members.length;
  const tally = addTallies([
    regular.tally,
    { ...extra.tally, cliques: 0, updatedCliques: 0 },
    missing > 0
      ? tallyMissing(
          absent,
          `PodCliqueScalingGroup ${view.name} lacks ${missing} replicas`,
          missing * role.pods,
        )
      : emptyTally,
  ]);

  const outdated = counts.outdated > 0;
  const retiring = all.counts.retiring > 0;
  // With too few replicas left, the group's own breach takes the whole set replica instead.
  const restartsAlone = desired - counts.failing >= minimum || view.status?.waking;
  const terminations = restartsAlone ? all.overdue : none;
  const { expendable, inDoubt } = all.candidates;
  const mayCreate = missing > 0 && !blueprint.frozen;
  return {
    outcome: combine([
      doing(terminations),
      all.outcome,
      doing(
        take(all.queued, budget.maxUnavailable + budget.maxSurge - all.counts.placing).map(
          (it) => it.work,
        ),
      ),
      doing(mayCreate ? createReplicas(site, node, Math.min(target, shrinksTo), now) : none),
    ]),
    tally,
    shares: all.shares,
    mayBeReady: all.counts.mayBeReady >= minimum,
    target,
    ready: all.counts.ready,
    serving: all.counts.serving,
    available: all.counts.available,
    lasting: counts.available,
    updated: { all: all.counts.updatedAvailable, regular: counts.updatedAvailable },
    untouched: all.counts.outdated - all.counts.expendable - all.counts.inDoubt,
    unready: all.counts.unready,
    scheduled: all.counts.scheduled,
    // Those that wait behind one without room have none either.
    unschedulable: all.counts.unschedulable && all.counts.unschedulable + all.counts.waiting,
    lastArrivedAt: all.lastArrivedAt,
    delay: all.delay,
    complete: tally.unsettled === 0,
    retiring,
    breachCounts: true,
    outdated,
    outdatedUnits: counts.outdated,
    expendableUnits: all.counts.expendable,
    // Until it has grown, the budget does not count the replicas that are about to be missing.
    // An outdated surge that serves is not replaced: it goes when it is no longer needed.
    candidates:
      growth > 0
        ? { ...noCandidates, expendable, inDoubt }
        : { ...all.candidates, sound: regular.candidates.sound },
    vintages: growth > 0 ? noVintages : regular.vintages,
    latest: vintageOf(role.members.map((it) => [it.name, it.latest.hash])),
    status: (progress, verdict) =>
      groupStatus(
        site,
        { counts, tally, outdated: outdated || retiring },
        { progress, verdict },
        now,
      ),
    publish: (status) => publishGroup(site, counts, status, now),
  };
}

function createReplicas(
  site: GroupSite,
  node: GroupNode,
  target: number,
  now: number,
): Rope<Action> {
  return [
    function* () {
      let offered = 0;
      for (const index of node.replicas.vacancies(target)) {
        if (offered++ >= batchSize) return;
        yield planGroupReplica(site, index, emptyGroupReplica, now).outcome.work;
      }
    },
  ];
}
