import type { PodCliqueScalingGroupStatus } from "../../api/index.ts";
import { componentName } from "../../api/names.ts";
import { isNeededBy } from "../../api/sharing.ts";
import { type Action, combine, doing, idle, wakingAt } from "../actions/actions.ts";
import { batchSize } from "../actions/batches.ts";
import { addTotals, missingTotals, noTotals } from "../counts/totals.ts";
import { none, type Rope, take, unroll } from "../data/rope.ts";
import { ensureOnlyClaims, findMissingClaims } from "../objects/claims.ts";
import { ensure } from "../objects/ensure.ts";
import { desiredGroup } from "../objects/group.ts";
import { noCandidates } from "../rollout/component.ts";
import { type ComponentPlan, planComponent, type Units } from "../rollout/plan-component.ts";
import { noRevisions, unitRevision } from "../rollout/unit-revisions.ts";
import { recordGroupIndices } from "../scale/record.ts";
import { relieveStranded } from "../scale/stranded.ts";
import { heldInGroup } from "../snapshot/held-indices.ts";
import { emptyGroupReplica, type GroupNode, type GroupReplicaNode } from "../snapshot/tree.ts";
import { childOf } from "../snapshot/views.ts";
import type { ReplicaContext } from "../spec/context.ts";
import type { GroupRole } from "../spec/resolve.ts";
import {
  type GroupContext,
  groupClaims,
  hasServed,
  inputsOf,
  pinnedRevisionsOf,
  precedentOf,
} from "./context.ts";
import { type HeldReplicas, heldReplicas } from "./partition.ts";
import { retireGroupReplica } from "./replica.ts";
import { groupStatus, publishGroup } from "./status.ts";
import { type GroupReplicas, mergeGroupReplicas, noGroupReplicas } from "./sum.ts";

export function planGroup(
  replica: ReplicaContext,
  role: GroupRole,
  node: GroupNode,
  now: number,
): ComponentPlan {
  const { resolved } = replica;
  const mayWrite = !resolved.frozen;
  const wanted = desiredGroup(replica, role, node.group);
  const view = childOf(resolved.owner, node.group);
  const held = heldInGroup({ ...node, group: view }, role.template, resolved.cache);
  const { indices, base } = held;
  const relief = relieveStranded(resolved, role, node, held, now);
  const baseGang = { minAvailable: wanted.minAvailable, relieved: relief.base };
  const record = view
    ? recordGroupIndices(resolved, role, { ...node, view }, held, baseGang)
    : none;
  const write = record.length > 0 ? record : ensure(wanted, node.group, { spec: node.group?.spec });
  const own = doing(mayWrite ? write : none);
  // Until a scale-in has stored its choice, the group keeps its size.
  const desired = indices.size;
  const minimum = Math.min(desired, view?.spec.minAvailable ?? role.template.minAvailable);
  const name = componentName(resolved.name, replica.index, role.name);
  if (!view) {
    const totals = missingTotals(
      desired * role.members.length,
      `PodCliqueScalingGroup ${name} does not exist yet`,
      desired * role.pods,
    );
    const mayBeReady = node.group !== undefined;
    return { outcome: own, totals, podGroups: none, mayBeReady, live: undefined };
  }

  const holder = groupClaims({ role, view });
  const missingClaims = [...replica.missingClaims, ...findMissingClaims(holder, "all", node.owned)];
  const missingClaim = missingClaims.find((it) =>
    role.members.some(({ name }) => isNeededBy(it, name, role.name)),
  );
  // A smaller size is on its way, and would undo what is made above it.
  const smaller = mayWrite && wanted.replicas < desired ? wanted.replicas : Infinity;
  // The write under way may drop any replica. One that is refused holds up no repair.
  const choosing = mayWrite && view.spec.replicas < desired && !view.notes?.failure;
  const shrinksTo = choosing ? 0 : smaller;
  // A larger `replicas` from the template may be on its way, too.
  const growth = Math.max(0, wanted.replicas - desired);
  const pinnedRevisions = pinnedRevisionsOf(replica, role, node, base);
  const served = hasServed(replica, view);
  const group = {
    replica,
    role,
    view,
    desired,
    minimum,
    indices,
    base,
    growth,
    missingClaims,
    shrinksTo,
    pinnedRevisions,
    precedent: precedentOf(replica, role, node, base),
    served,
  };
  const plan = planComponent(
    replica,
    {
      ...group,
      template: role.template,
      missingClaim: desired > 0 ? missingClaim : undefined,
      planUnits: (rollout) => planReplicas({ ...group, rollout }, node, now),
    },
    now,
  );
  const upkeep = ensureOnlyClaims(resolved, holder, "all", node.owned);
  const oldMinimums =
    plan.totals.oldMinimums + Number(wanted.minAvailable !== role.template.minAvailable);
  return {
    ...plan,
    totals: { ...plan.totals, oldMinimums },
    outcome: combine([own, wakingAt(relief.wakeAt), upkeep, plan.outcome]),
  };
}

function planReplicas(
  context: GroupContext,
  node: GroupNode,
  now: number,
): Units<PodCliqueScalingGroupStatus> {
  const { replica, role, view, desired, minimum, indices, growth, shrinksTo, rollout } = context;
  const { resolved } = replica;
  const { updating, budget } = rollout;
  const mostKept = desired + (updating ? budget.maxSurge : 0) + growth;
  const held = heldReplicas(context, node);
  const regular = resolved.cache.fold<GroupReplicaNode, GroupReplicas>(node.replicas, {
    name: "groupReplicas",
    inputs: [...inputsOf(context), ...held.inputs, mostKept],
    now,
    leaf(child, index) {
      if (indices.has(index)) return held.plan(index, child, now);
      if (indices.rank(index) >= mostKept) return retireGroupReplica(context, child);
      return { ...noGroupReplicas, beyond: [{ index, node: child }] };
    },
    merge: mergeGroupReplicas,
  });
  const { counts } = regular;
  const beyond = [...unroll(regular.beyond)];
  const highestSurge = beyond.findLast(
    (it) => indices.rank(it.index) < desired + budget.maxSurge && it.node.cliques.size > 0,
  );
  const existingSurge = highestSurge ? indices.rank(highestSurge.index) + 1 - desired : 0;
  const awaitsHeld = held.count > 0 && counts.available < counts.serving;
  const target = rollout.target(counts.updatedAvailable + held.count, existingSurge, awaitsHeld);
  const extra = mergeGroupReplicas(
    beyond.map(({ index, node: child }) => {
      const rank = indices.rank(index);
      if (rank < target) return held.plan(index, child, now);
      return rank < target + growth ? noGroupReplicas : retireGroupReplica(context, child);
    }),
  );
  const all = mergeGroupReplicas([regular, extra]);
  const missing = target - all.counts.present;
  const absent = Math.max(0, desired - counts.present) * role.members.length;
  const totals = addTotals([
    regular.totals,
    { ...extra.totals, cliques: 0, updatedCliques: 0 },
    missing > 0
      ? missingTotals(
          absent,
          `PodCliqueScalingGroup ${view.name} lacks ${missing} replicas`,
          missing * role.pods,
        )
      : noTotals,
  ]);

  const outdatedUnits = counts.outdated - held.outdated;
  const outdated = outdatedUnits > 0 || held.leavesOld;
  const retiring = all.counts.retiring > 0;
  // With too few replicas left, the group's own breach takes the whole set replica instead.
  const restartsAlone = desired - counts.failing >= minimum || view.status?.waking;
  const terminations = restartsAlone ? all.overdue : none;
  const { expendable, unconfirmed } = all.candidates;
  // A scale-in may keep the very replica that an update would take now.
  const resizing = growth > 0 || (shrinksTo < Infinity && !view.notes?.failure);
  const mayCreate = missing > 0 && !resolved.frozen;
  return {
    outcome: combine([
      doing(terminations),
      all.outcome,
      ...take(all.queued, budget.maxUnavailable + budget.maxSurge - all.counts.placing).map(
        ({ work, batched }) => ({ ...idle, work, batched }),
      ),
      doing(
        mayCreate ? createReplicas(context, held, node, Math.min(target, shrinksTo), now) : none,
      ),
    ]),
    // Replicas that can't be created must not keep a set that has its minimum from being Ready.
    totals: {
      ...totals,
      missingGangs: view.notes?.failure ? 0 : totals.missingGangs + (mayCreate ? missing : 0),
    },
    podGroups: all.podGroups,
    mayBeReady: all.counts.mayBeReady >= minimum,
    target,
    ready: all.counts.ready,
    serving: all.counts.serving,
    available: all.counts.available,
    lasting: counts.available,
    updated: { all: all.counts.updatedAvailable, regular: counts.updatedAvailable },
    untouched: all.counts.outdated - all.counts.expendable - all.counts.unconfirmed,
    unready: all.counts.unready,
    scheduled: all.counts.scheduled,
    // Those that wait behind one without room have none either.
    unschedulable: all.counts.unschedulable && all.counts.unschedulable + all.counts.waiting,
    lastCreatedAt: all.lastCreatedAt,
    lastArrivedAt: all.lastArrivedAt,
    waitingFor: all.waitingFor,
    complete: totals.unsettled === 0,
    retiring,
    breachCounts: counts.moving === 0,
    heldUnits: held.count,
    outdated,
    outdatedUnits,
    expendableUnits: all.counts.expendable,
    // Until it has grown, the budget does not count the replicas that are about to be missing.
    // An outdated surge that serves is not replaced: it goes when it is no longer needed.
    candidates: resizing
      ? { ...noCandidates, expendable, unconfirmed }
      : { ...all.candidates, serving: regular.candidates.serving },
    // Until it is adopted, nobody knows what a replica runs.
    revisions: resizing || counts.mayBeReady > counts.ready ? noRevisions : regular.revisions,
    latest: unitRevision(role.members.map((it) => [it.name, it.latest.hash])),
    status: (progress, condition) =>
      groupStatus(
        context,
        { counts, totals, outdated: outdated || retiring || held.count > 0 },
        { progress, condition },
        now,
      ),
    publish: (status) => publishGroup(context, counts, status, now),
  };
}

function createReplicas(
  context: GroupContext,
  held: HeldReplicas,
  node: GroupNode,
  target: number,
  now: number,
): Rope<Action> {
  return [
    function* () {
      let offered = 0;
      for (const index of node.replicas.vacanciesAmong(context.indices.resized(target))) {
        if (offered++ >= batchSize) return;
        yield held.plan(index, emptyGroupReplica, now).outcome.work;
      }
    },
  ];
}
