import { pods } from "../../api/kubernetes/index.ts";
import { Label } from "../../api/labels.ts";
import { podHostname } from "../../api/names.ts";
import {
  type Action,
  combine,
  type Delete,
  doing,
  idle,
  type Outcome,
  wakingAt,
} from "../actions.ts";
import { createMemo } from "../data/memo.ts";
import { none, type Rope } from "../data/rope.ts";
import { keepExactly, wantedClaims } from "../objects/claims.ts";
import { wantedClique } from "../objects/clique.ts";
import { adopt, type Kept, keep } from "../objects/keep.ts";
import { buildPod, indexLabels } from "../objects/pod.ts";
import type { CliqueView, PodView } from "../snapshot/views.ts";
import { censusOf, isServing } from "./census.ts";
import { leastWorthFirst } from "./pod-class.ts";
import { isCondemned, podsOf, type Survey } from "./survey.ts";

/** How many missing things a plan offers at once: enough to fill the executor, and no more. */
export const batchSize = 128;

/** A pod that stops at once is replaced no faster than this. */
const shortestPodLife = 3000;

export interface Staffing {
  /** Its replicas, and any surge. */
  readonly target: number;
  /** How many of its next pods join the gang of the coherent step, and where the others go. */
  readonly stepRoom: number;
  readonly gang: string;
}

/** Keeps one PodClique as declared, and staffed with one pod for each index. */
export function maintainClique(survey: Survey, staffing: Staffing, now: number): Outcome {
  const { site, node, view } = survey;
  const { frozen } = site.replica.blueprint;
  const { own, growth } = keepClique(survey);
  if (!view) return own;

  const stopped = node.stopped.values().flat();
  const orphans = survey.hasStrangers ? node.live.values().flat() : [];
  const adoptions = [...orphans, ...stopped].flatMap((it) =>
    it.controller ? [] : adopt(it, view),
  );
  const ownStopped = stopped.filter((pod) => pod.controller?.uid === view.uid);
  const isResting = (pod: PodView): boolean => now < pod.knownSince + shortestPodLife;
  const resting = ownStopped.filter(isResting);
  const buried = ownStopped
    .filter((pod) => !isResting(pod))
    .map((pod) => deletePod(view, pod, `it has ${pod.phase.toLowerCase()}`));

  const claims = keepClaims(survey, view, staffing.target);
  const sized = growth >= 0 && view.spec.replicas >= survey.desired;
  const mayCreate =
    sized && site.provisioned && site.watchable && claims.complete && !survey.hasStrangers;
  return combine([
    own,
    doing(
      adoptions,
      removeUnwanted(survey, view, staffing.target + Math.max(0, growth)),
      frozen ? none : claims.work,
      mayCreate ? createMissing(survey, view, staffing, resting) : none,
      buried,
      relabel(survey),
    ),
    ...resting.slice(0, 1).map((pod) => wakingAt(pod.knownSince + shortestPodLife)),
  ]);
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
  if (replica.blueprint.frozen || (!node.clique && !site.provisioned))
    return { own: idle, growth: 0 };
  if (!node.clique) return compare();
  const inputs = [
    replica.blueprint,
    replica.key,
    template,
    owner.uid,
    homeGang,
    incarnation.value,
    incarnation.recycles,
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

export function deletePod(clique: CliqueView, pod: PodView, reason: string): Delete {
  const report = { subject: clique, activity: "PodDelete", quiet: true };
  return { ...report, verb: "delete", target: pod, ifUnchanged: true, reason };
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

function createMissing(
  { site, node, template, live }: Survey,
  clique: CliqueView,
  { target, stepRoom, gang: usual }: Staffing,
  resting: readonly PodView[],
): Rope<Action> {
  if (live >= target) return none;
  return [
    function* () {
      const occupied = new Set(resting.map((pod) => pod.index));
      let position = 0;
      for (const index of node.live.vacancies(target)) {
        if (position >= Math.min(target - live, batchSize)) return;
        const gang = (position++ < stepRoom && site.replica.step?.gang) || usual;
        if (occupied.has(index)) continue;
        yield {
          verb: "create",
          resource: pods,
          namespace: clique.namespace,
          name: podHostname(site.name, index),
          randomSuffix: true,
          owner: clique,
          object: () => buildPod({ site, template, clique, index, gang }),
          reason: `its clique has no pod with index ${index}`,
          lane: `create Pod ${site.role.name} ${template.hash}`,
          subject: clique,
          activity: "PodCreate",
          quiet: true,
        };
      }
    },
  ];
}

/** Scaling one member shifts the group-wide indices of those after it, without a restart. */
function relabel(survey: Survey): Rope<Action> {
  const { site, cohorts } = survey;
  const offset = site.member?.offset;
  if (offset === undefined || cohorts.every((cohort) => cohort.offset === offset)) return none;
  return podsOf(survey)
    .filter((pod) => pod.groupPodIndex !== offset + pod.index && !isCondemned(survey, pod))
    .map((pod) => ({
      verb: "patch",
      target: pod,
      reason: "its index in its group replica has changed",
      patch: () => ({ metadata: { labels: indexLabels(site, pod.index) } }),
    }));
}

/** A per-pod claim stays for as long as a pod has its index. */
function keepClaims(survey: Survey, owner: CliqueView, target: number): Kept {
  const { site, node } = survey;
  const { blueprint } = site.replica;
  const entries = site.role.template.resourceSharing;
  if (!entries) return keepExactly([], node.companions, owner);
  const holder = {
    owner,
    entries,
    labels: { [Label.clique]: site.name },
    indexLabel: Label.podIndex,
  };
  const indices = new Set([...Array(target).keys(), ...podsOf(survey).map((pod) => pod.index)]);
  const wanted = ["all" as const, ...indices].flatMap((it) => wantedClaims(blueprint, holder, it));
  return keepExactly(wanted, node.companions, owner);
}
