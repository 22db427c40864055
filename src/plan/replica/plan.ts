import { type Action, combine, doing, idle, type Outcome, wakingAt } from "../actions/actions.ts";
import { planStandalone } from "../clique/standalone.ts";
import type { Share } from "../counts/podgroups.ts";
import { addSums, addTallies, type Sum, type Tally, tallyRetired } from "../counts/totals.ts";
import { createExpiringMemo } from "../data/memo.ts";
import { join, type Rope, unroll } from "../data/rope.ts";
import { planGang, retireGangs } from "../gang/plan.ts";
import { planGroup } from "../group/plan.ts";
import { discard, discardCompanions } from "../objects/ensure.ts";
import { lastStepSequence } from "../rollout/coherent.ts";
import { asTermination, earliest, raise } from "../rollout/gang-termination.ts";
import type { ComponentPlan, LiveComponent } from "../rollout/plan-component.ts";
import { addDemands, type Demands, demandsOf } from "../rollout/shortage.ts";
import { emptyQueue, enqueue, mergeQueues, type Queue } from "../rollout/turns.ts";
import { emptyClique, emptyGang, emptyGroup, type ReplicaNode } from "../snapshot/tree.ts";
import type { ReplicaSite } from "../spec/context.ts";
import { describeLack, type Lack } from "../spec/missing-claims.ts";
import type { Blueprint } from "../spec/resolve.ts";
import { replicaSite } from "./context.ts";
import { cutsOffPods, keepEquipment, lackingDevices } from "./owned-resources.ts";

const noReplicas = {
  present: 0,
  ready: 0,
  /** Ready, and not being taken down by a write of ours. */
  serving: 0,
  /** Ready, with the latest template throughout. */
  updated: 0,
  outdated: 0,
  /** With a component whose `updateProgress` is open. */
  updating: 0,
  /** Outdated or updating, and not held back. */
  due: 0,
  updatedGroups: 0,
  /** With a child whose stored status does not show yet that it is outdated. */
  lookUpdated: 0,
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
  const { outcome, wakeAt, tally, counts } = addSums(noReplicas, parts);
  return {
    outcome,
    wakeAt,
    tally,
    counts,
    queue: mergeQueues(parts.map((part) => part.queue)),
    outage: parts.find((part) => part.outage)?.outage,
    stall: parts.find((part) => part.stall)?.stall,
    progressedAt: latestOf(parts),
    demands: addDemands(parts.map((part) => part.demands)),
  };
}

function latestOf(
  parts: readonly { readonly progressedAt: string | undefined }[],
): string | undefined {
  return parts.reduce<string | undefined>(
    (latest, { progressedAt = "" }) => (progressedAt > (latest ?? "") ? progressedAt : latest),
    undefined,
  );
}

const componentPlans = createExpiringMemo<ComponentPlan>((plan) => plan.outcome.wakeAt);

export function planReplica(
  blueprint: Blueprint,
  index: number,
  node: ReplicaNode,
  setLacks: readonly Lack[],
  now: number,
): Replicas {
  const lacking = [...setLacks, ...lackingDevices(blueprint, index, node.companions)];
  const site = replicaSite(blueprint, index, node, lacking);

  const remembered = (role: object, part: object, plan: () => ComponentPlan): ComponentPlan =>
    componentPlans(part, [blueprint, role, index, site.key, site.progressedAt], now, plan);
  const plans = [
    ...blueprint.standalone.map((role) => {
      const part = node.cliques.get(role.name) ?? emptyClique;
      return remembered(role, part, () => planStandalone(site, role, part, now));
    }),
    ...blueprint.groups.map((role) => {
      const part = node.groups.get(role.name) ?? emptyGroup;
      return remembered(role, part, () => planGroup(site, role, part, now));
    }),
  ];
  const components = plans.flatMap((plan) => plan.live ?? []);
  const whole = components.length === plans.length;
  const tally = addTallies(plans.map((plan) => plan.tally));
  const gangs = byGang(join(plans.map((plan) => plan.shares)));
  const groupPods = plans.slice(blueprint.standalone.length).map((plan) => plan.tally.pods);
  const outcome = combine([
    keepEquipment(blueprint, index, node, groupPods),
    whole ? terminate(site, components, tally, now) : idle,
    ...plans.map((plan) => plan.outcome),
    planGangs(site, gangs, node, now),
  ]);

  const ready = whole && components.every((it) => it.ready);
  const awaitsAdoption = !ready && plans.every((plan) => plan.mayBeReady);
  const serving = whole && components.every((it) => it.serving);
  const outdated = components.some((it) => it.outdated);
  const updating = components.some((it) => it.updating);
  const due = (outdated || updating) && !site.held && blueprint.strategy !== "OnDelete";
  const step = {
    shares: gangs.get(site.step?.gang ?? "") ?? [],
    nextSequence: lastStepSequence(node) + 1,
  };
  const delayOf = ({ lack, delay }: LiveComponent): string | undefined =>
    lack ? describeLack(lack) : delay;
  const delay = components
    .filter((it) => it.updating)
    .map(delayOf)
    .find(Boolean);
  const down = plans.find((plan) => !plan.live?.ready && plan.tally.delay)?.tally;
  const contender = { site, components, step, ready, awaitsAdoption, serving, delay };
  const stalled = components.find((it) => it.stalled);
  return {
    outcome,
    wakeAt: outcome.wakeAt,
    tally,
    counts: {
      present: 1,
      ready: Number(ready),
      serving: Number(serving),
      updated: Number(ready && !outdated),
      outdated: Number(outdated),
      updating: Number(updating),
      due: Number(due),
      updatedGroups: components.filter((it) => it.grouped && !it.outdated && !it.updating).length,
      lookUpdated: Number(components.some((it) => it.looksUpdated)),
    },
    queue: due ? enqueue(contender, tally.scheduledPods) : emptyQueue,
    outage: down?.lack ? describeLack(down.lack) : down?.delay,
    stall:
      stalled &&
      `${stalled.name} is past its progressDeadline: ${delayOf(stalled) ?? "it waits for its budget"}`,
    progressedAt: latestOf(components),
    demands: demandsOf(components),
  };
}

function byGang(shares: Rope<Share>): Map<string, Share[]> {
  const gangs = new Map<string, Share[]>();
  for (const share of unroll<Share>(shares)) {
    const known = gangs.get(share.gang);
    if (known) known.push(share);
    else gangs.set(share.gang, [share]);
  }
  return gangs;
}

function planGangs(
  site: ReplicaSite,
  gangs: ReadonlyMap<string, readonly Share[]>,
  node: ReplicaNode,
  now: number,
): Outcome {
  // Until every clique of the base gang exists, nobody knows what the gangs hold.
  if (![...site.base.values()].every((role) => role.exist)) return idle;
  return combine([
    ...[...gangs].map(([name, shares]) =>
      planGang(site, name, shares, node.gangs.get(name) ?? emptyGang, now),
    ),
    doing(retireGangs(site, node, (name) => gangs.has(name))),
  ]);
}

/** Restarts the whole replica once a standalone clique or a group has been breached for too long. */
function terminate(
  site: ReplicaSite,
  components: readonly LiveComponent[],
  tally: Tally,
  now: number,
): Outcome {
  const breach = earliest(components.map((component) => component.breach));
  const breached = components.find((component) => component.breach === breach);
  if (!breach || !breached) return idle;
  if (now < breach.dueAt) return wakingAt(breach.dueAt);
  const highest = Math.max(site.incarnation.value, tally.highestIncarnation);
  const commit = breached.restart(raise(highest, breach.recycles + 1, now));
  return doing([
    asTermination(commit, site.blueprint, breach, { level: "set-replica", name: site.name }),
  ]);
}

/** Deletes what the set owns directly. What those own is swept once they are gone. */
export function retireReplica(blueprint: Blueprint, node: ReplicaNode): Replicas {
  const { owner } = blueprint;
  const reason = "its set no longer needs that replica";
  const tally = tallyRetired(node);
  const work: Rope<Action> = [
    ...[...node.cliques.values()].flatMap(({ clique }) =>
      discard(clique, owner, reason, "PodCliqueDelete"),
    ),
    ...[...node.groups.values()].map(({ group, replicas }) => [
      ...discard(group, owner, reason, "PodCliqueScalingGroupDelete"),
      function* (): Generator<Rope<Action>> {
        for (const child of replicas.values()) yield retireGangs({ blueprint }, child, () => false);
      },
    ]),
    retireGangs({ blueprint }, node, () => false),
    ...discardCompanions([], node.companions, owner).filter((it) => !cutsOffPods(it, node)),
  ];
  return { ...mergeReplicas([]), outcome: blueprint.frozen ? idle : doing(work), tally };
}
