import { componentName } from "../../api/names.ts";
import { combine, type Patch, wakingAt } from "../actions.ts";
import type { Role } from "../blueprint/blueprint.ts";
import { none, type Rope } from "../data/rope.ts";
import { wantedClique } from "../objects/clique.ts";
import { rewrite } from "../objects/keep.ts";
import type { ReplicaSite } from "../objects/site.ts";
import { eligibleBreach } from "../recovery.ts";
import { type Budget, budgetOf, surgeOf } from "../rollout/budget.ts";
import type { Unit } from "../rollout/component.ts";
import {
  isUpdating,
  maturingIn,
  nextProgress,
  openProgress,
  type Progress,
  reportUpdate,
} from "../rollout/progress.ts";
import { addVintages, noVintages, type Vintages, vintageOf } from "../rollout/versions.ts";
import type { CliqueNode } from "../snapshot/tree.ts";
import type { CliqueView, Incarnation, PodView } from "../snapshot/views.ts";
import { cliqueStatus, publishClique } from "../status/clique.ts";
import { writeStatus } from "../status/publish.ts";
import { isServing, total } from "./census.ts";
import { deletePod, isAboutToGrow, maintainClique } from "./clique.ts";
import type { ComponentPlan } from "./component-plan.ts";
import { dependenciesOf } from "./dependencies.ts";
import { classify, type Fate, fateOfOutdated, oldestFirst } from "./pod-class.ts";
import { sharesOf } from "./shares.ts";
import {
  isCondemned,
  isOutdated,
  maturityOf,
  mayBeReady,
  podsOf,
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
  const { blueprint, held, incarnation, provisioned } = replica;
  const name = componentName(blueprint.name, replica.index, role.name);
  const place = { replica, role, name, owner: blueprint.owner, member: undefined };
  const site = {
    ...place,
    homeGang: replica.baseGang,
    incarnation,
    provisioned,
    ...dependenciesOf(replica, role),
  };
  const survey = surveyClique(site, node);
  const { view, desired, minimum, count } = survey;

  const updating = blueprint.strategy !== "OnDelete" && isUpdating(view?.status);
  const budget = budgetOf(role.template.rollingUpdate, blueprint, survey);
  const { available, isAvailable, wakeAt } = maturityOf(
    survey,
    updating ? budget.minReady : 0,
    now,
  );
  const surges = updating && budget.maxSurge > 0;
  const target = desired + (surges ? surgePods(survey, budget, isAvailable) : 0);
  const { shares, gang, stepRoom } = sharesOf(survey, target, survey.outdated.pods);
  const upkeep = maintainClique(survey, { target, gang, stepRoom }, now);
  const tally = tallyClique(survey);
  const summary = { tally, shares, mayBeReady: mayBeReady(survey) };
  if (!view) return { ...summary, outcome: upkeep, live: undefined };

  const outdated = isOutdated(survey);
  const done = !outdated && available >= desired && survey.live === desired && target === desired;
  const standing = {
    held,
    outdated,
    done,
    updatedUnits: Math.max(0, available - survey.outdated.serving),
  };
  const maturing = available < count.serving ? maturingIn(name) : undefined;
  const report = (progress: Progress | undefined) => {
    const update = reportUpdate(progress, budget, replica, tally.delay ?? maturing, now);
    const shielded = shieldOf(survey, budget, progress);
    const status = cliqueStatus(survey, view, { progress, verdict: update.verdict, shielded }, now);
    return { ...update, status };
  };
  const update = report(nextProgress(blueprint, view.status, standing, now));
  const { status } = update;
  // Until a surplus is gone and a larger size is stored, the counts don't say what would be left.
  const steady = survey.live <= target && survey.live === count.pods && !isAboutToGrow(survey);
  return {
    ...summary,
    outcome: combine([
      upkeep,
      publishClique(survey, view, status, now),
      wakingAt(Math.min(wakeAt, update.wakeAt)),
    ]),
    live: {
      grouped: false,
      name,
      desired,
      minimum,
      budget,
      available,
      ready: count.ready >= minimum,
      serving: count.serving >= minimum && !view.notes?.disrupted,
      outdated,
      outdatedUnits: survey.outdated.pods,
      updating,
      stalled: update.stalled,
      maturing,
      looksUpdated:
        (view.status?.updatedReplicas ?? 0) >= desired && status.updatedReplicas < desired,
      breach: survey.hasStrangers
        ? undefined
        : eligibleBreach(blueprint, view, status, incarnation),
      broken: steady ? outdatedPods(survey, view, budget, "replaceNow") : none,
      sound: steady ? outdatedPods(survey, view, budget, "replaceInTurn") : none,
      vintages: steady ? vintagesOf(survey) : noVintages,
      latest: vintageOf([[role.name, role.latest.hash]]),
      begin: () => writeStatus(view, report(openProgress(blueprint, standing, now)).status),
      restart: (raised) => restartClique(survey, view, raised),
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
  const { pods } = total(cohorts.filter((cohort) => cohort.hash !== site.role.stable.hash));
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

function surgePods(survey: Survey, budget: Budget, isAvailable: (pod: PodView) => boolean): number {
  const { site, desired } = survey;
  const pods = podsOf(survey);
  const updated = pods.filter(
    (pod) => pod.hash === site.role.latest.hash && !isCondemned(survey, pod) && isAvailable(pod),
  );
  const isHigh = (pod: PodView): boolean => pod.index >= desired;
  // A scale-in can leave more pods at high indices than the surge allows: those are regular ones.
  const regular = updated.length - Math.min(updated.filter(isHigh).length, budget.maxSurge);
  return surgeOf(budget, desired - regular, pods.filter(isHigh).length, site.replica.held);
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
          replace: () => deletePod(view, pod, reason),
        };
      }
    },
  ];
}

/** The one write that condemns a unit's pods. The unit's other cliques follow this one. */
export function restartClique(
  { site, template }: Survey,
  view: CliqueView,
  incarnation: Incarnation,
): Patch {
  const next = site.replica.held || site.member?.precedent ? template : site.role.latest;
  const wanted = wantedClique({ ...site, incarnation }, next, view);
  return { ...rewrite(wanted, view), disrupts: true };
}
