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
  nextProgress,
  openProgress,
  type Progress,
  reportUpdate,
} from "../rollout/progress.ts";
import type { CliqueNode } from "../snapshot/tree.ts";
import type { CliqueView, Incarnation, PodView } from "../snapshot/views.ts";
import { cliqueStatus, publishClique } from "../status/clique.ts";
import { writeStatus } from "../status/publish.ts";
import { deletePod, maintainClique } from "./clique.ts";
import type { ComponentPlan } from "./component-plan.ts";
import { dependenciesOf } from "./dependencies.ts";
import { classify, type Fate, fateOfOutdated, oldestFirst } from "./pod-class.ts";
import { sharesOf } from "./shares.ts";
import {
  isCondemned,
  isOutdated,
  maturityOf,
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
  const budget = budgetOf(role.template.rollingUpdate, blueprint.strategy, survey);
  const { available, isAvailable, wakeAt } = maturityOf(
    survey,
    updating ? budget.minReady : 0,
    now,
  );
  const surges = updating && budget.maxSurge > 0;
  const target = desired + (surges ? surgePods(survey, budget, isAvailable) : 0);
  const { shares, stepRoom } = sharesOf(survey, target, survey.outdated.pods);
  const upkeep = maintainClique(survey, { target, stepRoom }, now);
  const tally = tallyClique(survey);
  if (!view) return { outcome: upkeep, tally, shares, live: undefined };

  const outdated = isOutdated(survey);
  const done = !outdated && available >= desired && survey.live === desired && target === desired;
  const standing = {
    held,
    outdated,
    done,
    updatedUnits: Math.max(0, available - survey.outdated.serving),
  };
  const report = (progress: Progress | undefined) => {
    const update = reportUpdate(progress, budget, tally.delay, now);
    const replacing = progress?.lastProgressedAt !== undefined;
    const shielded = replacing ? Math.max(1, budget.maxUnavailable) : 0;
    const status = cliqueStatus(survey, view, { progress, verdict: update.verdict, shielded }, now);
    return { ...update, status };
  };
  const update = report(nextProgress(blueprint, view.status, standing, now));
  const { status } = update;
  // Until a surplus is gone, the counts don't say what would be left.
  const steady = survey.live <= target && survey.live === count.pods;
  return {
    outcome: combine([
      upkeep,
      publishClique(survey, view, status, now),
      wakingAt(Math.min(wakeAt, update.wakeAt)),
    ]),
    tally,
    shares,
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
      looksUpdated:
        (view.status?.updatedReplicas ?? 0) >= desired && status.updatedReplicas < desired,
      breach: eligibleBreach(blueprint, `PodClique ${name}`, status, incarnation),
      broken: steady ? outdatedPods(survey, view, "replaceNow") : none,
      sound: steady ? outdatedPods(survey, view, "replaceInTurn") : none,
      begin: () => writeStatus(view, report(openProgress(blueprint, standing, now)).status),
      restart: (raised) => restartClique(survey, view, raised),
    },
  };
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

function outdatedPods(survey: Survey, view: CliqueView, fate: Fate): Rope<Unit> {
  const { site, outdated } = survey;
  const candidates = fate === "replaceNow" ? outdated.pods - outdated.serving : outdated.serving;
  if (candidates === 0) return none;
  return [
    function* () {
      const due = podsOf(survey).filter(
        (it) => it.hash !== site.role.latest.hash && fateOfOutdated(it) === fate,
      );
      // Each coherent update retraces the steps of the one before, so that its versions stay whole.
      const coherent = site.replica.blueprint.strategy === "Coherent";
      for (const pod of coherent ? due.toSorted((a, b) => a.index - b.index) : oldestFirst(due)) {
        const reason = `it is outdated and ${classify(pod)}`;
        yield { entries: [{ site, minimum: 1 }], replace: () => deletePod(view, pod, reason) };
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
  const next = site.replica.held ? template : site.role.latest;
  const wanted = wantedClique({ ...site, incarnation }, next, view);
  return { ...rewrite(wanted, view), disrupts: true };
}
