import { type Action, combine, doing, idle, type Outcome } from "../actions/actions.ts";
import { isCondemned, podsOf, type Survey } from "../counts/clique.ts";
import { censusOf, isServing } from "../counts/pods.ts";
import { type Tally, tallyClique } from "../counts/totals.ts";
import { createMemo } from "../data/memo.ts";
import { none, type Rope } from "../data/rope.ts";
import { cliqueClaims, keepOnlyClaims } from "../objects/claims.ts";
import { wantedClique } from "../objects/clique.ts";
import { adopt, keep } from "../objects/ensure.ts";
import { deletePod } from "../objects/pod.ts";
import type { CliqueView, PodView } from "../snapshot/views.ts";
import { gravest, isTerminatingClaim } from "../spec/missing-claims.ts";
import { createMissing, nextVacancies, type Staffing } from "./missing-pods.ts";
import { keepPodClaims, podLackAt } from "./pod-claims.ts";
import { keepPodLabels } from "./pod-labels.ts";
import { leastWorthFirst } from "./pod-order.ts";
import { keepRepresentative } from "./representative.ts";
import { planStoppedPods } from "./stopped-pods.ts";

/** Keeps one PodClique as declared, and staffed with one pod for each index. */
export function maintainClique(
  survey: Survey,
  staffing: Staffing,
  now: number,
): { readonly outcome: Outcome; readonly tally: Tally } {
  const { site, node, view } = survey;
  const { blueprint } = site.replica;
  const { own, growth } = keepClique(survey);
  const tally = tallyClique(survey, staffing.retention?.retained?.podTemplateHash);
  if (!view) return { outcome: own, tally };

  const unowned = [...(survey.hasStrangers ? node.live.values() : []), ...node.stopped.values()];
  const adoptions = unowned.flat().flatMap((it) => (it.controller ? [] : adopt(it, view)));
  const stopped = planStoppedPods(node, view, now);

  // A smaller size that is on its way from the template would undo what is made above it.
  const next = nextVacancies(survey, staffing.target + Math.min(0, growth));
  const holder = cliqueClaims(site, view);
  const mayCreate =
    view.spec.replicas === survey.desired &&
    !site.withheld &&
    site.watchable &&
    survey.lacking.length === 0 &&
    !survey.hasStrangers;
  const podLacks = next.map((index) => podLackAt(survey, holder, index));
  const equipped = new Set(mayCreate ? next.filter((_, position) => !podLacks[position]) : []);
  const podClaims = keepPodClaims(survey, view, staffing.target, next);
  const outcome = combine([
    own,
    keepOnlyClaims(blueprint, holder, "all", node.companions),
    podClaims.outcome,
    doing(
      adoptions,
      removeUnwanted(survey, view, staffing.target + Math.max(0, growth)),
      createMissing(survey, view, staffing, { next, equipped, resting: stopped.resting }),
      keepPodLabels(survey, view),
      keepRepresentative(survey, staffing.target),
    ),
    stopped.outcome,
  ]);
  const lacks = {
    lack: next.length > 0 ? gravest([...survey.lacking, ...podLacks]) : undefined,
    terminatingClaim: [...survey.lacking, podClaims.terminating].find(isTerminatingClaim)?.name,
  };
  return { outcome, tally: { ...tally, ...lacks } };
}

interface CliqueUpkeep {
  readonly own: Outcome;
  /** The change in `replicas` that is on its way from the template. Nothing may work against it. */
  readonly growth: number;
}

// Most events are pods', and leave the comparison of the clique itself as it was.
const upkeeps = createMemo<CliqueUpkeep>();

function keepClique({ site, node, template, desired }: Survey): CliqueUpkeep {
  const { replica, owner, homeGang, incarnation, member } = site;
  const compare = (): CliqueUpkeep => {
    const wanted = wantedClique(site, template, node.clique);
    const own = doing(keep(wanted, node.clique, wanted.specAgrees));
    return { own, growth: wanted.replicas - desired };
  };
  if (replica.blueprint.frozen || (!node.clique && site.withheld)) return { own: idle, growth: 0 };
  if (!node.clique) return compare();
  const inputs = [
    replica.blueprint,
    replica.key,
    template,
    owner.uid,
    homeGang,
    incarnation.value,
    incarnation.recycles,
    incarnation.alone,
    member?.offset,
    member?.groupPods,
    site.size.replicas,
    site.size.minAvailable,
  ];
  return upkeeps(node.clique, inputs, compare);
}

export function isAboutToGrow(survey: Survey): boolean {
  return keepClique(survey).growth > 0;
}

/** One kind of surplus at a time, since each changes what counts as the next. */
function removeUnwanted(survey: Survey, view: CliqueView, target: number): Rope<Action> {
  const { site, node, live, count } = survey;
  const { latest } = site.role;
  const remove = (choose: () => PodView[], reason: string): Rope<Action> => [
    function* () {
      for (const pod of choose()) yield deletePod(view, pod, reason);
    },
  ];
  const spare = (candidates: readonly PodView[], keepCount: number): PodView[] =>
    indispensableLast(survey, leastWorthFirst(candidates, latest.hash)).slice(
      0,
      candidates.length - keepCount,
    );

  if (live > count.pods) {
    const reason = site.incarnation.recycles
      ? "its gang is being terminated"
      : "its group replica is being updated";
    return remove(() => podsOf(survey).filter((pod) => isCondemned(survey, pod)), reason);
  }
  if (!survey.hasStrangers && censusOf(node).crowded) {
    const duplicates = (): PodView[] => node.live.values().flatMap((slot) => spare(slot, 1));
    return remove(duplicates, "another pod has its index");
  }
  if (live <= target) return none;
  return remove(() => spare(podsOf(survey), target), `its clique needs only ${target} pods`);
}

/**
 * A member's first pod goes last, as its group's autoscaler counts it. Under Coherent, so do each
 * version's best `minimum` pods of a standalone clique, so that none loses the whole role.
 */
function indispensableLast({ site, minimum }: Survey, pods: PodView[]): PodView[] {
  const { replica, role, member } = site;
  if (member) return pods.toSorted((a, b) => Number(a.index === 0) - Number(b.index === 0));
  if (replica.blueprint.strategy !== "Coherent") return pods;
  // Were a step's starting pod to go instead, the update would take a Ready one down to replace it.
  const lasts = (pod: PodView): boolean =>
    isServing(pod) || (replica.rolling && pod.hash === role.latest.hash && !pod.notes?.disrupted);
  const cores = new Set(
    [...new Set(pods.map((pod) => pod.hash))].flatMap((hash) =>
      minimum > 0 ? pods.filter((pod) => pod.hash === hash && lasts(pod)).slice(-minimum) : [],
    ),
  );
  return pods.toSorted((a, b) => Number(cores.has(a)) - Number(cores.has(b)));
}
