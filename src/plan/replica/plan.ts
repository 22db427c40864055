import { type Action, combine, doing, idle, type Outcome, wakingAt } from "../actions/actions.ts";
import { planStandalone } from "../clique/standalone.ts";
import type { PodGroup } from "../counts/podgroups.ts";
import {
  addSums,
  addTotals,
  noTotals,
  retiredTotals,
  type Sum,
  type Totals,
} from "../counts/totals.ts";
import { distinct, groupBy, sumOf } from "../data/collections.ts";
import type { Indices } from "../data/indices.ts";
import { type Rope, unroll } from "../data/rope.ts";
import { latestTime } from "../data/text.ts";
import { planGang, retireGangs } from "../gang/plan.ts";
import { planGroup } from "../group/plan.ts";
import { discardOwned } from "../objects/ensure.ts";
import { planQuota } from "../quota/plan.ts";
import { lastStepSequence } from "../rollout/coherent.ts";
import { asTermination, earliest, raise } from "../rollout/gang-termination.ts";
import type { ComponentPlan, LiveComponent } from "../rollout/plan-component.ts";
import { addDemands, type Demands, demandsOf } from "../rollout/shortage.ts";
import { emptyQueue, enqueue, mergeQueues, type Queue } from "../rollout/turns.ts";
import { ensureRoutingLabels } from "../routing/labels.ts";
import { emptyClique, emptyGang, emptyGroup, type ReplicaNode } from "../snapshot/tree.ts";
import type { ReplicaContext } from "../spec/context.ts";
import { layoutKey } from "../spec/layouts.ts";
import { describeMissing, type MissingClaim } from "../spec/missing-claims.ts";
import type { ResolvedSpec } from "../spec/resolve.ts";
import { isGroup } from "../spec/roles.ts";
import { contextFor, holdOn, replicaContext } from "./context.ts";
import { componentsOf, essentialRoles, replicaLayout } from "./layout.ts";
import { cutsOffPods, ensureReplicaResources, findMissingDevices } from "./owned-resources.ts";
import { clearRemoved, discardComponents, retireScaledGangs } from "./removed.ts";
import { awaitsDomains, type PlannedRole, reshapeOf } from "./reshape.ts";
import { planSetReplicaRestart, withRestartState } from "./restart-policy.ts";

const noReplicas = {
  present: 0,
  ready: 0,
  /** Ready, but one of its PodGangs is yet to be created. */
  gangless: 0,
  /** Ready, and not being taken down by a write of ours. */
  serving: 0,
  /** Ready, with the latest template throughout. */
  updated: 0,
  outdated: 0,
  /** With units that a component's partition holds back. */
  partitioned: 0,
  /** With a component whose `updateProgress` is open. */
  updating: 0,
  /** Outdated or updating, and not held back. */
  due: 0,
  updatedGroups: 0,
  /** With a child whose stored status does not show yet that it is outdated. */
  lookUpdated: 0,
  /** With a clique or a group that is not its own yet, so that what it runs is unknown. */
  adopting: 0,
};

/** The sum of any number of a set's replicas. */
export interface Replicas extends Sum<keyof typeof noReplicas> {
  readonly queue: Queue;
  /** What the first replica that is not ready waits for. */
  readonly outage: string | undefined;
  /** What the first update that is past its deadline waits for. */
  readonly stall: string | undefined;
  /** When an update last advanced, among those whose deadline runs. */
  readonly progressedAt: string | undefined;
  readonly demands: Demands;
}

export function mergeReplicas(parts: readonly Replicas[]): Replicas {
  const { outcome, wakeAt, totals, counts } = addSums(noReplicas, parts);
  return {
    outcome,
    wakeAt,
    totals,
    counts,
    queue: mergeQueues(parts.map((part) => part.queue)),
    outage: parts.find((part) => part.outage)?.outage,
    stall: parts.find((part) => part.stall)?.stall,
    progressedAt: latestTime(parts.map((it) => it.progressedAt)),
    demands: addDemands(parts.map((part) => part.demands)),
  };
}

export function planReplica(
  ofSet: ResolvedSpec,
  indices: Indices,
  index: number,
  node: ReplicaNode,
  missingInSet: readonly MissingClaim[],
  now: number,
): Replicas {
  const hold = holdOn(ofSet, indices, index);
  const layout = replicaLayout(ofSet, node, hold.held);
  const { resolved, leaving } = layout;
  const missingClaims = [...missingInSet, ...findMissingDevices(resolved, index, node.owned)];
  const { context, wakeAt } = withRestartState(
    replicaContext(layout, hold, index, node, missingClaims),
    node,
    now,
  );

  const parts = componentsOf(resolved).map((role): PlannedRole => {
    const own = contextFor(context, layout, role);
    const cached = (part: object, plan: () => ComponentPlan): PlannedRole => ({
      role,
      plan: resolved.cache.recent(
        "component",
        part,
        [resolved, role, index, own.key, own.progressedAt],
        plan,
        ({ outcome }) => now < outcome.wakeAt,
      ),
    });
    if (isGroup(role)) {
      const part = node.groups.get(role.name) ?? emptyGroup;
      return cached(part, () => planGroup(own, role, part, now));
    }
    const part = node.cliques.get(role.name) ?? emptyClique;
    return cached(part, () => planStandalone(own, role, part, now));
  });
  const plans = parts.map(({ plan }) => plan);
  const components = parts.flatMap(({ role, plan }) => (!leaving.has(role) && plan.live) || []);
  const essential = essentialRoles(layout);
  const core = parts.filter(({ role }) => essential.includes(role)).map(({ plan }) => plan);
  const needed = core.flatMap((plan) => plan.live ?? []);
  // Once it is on its way out, a removed role's breach restarts nothing.
  const moved = layout.name === resolved.layouts.latest;
  const answerable = needed.filter((it) => !moved || components.includes(it));
  const whole = needed.length === core.length;
  const removed = clearRemoved(resolved, node, context.held);
  const hashes = [
    ...[...context.partitions.values()].map((it) => it.stable.generationHash),
    // A partition that is set later holds units on what their role last reached.
    ...layout.views
      .flatMap((it) => it.status?.currentPodCliqueSetGenerationHash ?? [])
      .filter((it) => it !== resolved.generationHash),
    ...distinct(context.layout).map(layoutKey),
  ];
  const totals = addTotals([
    ...plans.map((plan) => plan.totals),
    { ...noTotals, ...removed?.totals, hashes },
  ]);
  const reshape = reshapeOf({ context, layout, node, parts, totals }, now);
  const onDelete = resolved.strategy === "OnDelete";
  const gangs = groupBy(unroll<PodGroup>(plans.map((plan) => plan.podGroups)), (it) => it.gang);
  const surveyed = awaitsDomains(context, node, totals) ? [...gangs.keys()][0] : undefined;
  const lacksDomain =
    surveyed &&
    `${context.name} waits for one domain with room for all its pods that must share one`;
  const groupPods = plans.slice(resolved.standalone.length).map((plan) => plan.totals.pods);
  const restart = planSetReplicaRestart(context, node, { components, reshape }, totals, now);
  const ready = whole && needed.every((it) => it.ready);
  const demands = plans.map((plan) => plan.outcome.demands);
  const byBudget = resolved.strategy !== "Coherent" && !reshape?.restarts.length;
  const quota = planQuota(
    resolved,
    node,
    { context, demands, ready, components: byBudget ? components : undefined },
    now,
  );
  const lacksQuota =
    quota.updateWaitsFor && `${context.name} takes nothing down yet, as ${quota.updateWaitsFor}`;
  const outcome = combine([
    quota.outcome,
    restart.outcome,
    wakingAt(Math.min(wakeAt, reshape?.wakeAt ?? Infinity)),
    ensureReplicaResources(resolved, index, node, groupPods, leaving),
    whole ? terminate(context, answerable, totals, now) : idle,
    removed?.outcome ?? idle,
    reshape && onDelete && !context.held ? doing(reshape.advance(false)) : idle,
    ...plans.map((plan) => plan.outcome),
    planGangs(context, gangs, surveyed, node, now),
    ensureRoutingLabels(resolved, node, context.oldRevisions),
  ]);

  const awaitsAdoption = !ready && core.every((plan) => plan.mayBeReady);
  const serving = whole && needed.every((it) => it.serving);
  const replaces = reshape !== undefined || components.some((it) => it.outdated);
  const keepsRemoved = context.held && (removed?.totals.unsettled ?? 0) > 0;
  const outdated = replaces || keepsRemoved || totals.oldMinimums > 0;
  const partitioned = components.some((it) => it.heldUnits > 0);
  const updating = reshape?.begun === true || components.some((it) => it.updating);
  const due = (replaces || updating) && !context.held && !onDelete;
  const step = {
    podGroups: gangs.get(context.step?.gang ?? "") ?? [],
    nextSequence: lastStepSequence(node) + 1,
  };
  const waitingForOf = ({ missingClaim, waitingFor }: LiveComponent): string | undefined =>
    missingClaim ? describeMissing(missingClaim) : (lacksQuota ?? lacksDomain ?? waitingFor);
  const waitingFor =
    components
      .filter((it) => it.updating)
      .map(waitingForOf)
      .find(Boolean) ?? reshape?.waitingFor;
  const down = core.find((plan) => !plan.live?.ready && plan.totals.waitingFor)?.totals;
  const replica = {
    context,
    components,
    step,
    ready,
    awaitsAdoption,
    serving,
    waitingFor,
    reshape,
    awaitsDomains: surveyed !== undefined,
    awaitsQuota: lacksQuota !== undefined,
  };
  const missingGangs =
    totals.missingGangs + sumOf([...gangs.keys()], (name) => Number(!node.gangs.get(name)?.gang));
  const stalled = components.find((it) => it.stalled);
  return {
    outcome,
    wakeAt: outcome.wakeAt,
    totals: { ...totals, missingGangs, degraded: restart.degraded ?? totals.degraded },
    counts: {
      present: 1,
      ready: Number(ready),
      gangless: Number(ready && missingGangs > 0),
      serving: Number(serving),
      updated: Number(ready && !outdated && !partitioned),
      outdated: Number(outdated || partitioned),
      partitioned: Number(partitioned),
      updating: Number(updating),
      due: Number(due),
      updatedGroups: components.filter(
        (it) => it.grouped && !it.outdated && !it.updating && it.heldUnits === 0,
      ).length,
      lookUpdated: Number(components.some((it) => it.looksUpdated)),
      adopting: Number(plans.some((plan) => !plan.live && plan.mayBeReady)),
    },
    queue: due ? enqueue(replica, totals.scheduledPods) : emptyQueue,
    outage: down?.missingClaim ? describeMissing(down.missingClaim) : down?.waitingFor,
    stall:
      stalled &&
      `${stalled.name} is past its progressDeadline: ${waitingForOf(stalled) ?? "it waits for its budget"}`,
    progressedAt: latestTime(components.map((it) => it.progressedAt)),
    demands: demandsOf(
      components,
      needed.filter((it) => components.includes(it)),
      components.length + leaving.size < parts.length,
    ),
  };
}

function planGangs(
  context: ReplicaContext,
  gangs: ReadonlyMap<string, readonly PodGroup[]>,
  surveyed: string | undefined,
  node: ReplicaNode,
  now: number,
): Outcome {
  const { addedGang } = context;
  // Until every clique of the base gang exists, nobody knows what the gangs hold.
  if (![...context.base.values()].every((role) => role.exist)) return idle;
  const homes = [...node.gangs.values()];
  return combine([
    ...[...gangs]
      .filter(([name]) => name !== addedGang?.name || addedGang.exists)
      .map(([name, podGroups]) =>
        planGang(context, name, podGroups, node.gangs.get(name) ?? emptyGang, now, {
          surveys: name === surveyed,
          homes,
        }),
      ),
    doing(retireGangs(context.resolved, node, (name) => gangs.has(name))),
  ]);
}

/** Restarts the whole replica once a standalone clique or a group has been breached for too long. */
function terminate(
  context: ReplicaContext,
  components: readonly LiveComponent[],
  totals: Totals,
  now: number,
): Outcome {
  const breach = earliest(components.map((component) => component.breach));
  const breached = components.find((component) => component.breach === breach);
  if (!breach || !breached) return idle;
  if (now < breach.dueAt) return wakingAt(breach.dueAt);
  const highest = Math.max(context.incarnation.value, totals.highestIncarnation);
  const commit = breached.restart(raise(highest, breach.recycles + 1, now));
  return doing([
    asTermination(commit, context.resolved, breach, { level: "set-replica", name: context.name }),
  ]);
}

/** Deletes what the set owns directly. `cleanup.ts` deletes what those own, once they are gone. */
export function retireReplica(resolved: ResolvedSpec, node: ReplicaNode, now: number): Replicas {
  const { owner } = resolved;
  const reason = "its set no longer needs that replica";
  const totals = retiredTotals(resolved, node);
  const quota = planQuota(resolved, node, undefined, now).outcome;
  const work: Rope<Action> = [
    discardComponents(resolved, node, reason),
    retireScaledGangs(resolved, node),
    retireGangs(resolved, node, () => false),
    ...discardOwned([], node.owned, owner).filter((it) => !cutsOffPods(it, node)),
  ];
  return {
    ...mergeReplicas([]),
    outcome: resolved.frozen ? idle : combine([doing(work), quota]),
    wakeAt: quota.wakeAt,
    totals,
  };
}
