import type { PodCliqueStatus } from "../../api/index.ts";
import { componentName } from "../../api/names.ts";
import { combine, wakingAt } from "../actions/actions.ts";
import {
  type Availability,
  availabilityOf,
  type CliqueSummary,
  describeUpdateWait,
  isCondemned,
  mayBeReady,
  runningIn,
  summariseClique,
  unschedulableIn,
} from "../counts/clique.ts";
import { podsWhere } from "../counts/find-pods.ts";
import { podGroupsOf } from "../counts/podgroups.ts";
import { isServing, sumCounts } from "../counts/pods.ts";
import type { ConditionState } from "../data/conditions.ts";
import { demandQuota } from "../quota/demand.ts";
import type { Budget } from "../rollout/budget.ts";
import { noCandidates } from "../rollout/component.ts";
import { highestOf } from "../rollout/gang-termination.ts";
import {
  type ComponentPlan,
  planComponent,
  type RolloutState,
  type Units,
} from "../rollout/plan-component.ts";
import type { Progress } from "../rollout/progress.ts";
import {
  addRevisionCounts,
  noRevisions,
  type RevisionCounts,
  unitRevision,
} from "../rollout/unit-revisions.ts";
import type { CliqueNode } from "../snapshot/tree.ts";
import { type CliqueView, childOf } from "../snapshot/views.ts";
import { partitionOf, type ReplicaContext } from "../spec/context.ts";
import type { Role } from "../spec/resolve.ts";
import { dependenciesOf } from "./dependencies.ts";
import { isAboutToGrow, maintainClique } from "./maintain.ts";
import { withMinimumInForce } from "./minimum.ts";
import { candidatesIn } from "./outdated-pods.ts";
import { dueIn } from "./partition.ts";
import { mayDeletePods } from "./restart-baseline.ts";
import { noRetention, type Retention, reclaim, release, retentionOf } from "./retention.ts";
import { standaloneTemplate } from "./revision.ts";
import { cliqueStatus, publishClique } from "./status.ts";
import { podsWithClaimsFrom } from "./volume-claims.ts";
import { restartIfWaking } from "./waking.ts";

export function planStandalone(
  replica: ReplicaContext,
  role: Role,
  node: CliqueNode,
  now: number,
): ComponentPlan {
  const { resolved, missingClaims } = replica;
  const name = componentName(resolved.name, replica.index, role.name);
  const own = childOf(resolved.owner, node.clique)?.incarnation;
  const incarnation = highestOf([replica.incarnation, own]);
  const running = runningIn(resolved, node, resolved.owner, incarnation);
  const context = {
    replica,
    role,
    name,
    owner: resolved.owner,
    member: undefined,
    size: withMinimumInForce(role, role.template.spec, running, replica.held),
    homeGang: replica.baseGang,
    incarnation,
    missingClaims,
    withheld: false,
    ...dependenciesOf(replica, role),
  };
  const summary = summariseClique(
    context,
    node,
    running,
    standaloneTemplate(replica, role, running),
  );
  const { view, desired, minimum } = summary;
  if (!view) return { live: undefined, ...maintainPods(summary, desired, noRetention, now) };
  const { template } = role;
  const planUnits = (rollout: RolloutState): Units<PodCliqueStatus> =>
    planPods(summary, view, rollout, now);
  const [missingClaim] = summary.missingClaims;
  return planComponent(replica, { view, template, desired, minimum, missingClaim, planUnits }, now);
}

function maintainPods(
  summary: CliqueSummary,
  target: number,
  retention: Retention,
  now: number,
): Omit<ComponentPlan, "live"> {
  const due = Math.max(0, summary.outdated.pods - retention.held);
  const { podGroups, gang, stepRoom } = podGroupsOf(summary, target, due);
  const { outcome, totals } = maintainClique(summary, { target, gang, stepRoom, retention }, now);
  const quota = demandQuota(summary, target, retention.held);
  return { outcome: combine([outcome, quota]), totals, podGroups, mayBeReady: mayBeReady(summary) };
}

function planPods(
  summary: CliqueSummary,
  view: CliqueView,
  rollout: RolloutState,
  now: number,
): Units<PodCliqueStatus> {
  const { context, desired, minimum, count, live, outdated } = summary;
  const { held } = context.replica;
  const { budget, updating } = rollout;
  const { available, updated, isAvailable, wakeAt } = availabilityOf(
    summary,
    rollout.minReady,
    now,
  );
  const target = targetOf(summary, rollout, { available, updated, isAvailable });
  const rolling = updating && !held;
  const retention = retentionOf(summary, view, { rolling, served: updated > 0, target });
  const { retained, lost, held: heldUnits } = retention;
  const maintained = maintainPods(summary, target, retention, now);

  const { firstStartedAt, updateStartedAt = "" } = view.status?.updateProgress ?? {};
  const broken = updating && outdated.pods + lost + updated < minimum;
  const times = {
    now,
    editedAt: context.role.editedAt ?? now,
    brokenAt: broken ? Date.parse(firstStartedAt ?? updateStartedAt) : undefined,
  };
  const old = candidatesIn(summary, view, retention, budget, times);
  const unschedulable = unschedulableIn(summary, target, now);
  const surplus = podsWithClaimsFrom(summary, desired);
  const hasSurplus = live > target || surplus.some(({ index }) => index >= target);
  // Until a surplus is gone and a larger size is stored, the counts don't say what would be left.
  // A coherent step must not be chosen from them while none of its pods may go, either.
  const steady =
    !hasSurplus &&
    live === count.pods &&
    !isAboutToGrow(summary) &&
    !summary.hasUnownedPods &&
    mayDeletePods(summary);
  const untouched = outdated.pods + lost - old.counts.expendable - old.counts.unconfirmed;
  // Under Coherent it takes the template only while its update is open, which must not end first.
  const awaitsTemplate = updating && view.hash !== context.role.latest.hash;
  const outdatedUnits = outdated.pods + lost - heldUnits;
  const allHeld = heldUnits > 0 && heldUnits === desired;
  const makesOldPods = summary.template.hash !== context.role.latest.hash && !allHeld;
  const status = (progress: Progress | undefined, condition: ConditionState): PodCliqueStatus => {
    const tolerated = toleratedByUpdate(summary, budget, progress);
    return cliqueStatus(summary, view, { progress, condition, tolerated, retained }, now);
  };
  return {
    totals: maintained.totals,
    podGroups: maintained.podGroups,
    mayBeReady: maintained.mayBeReady,
    outcome: combine([
      maintained.outcome,
      wakingAt(Math.min(wakeAt, old.wakeAt, unschedulable.wakeAt)),
    ]),
    target,
    ready: count.ready,
    serving: count.serving,
    available,
    lasting:
      available - surplus.filter((it) => isAvailable(it) && !isCondemned(summary, it)).length,
    updated: { all: updated, regular: updated },
    untouched,
    unready: old.counts.unready,
    scheduled: count.scheduled,
    unschedulable: unschedulable.pods,
    lastCreatedAt: count.lastCreatedAt,
    lastArrivedAt: count.lastArrivedAt,
    waitingFor: describeUpdateWait(summary),
    complete: live === desired,
    retiring: updating && live > count.pods,
    breachCounts: !summary.hasUnownedPods,
    heldUnits,
    outdated: outdatedUnits > 0 || makesOldPods || awaitsTemplate,
    outdatedUnits,
    expendableUnits: old.counts.expendable,
    candidates: steady ? old.candidates : noCandidates,
    revisions: steady && lost === 0 && outdatedUnits > 0 ? revisionCountsOf(summary) : noRevisions,
    latest: unitRevision([[context.role.name, context.role.latest.hash]]),
    status,
    publish: (next) =>
      combine([publishClique(summary, view, next, now), restartIfWaking(summary, view, next, now)]),
    release: (taken, next) => {
      const changed =
        taken > 0
          ? release(summary, retention, taken)
          : reclaim(retention, updated > 0 ? 0 : untouched);
      return changed && { ...next, retained: changed };
    },
  };
}

/** How many pods an open update may have down without that being a breach. */
function toleratedByUpdate(
  { context, buckets }: CliqueSummary,
  budget: Budget,
  progress: Progress | undefined,
): number {
  if (!progress || progress.updateEndedAt) return 0;
  const most = Math.max(1, budget.maxUnavailable);
  if (!context.replica.held) return most;
  // A hold may last for good, so it shields only the new pods that have never come up.
  const { pods } = sumCounts(
    buckets.filter((bucket) => bucket.hash !== context.role.stable.template.hash),
  );
  return Math.max(0, Math.min(most, pods - (progress.updatedUnits ?? 0)));
}

/** Only Coherent reads these, and only under a partition does it take a walk to count them. */
function revisionCountsOf(summary: CliqueSummary): RevisionCounts {
  const { context, buckets } = summary;
  const { role, replica } = context;
  if (replica.resolved.strategy !== "Coherent") return noRevisions;
  const due = partitionOf(context)
    ? [...podsWhere(summary, dueIn(summary))].map((it) => ({
        hash: it.hash,
        serving: Number(isServing(it)),
      }))
    : buckets;
  return addRevisionCounts(
    due
      .filter(({ hash, serving }) => hash !== role.latest.hash && serving > 0)
      .map(({ hash, serving }) => new Map([[unitRevision([[role.name, hash]]), serving]])),
  );
}

function targetOf(
  summary: CliqueSummary,
  rollout: RolloutState,
  { available, updated, isAvailable }: Omit<Availability, "wakeAt">,
): number {
  const { context, desired, count, outdated } = summary;
  const { updating, budget } = rollout;
  if (!updating || budget.maxSurge === 0) return desired;
  const high = [...podsWhere(summary, ({ lastIndex }) => lastIndex >= desired)];
  const updatedHigh = high.filter(
    (pod) =>
      pod.hash === context.role.latest.hash && !isCondemned(summary, pod) && isAvailable(pod),
  );
  // A scale-in can leave more pods at high indices than the surge allows: those are regular ones.
  const regular = updated - Math.min(updatedHigh.length, budget.maxSurge);
  const oldOrMissing = outdated.pods + Math.max(0, desired - count.pods);
  const held = Math.min(partitionOf(context)?.count ?? 0, oldOrMissing);
  // A surge pod with claims stays only while its index does.
  const highest = podsWithClaimsFrom(summary, desired).at(-1)?.index ?? -1;
  const surge = Math.max(high.length, highest + 1 - desired);
  const hasSurge = count.pods >= desired + Math.min(surge, budget.maxSurge);
  return rollout.target(regular + held, surge, hasSurge && held > 0 && available < count.serving);
}
