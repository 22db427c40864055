/** The restart policy of `spec.template`. */

import type { Totals } from "../counts/totals.ts";
import { historyOf, type RestartHistory } from "../restart/history.ts";
import { activityIn, mergeActivity, type PodActivity } from "../restart/old-pods.ts";
import { planRestart, type RestartPlan } from "../restart/plan.ts";
import { raiseIncarnation } from "../rollout/plan-component.ts";
import { hasNothingToLose, type QueuedReplica } from "../rollout/turns.ts";
import type { GroupReplicaNode, ReplicaNode } from "../snapshot/tree.ts";
import { childOf } from "../snapshot/views.ts";
import type { ReplicaContext } from "../spec/context.ts";
import type { ResolvedSpec } from "../spec/resolve.ts";
import { hasPolicy, noRestarts, restartStateOf } from "../spec/restart-policy.ts";
import { type ComponentView, componentsOf, viewOf } from "./layout.ts";

/** The context with its `restart` filled in, and when that goes stale. */
export function withRestartState(
  context: ReplicaContext,
  node: ReplicaNode,
  now: number,
): { readonly context: ReplicaContext; readonly wakeAt: number } {
  const { resolved, incarnation, baseScheduled, step } = context;
  const fields = resolved.set.spec.template;
  const history = historyIn(context, viewsIn(resolved, node));
  const active = hasPolicy(fields) && !resolved.frozen;
  const wasRestarted = incarnation.value > 0 && history.incarnation === incarnation.value;
  if (!active && !wasRestarted) return { context, wakeAt: Infinity };

  const { oldUntil, pending } = activityOf(resolved, node, incarnation.value);
  const placed = baseScheduled && step?.placed !== false;
  const state = active
    ? restartStateOf("set-replica", fields, { restarts: history.count, placed, pending })
    : noRestarts;
  const restart = { ...state, awaitsOldPods: now < oldUntil };
  return {
    context: { ...context, restart, key: [context.key, ...Object.values(restart)].join() },
    wakeAt: restart.awaitsOldPods ? oldUntil : Infinity,
  };
}

export function planSetReplicaRestart(
  context: ReplicaContext,
  node: ReplicaNode,
  { components, reshape }: Pick<QueuedReplica, "components" | "reshape">,
  totals: Totals,
  now: number,
): RestartPlan {
  const { resolved, held, rolling } = context;
  const { failure } = totals;
  const views = viewsIn(resolved, node);
  const mended = hasNothingToLose({ components }) || reshape?.removeFailed !== undefined;
  return planRestart(
    resolved,
    {
      name: context.name,
      scope: "set-replica",
      fields: resolved.set.spec.template,
      views,
      history: historyIn(context, views),
      highestIncarnation: Math.max(context.incarnation.value, totals.highestIncarnation),
      failure,
      outdated: !held && components.some((it) => it.outdatedUnits > 0),
      resumes: rolling && failure?.podCliqueSetGenerationHash !== resolved.generationHash,
      yieldsToUpdate: !held && resolved.strategy !== "OnDelete" && mended,
      raise: raiseIncarnation,
    },
    now,
  );
}

function viewsIn(resolved: ResolvedSpec, node: ReplicaNode): ComponentView[] {
  return componentsOf(resolved).flatMap((role) => viewOf(resolved, node, role) ?? []);
}

/** A revision gives it a new budget only in its turn, or one edit would restart every spent replica. */
function historyIn(
  { resolved, rolling }: ReplicaContext,
  views: readonly ComponentView[],
): RestartHistory {
  return historyOf(views, (!rolling && historyOf(views).revision) || resolved.generationHash);
}

function activityOf(resolved: ResolvedSpec, node: ReplicaNode, incarnation: number): PodActivity {
  const inGroups = resolved.groups.flatMap(({ name, template }) => {
    const { group, replicas } = node.groups.get(name) ?? {};
    const owner = childOf(resolved.owner, group);
    if (!replicas) return [];
    const activity = resolved.cache.fold<GroupReplicaNode, PodActivity>(replicas, {
      name: "groupActivity",
      inputs: [incarnation, owner?.uid],
      now: 0,
      leaf: ({ cliques }) => activityIn(resolved, owner, cliques.values(), incarnation),
      merge: mergeActivity,
    });
    return hasPolicy(template) ? { ...activity, pending: 0 } : activity;
  });
  return mergeActivity([
    activityIn(resolved, resolved.owner, node.cliques.values(), incarnation),
    ...inGroups,
  ]);
}
