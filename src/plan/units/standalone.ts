import type { PodCliqueStatus } from "../../api/index.ts";
import { componentName } from "../../api/names.ts";
import { combine, wakingAt } from "../actions.ts";
import type { Role } from "../blueprint/blueprint.ts";
import { none, type Rope } from "../data/rope.ts";
import type { ReplicaSite } from "../objects/site.ts";
import type { Budget } from "../rollout/budget.ts";
import type { Unit } from "../rollout/component.ts";
import type { Progress } from "../rollout/progress.ts";
import { addVintages, noVintages, type Vintages, vintageOf } from "../rollout/versions.ts";
import type { CliqueNode } from "../snapshot/tree.ts";
import type { CliqueView, PodView } from "../snapshot/views.ts";
import { cliqueStatus, publishClique } from "../status/clique.ts";
import { isServing, total } from "./census.ts";
import { deletePod, isAboutToGrow, maintainClique } from "./clique.ts";
import { type ComponentPlan, type Pace, planComponent, type Units } from "./component.ts";
import { dependenciesOf } from "./dependencies.ts";
import { classify, type Fate, fateOfOutdated, oldestFirst } from "./pod-class.ts";
import { standaloneTemplate } from "./revision.ts";
import { sharesOf } from "./shares.ts";
import {
  isCondemned,
  isOutdated,
  maturityOf,
  mayBeReady,
  podsOf,
  runningIn,
  type Survey,
  surveyClique,
} from "./survey.ts";
import { tallyClique } from "./tally.ts";

export function planStandalone(
  replica: ReplicaSite,
  role: Role,
  node: CliqueNode,
  now: number,
): ComponentPlan {
  const { blueprint, incarnation, provisioned } = replica;
  const name = componentName(blueprint.name, replica.index, role.name);
  const place = { replica, role, name, owner: blueprint.owner, member: undefined };
  const site = {
    ...place,
    size: role.template.spec,
    homeGang: replica.baseGang,
    incarnation,
    provisioned,
    ...dependenciesOf(replica, role),
  };
  const running = runningIn(node, blueprint.owner, incarnation);
  const survey = surveyClique(site, node, running, standaloneTemplate(replica, role, running));
  const { view, desired, minimum } = survey;
  if (!view) return { ...staff(survey, desired, now), live: undefined };
  const { rollingUpdate } = role.template;
  const planUnits = (pace: Pace): Units<PodCliqueStatus> => planPods(survey, view, pace, now);
  return planComponent(replica, { view, rollingUpdate, desired, minimum, planUnits }, now);
}

function staff(survey: Survey, target: number, now: number): Omit<ComponentPlan, "live"> {
  const { shares, gang, stepRoom } = sharesOf(survey, target, survey.outdated.pods);
  const outcome = maintainClique(survey, { target, gang, stepRoom }, now);
  return { outcome, tally: tallyClique(survey), shares, mayBeReady: mayBeReady(survey) };
}

function planPods(
  survey: Survey,
  view: CliqueView,
  pace: Pace,
  now: number,
): Units<PodCliqueStatus> {
  const { site, desired, count, live } = survey;
  const { budget } = pace;
  const { available, isAvailable, wakeAt } = maturityOf(survey, pace.minReady, now);
  const target = targetOf(survey, pace, isAvailable);
  const staffed = staff(survey, target, now);
  // Until a surplus is gone and a larger size is stored, the counts don't say what would be left.
  const steady = live <= target && live === count.pods && !isAboutToGrow(survey);
  return {
    ...staffed,
    outcome: combine([staffed.outcome, wakingAt(wakeAt)]),
    target,
    ready: count.ready,
    serving: count.serving,
    available,
    updated: Math.max(0, available - survey.outdated.serving),
    complete: live === desired,
    retiring: false,
    breachCounts: !survey.hasStrangers,
    outdated: isOutdated(survey),
    outdatedUnits: survey.outdated.pods,
    broken: steady ? outdatedPods(survey, view, budget, "replaceNow") : none,
    sound: steady ? outdatedPods(survey, view, budget, "replaceInTurn") : none,
    vintages: steady ? vintagesOf(survey) : noVintages,
    latest: vintageOf([[site.role.name, site.role.latest.hash]]),
    status: (progress, verdict) => {
      const shielded = shieldOf(survey, budget, progress);
      return cliqueStatus(survey, view, { progress, verdict, shielded }, now);
    },
    publish: (status) => publishClique(survey, view, status, now),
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

function outdatedPods(survey: Survey, view: CliqueView, budget: Budget, fate: Fate): Rope<Unit> {
  const { site, outdated, desired } = survey;
  const candidates = fate === "replaceNow" ? outdated.pods - outdated.serving : outdated.serving;
  if (candidates === 0) return none;
  return [
    function* () {
      const due = podsOf(survey).filter(
        (it) => it.hash !== site.role.latest.hash && fateOfOutdated(it) === fate,
      );
      // A surge pod that is outdated in its turn goes last, by when it is no longer needed.
      const isSurge = (pod: PodView): number => Number(budget.maxSurge > 0 && pod.index >= desired);
      for (const pod of oldestFirst(due).sort((a, b) => isSurge(a) - isSurge(b))) {
        const vintage = vintageOf([[site.role.name, pod.hash]]);
        const reason = `it is outdated and ${classify(pod)}`;
        yield {
          entries: [{ site, minimum: 1 }],
          vintage,
          inDoubt: pod.ready && !isServing(pod),
          replace: () => [deletePod(view, pod, reason)],
        };
      }
    },
  ];
}
