/**
 * Finds the failures that a restart policy acts on. Pods don't show which of their restarts are
 * news, nor that a peer has vanished, so their clique's status holds what they are compared with.
 */

import type { RestartBaseline, RestartFailure } from "../../api/index.ts";
import { podHostname } from "../../api/names.ts";
import type { PlannedEvent } from "../actions/actions.ts";
import { type CliqueSummary, isCondemned } from "../counts/clique.ts";
import { podsWhere } from "../counts/find-pods.ts";
import { countPods } from "../counts/pods.ts";
import { earliestFailure } from "../counts/totals.ts";
import { sameJson } from "../data/json.ts";
import { timestamp } from "../data/text.ts";
import { predecessorsAt } from "../snapshot/tree.ts";
import { isUpdating, newestOf, type PodView } from "../snapshot/views.ts";
import { restartOf } from "../spec/context.ts";
import { surplusRanks } from "./ranks.ts";
import { podsWithClaimsFrom } from "./volume-claims.ts";

/** The stored baseline, unless its pods have been condemned since. */
export function baselineOf({ view, context }: CliqueSummary): RestartBaseline | undefined {
  const stored = view?.status?.restartBaseline;
  return stored && stored.incarnation >= context.incarnation.value ? stored : undefined;
}

export function nextBaseline(summary: CliqueSummary, now: number): RestartBaseline | undefined {
  const { context, view, count, desired, hasUnownedPods } = summary;
  const state = restartOf(context);
  if (!view || !state.scope) return undefined;
  const stored = baselineOf(summary);
  // A clique without a status was made under the policy.
  const since =
    view.status?.restartBaseline?.since ?? timestamp(view.status ? now : view.createdAt);
  const started = stored?.started || (state.started && desired > 0) || undefined;
  // A deletion of unknown outcome may yet land.
  const counted = state.started && count.serving === count.ready ? count.scheduled : 0;
  const most = Math.min(desired, Math.max(stored?.replicas ?? 0, counted));
  const restartsCount = started || !state.afterStart;
  const found = (): RestartFailure | undefined =>
    lostPod(summary, now) ?? (restartsCount ? restartedPod(summary, Date.parse(since)) : undefined);
  return {
    since,
    incarnation: context.incarnation.value,
    started,
    replicas: losesPodsByDesign(summary) ? 0 : most,
    failure: stored?.failure ?? (hasUnownedPods ? undefined : found()),
  };
}

/**
 * A removed role's pods may be seen to go before their PodClique is. So its failure counts only once
 * it is stored, which a PodClique that is gone refuses.
 */
export function actionableFailure(
  summary: CliqueSummary,
  next: RestartBaseline | undefined,
): RestartFailure | undefined {
  return (next && summary.context.replica.leaving ? baselineOf(summary) : next)?.failure;
}

/** A vacancy does not say who made it. So the operator deletes no pod that the stored baseline counts. */
export function mayDeletePods(summary: CliqueSummary): boolean {
  return !baselineOf(summary)?.replicas;
}

/** A lost pod's replacement would meet its old peers, and hide the loss until that is stored. */
export function awaitsRestart(summary: CliqueSummary, next: RestartBaseline | undefined): boolean {
  if (!next?.failure) return false;
  return !restartOf(summary.context).spent || !baselineOf(summary)?.failure;
}

/** Whether something waits for the new baseline, or would be missed without it. */
export function isBaselineUrgent(
  summary: CliqueSummary,
  next: RestartBaseline | undefined,
): boolean {
  const status = summary.view?.status;
  if (status && !status.restartBaseline !== !next) return true;
  const stored = baselineOf(summary);
  const [before, after] = [stored?.replicas ?? 0, next?.replicas ?? 0];
  const isWhole = after > before && (before === 0 || after === summary.desired);
  return after < before || isWhole || !sameJson(stored?.failure, next?.failure);
}

/** For the write that stores a failure which no restart will follow. */
export function spentEvent(
  summary: CliqueSummary,
  next: RestartBaseline | undefined,
): PlannedEvent | undefined {
  const { context } = summary;
  if (!next?.failure || baselineOf(summary)?.failure || !restartOf(context).spent) return undefined;
  return {
    on: context.replica.resolved.owner,
    type: "Warning",
    reason: budgetExceeded,
    message: `maxGroupRestarts is used up, so no restart follows: ${next.failure.message}`,
  };
}

/** LeaderWorkerSet's reason. */
export const budgetExceeded = "ReplicaRestartBudgetExceeded";

export function failureIn({ context }: CliqueSummary, at: number, message: string): RestartFailure {
  const podCliqueSetGenerationHash = context.replica.resolved.generationHash;
  return { time: timestamp(at), message, podCliqueSetGenerationHash };
}

/** Only a standalone clique is updated pod by pod. */
function isRolling({ context, view }: CliqueSummary): boolean {
  return !context.member && context.replica.rolling && isUpdating(view?.status);
}

function losesPodsByDesign(summary: CliqueSummary): boolean {
  const { context, node, view, count, desired } = summary;
  const { hasDuplicates } = countPods(context.replica.resolved, node);
  const hasSurplus =
    count.pods > desired ||
    podsWithClaimsFrom(summary, desired).length > 0 ||
    Boolean(context.member && view && surplusRanks(summary, view, desired).length > 0);
  return hasSurplus || hasDuplicates || isRolling(summary);
}

function lostPod(summary: CliqueSummary, now: number): RestartFailure | undefined {
  const { context, node, count, desired } = summary;
  const expected = Math.min(desired, baselineOf(summary)?.replicas ?? 0);
  if (count.scheduled >= expected) return undefined;
  const isLost = (pod: PodView): boolean =>
    pod.scheduled && !isCondemned(summary, pod) && !node.live.get(pod.index);
  const known = [node.terminating, node.stopped, node.gone].flatMap((bin) => bin.values().flat());
  const index = known.find(isLost)?.index ?? node.live.vacancies(desired).next().value ?? 0;
  const pod = newestOf(predecessorsAt(node, index).filter(isLost));
  const name = pod?.name ?? podHostname(context.name, index);
  return failureIn(summary, now, `pod ${name} ${pod?.end ?? "was deleted"}`);
}

/** The first to restart is the likely cause, since its peers follow it. */
function restartedPod(summary: CliqueSummary, since: number): RestartFailure | undefined {
  // Old ranks crash as an update takes their peers, and are about to go themselves.
  const matters = ({ hash }: { readonly hash: string }): boolean =>
    !isRolling(summary) || hash === summary.context.role.latest.hash;
  return [...podsWhere(summary, (it) => it.lastRestartAt >= since && matters(it))]
    .filter((pod) => !isCondemned(summary, pod))
    .map(({ name, lastRestart }) =>
      lastRestart && lastRestart.at >= since
        ? failureIn(summary, lastRestart.at, `pod ${name} ${lastRestart.description}`)
        : undefined,
    )
    .reduce(earliestFailure, undefined);
}
