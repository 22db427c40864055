import type { PodCliqueStatus } from "../../api/index.ts";
import { componentName } from "../../api/names.ts";
import { combine, wakingAt } from "../actions/actions.ts";
import {
  isCondemned,
  isOutdated,
  maturityOf,
  mayBeReady,
  podsOf,
  runningIn,
  type Survey,
  surveyClique,
  unschedulableIn,
  updateDelayOf,
} from "../counts/clique.ts";
import { sharesOf } from "../counts/podgroups.ts";
import { total } from "../counts/pods.ts";
import type { Verdict } from "../data/conditions.ts";
import type { Budget } from "../rollout/budget.ts";
import { noCandidates } from "../rollout/component.ts";
import { highestOf } from "../rollout/gang-termination.ts";
import { addVintages, noVintages, type Vintages, vintageOf } from "../rollout/old-revisions.ts";
import {
  type ComponentPlan,
  type Pace,
  planComponent,
  type Units,
} from "../rollout/plan-component.ts";
import type { Progress } from "../rollout/progress.ts";
import type { CliqueNode } from "../snapshot/tree.ts";
import type { CliqueView, PodView } from "../snapshot/views.ts";
import { childOf } from "../snapshot/views.ts";
import type { ReplicaSite } from "../spec/context.ts";
import type { Role } from "../spec/resolve.ts";
import { dependenciesOf } from "./dependencies.ts";
import { isAboutToGrow, maintainClique } from "./maintain.ts";
import { candidatesIn } from "./outdated-pods.ts";
import { noRetention, type Retention, release, retentionOf } from "./retention.ts";
import { standaloneTemplate } from "./revision.ts";
import { cliqueStatus, publishClique } from "./status.ts";
import { restartIfWaking } from "./waking.ts";

export function planStandalone(
  replica: ReplicaSite,
  role: Role,
  node: CliqueNode,
  now: number,
): ComponentPlan {
  const { blueprint, lacking } = replica;
  const name = componentName(blueprint.name, replica.index, role.name);
  const own = childOf(blueprint.owner, node.clique)?.incarnation;
  const site = {
    replica,
    role,
    name,
    owner: blueprint.owner,
    member: undefined,
    size: role.template.spec,
    homeGang: replica.baseGang,
    incarnation: highestOf([replica.incarnation, own]),
    lacking,
    withheld: false,
    ...dependenciesOf(replica, role),
  };
  const running = runningIn(node, blueprint.owner, site.incarnation);
  const survey = surveyClique(site, node, running, standaloneTemplate(replica, role, running));
  const { view, desired, minimum } = survey;
  if (!view) return { ...staff(survey, desired, noRetention, now), live: undefined };
  const { template } = role;
  const planUnits = (pace: Pace): Units<PodCliqueStatus> => planPods(survey, view, pace, now);
  const [lack] = survey.lacking;
  return planComponent(replica, { view, template, desired, minimum, lack, planUnits }, now);
}

function staff(
  survey: Survey,
  target: number,
  retention: Retention,
  now: number,
): Omit<ComponentPlan, "live"> {
  const { shares, gang, stepRoom } = sharesOf(survey, target, survey.outdated.pods);
  const { outcome, tally } = maintainClique(survey, { target, gang, stepRoom, retention }, now);
  return { outcome, tally, shares, mayBeReady: mayBeReady(survey) };
}

function planPods(
  survey: Survey,
  view: CliqueView,
  pace: Pace,
  now: number,
): Units<PodCliqueStatus> {
  const { site, desired, minimum, count, live, outdated } = survey;
  const { held } = site.replica;
  const { budget, updating } = pace;
  const { available, updated, isAvailable, wakeAt } = maturityOf(survey, pace.minReady, now);
  const target = targetOf(survey, pace, isAvailable);
  const rolling = updating && !held;
  const retention = retentionOf(survey, view, { rolling, served: updated > 0, target });
  const { retained, lost } = retention;
  const staffed = staff(survey, target, retention, now);

  const { firstStartedAt, updateStartedAt = "" } = view.status?.updateProgress ?? {};
  const broken = updating && outdated.pods + lost + updated < minimum;
  const times = {
    now,
    editedAt: site.role.editedAt ?? now,
    brokenAt: broken ? Date.parse(firstStartedAt ?? updateStartedAt) : undefined,
  };
  const old = candidatesIn(survey, view, retention, budget, times);
  const unschedulable = unschedulableIn(survey, target, now);
  // Until a surplus is gone and a larger size is stored, the counts don't say what would be left.
  const steady =
    live <= target && live === count.pods && !isAboutToGrow(survey) && !survey.hasStrangers;
  const status = (progress: Progress | undefined, verdict: Verdict): PodCliqueStatus => {
    const shielded = shieldOf(survey, budget, progress);
    return cliqueStatus(survey, view, { progress, verdict, shielded, retained }, now);
  };
  return {
    ...staffed,
    outcome: combine([
      staffed.outcome,
      wakingAt(Math.min(wakeAt, old.wakeAt, unschedulable.wakeAt)),
    ]),
    target,
    ready: count.ready,
    serving: count.serving,
    available,
    lasting: available,
    updated: { all: updated, regular: updated },
    untouched: outdated.pods + lost - old.counts.expendable - old.counts.inDoubt,
    unready: old.counts.unready,
    scheduled: count.scheduled,
    unschedulable: unschedulable.pods,
    lastArrivedAt: count.lastArrivedAt,
    delay: updateDelayOf(survey),
    complete: live === desired,
    retiring: updating && live > count.pods,
    breachCounts: !survey.hasStrangers,
    outdated: isOutdated(survey) || lost > 0,
    outdatedUnits: outdated.pods + lost,
    expendableUnits: old.counts.expendable,
    candidates: steady ? old.candidates : noCandidates,
    vintages: steady && lost === 0 ? vintagesOf(survey) : noVintages,
    latest: vintageOf([[site.role.name, site.role.latest.hash]]),
    status,
    publish: (next) =>
      combine([publishClique(survey, view, next, now), restartIfWaking(survey, view, next, now)]),
    release: (taken, next) => {
      const lowered = release(survey, retention, taken);
      return lowered && { ...next, retained: lowered };
    },
  };
}

/** How many pods an open update may have down without that being a breach. */
function shieldOf(
  { site, cohorts }: Survey,
  budget: Budget,
  progress: Progress | undefined,
): number {
  if (!progress || progress.updateEndedAt) return 0;
  const most = Math.max(1, budget.maxUnavailable);
  if (!site.replica.held) return most;
  // A hold may last for good, so it shields only the new pods that have never come up.
  const { pods } = total(
    cohorts.filter((cohort) => cohort.hash !== site.role.stable.template.hash),
  );
  return Math.max(0, Math.min(most, pods - (progress.updatedUnits ?? 0)));
}

function vintagesOf({ site: { role }, cohorts, outdated }: Survey): Vintages {
  if (outdated.serving === 0) return noVintages;
  return addVintages(
    cohorts
      .filter(({ hash, serving }) => hash !== role.latest.hash && serving > 0)
      .map(({ hash, serving }) => new Map([[vintageOf([[role.name, hash]]), serving]])),
  );
}

function targetOf(survey: Survey, pace: Pace, isAvailable: (pod: PodView) => boolean): number {
  const { site, desired } = survey;
  const { updating, budget } = pace;
  if (!updating || budget.maxSurge === 0) return desired;
  const pods = podsOf(survey);
  const updated = pods.filter(
    (pod) => pod.hash === site.role.latest.hash && !isCondemned(survey, pod) && isAvailable(pod),
  );
  const isHigh = (pod: PodView): boolean => pod.index >= desired;
  // A scale-in can leave more pods at high indices than the surge allows: those are regular ones.
  const regular = updated.length - Math.min(updated.filter(isHigh).length, budget.maxSurge);
  return pace.target(regular, pods.filter(isHigh).length);
}
