import { type Action, combine, doing, idle, type Outcome } from "../actions/actions.ts";
import { type CliqueSummary, podsOf } from "../counts/clique.ts";
import { podsWhere } from "../counts/find-pods.ts";
import { bucketOf, countPods, isServing } from "../counts/pods.ts";
import { cliqueTotals, type Totals } from "../counts/totals.ts";
import { none, type Rope } from "../data/rope.ts";
import { cliqueClaims, ensureOnlyClaims } from "../objects/claims.ts";
import { desiredClique } from "../objects/clique.ts";
import { adopt, ensure } from "../objects/ensure.ts";
import { deletePod, replacePod } from "../objects/pod.ts";
import { type CliqueView, isUpdating, type PodView } from "../snapshot/views.ts";
import { isTerminatingClaim, mostSerious } from "../spec/missing-claims.ts";
import { hasVolumeClaims } from "../spec/templates.ts";
import { comingBackOld, createMissing, nextVacancies, type PodTarget } from "./missing-pods.ts";
import { heldIn } from "./partition.ts";
import { annotateInheritedPods } from "./pod-annotations.ts";
import { ensurePodClaims, missingPodClaim } from "./pod-claims.ts";
import { ensurePodLabels } from "./pod-labels.ts";
import { deletionOrder } from "./pod-order.ts";
import { surplusRanks } from "./ranks.ts";
import { ensureRepresentative } from "./representative.ts";
import {
  actionableFailure,
  awaitsRestart,
  mayDeletePods,
  nextBaseline,
} from "./restart-baseline.ts";
import { planStoppedPods } from "./stopped-pods.ts";
import {
  createVolumeClaims,
  describeVolumeWait,
  podsWithClaimsFrom,
  volumeWaitIn,
} from "./volume-claims.ts";
import { retainVolumeClaims } from "./volume-retention.ts";

/** Keeps one PodClique as declared, and staffed with one pod for each index. */
export function maintainClique(
  summary: CliqueSummary,
  podTarget: PodTarget,
  now: number,
): { readonly outcome: Outcome; readonly totals: Totals } {
  const { context, node, view } = summary;
  const { resolved } = context.replica;
  const { own, growth } = ensureClique(summary);
  const totals = cliqueTotals(summary, podTarget.retention?.retained?.podTemplateHash);
  if (!view) return { outcome: own, totals };

  const unowned = [...(summary.hasUnownedPods ? node.live.values() : []), ...node.stopped.values()];
  const adoptions = unowned.flat().flatMap((it) => (it.controller ? [] : adopt(it, view)));

  // A smaller size on its way from the template would undo what is made above it, surge included.
  const next = nextVacancies(summary, growth < 0 ? summary.desired + growth : podTarget.target);
  const old = comingBackOld(summary, next, podTarget.retention);
  const needed = next.map((index) => ({ index, template: old.get(index) ?? summary.template }));
  const stopped = planStoppedPods(
    node,
    view,
    needed.some((it) => hasVolumeClaims(it.template)),
    now,
  );
  const holder = cliqueClaims(context, view);
  const baseline = nextBaseline(summary, now);
  const mayCreate =
    !awaitsRestart(summary, baseline) &&
    view.spec.replicas === summary.desired &&
    !context.withheld &&
    context.watchable &&
    summary.missingClaims.length === 0 &&
    !summary.hasUnownedPods;
  const missingByPod = next.map((index) => missingPodClaim(summary, holder, index));
  const volumeWaits = needed.map((pod) => volumeWaitIn(resolved.owner, node, pod));
  const creatable = new Set(
    mayCreate ? next.filter((_, at) => !missingByPod[at] && !volumeWaits[at]) : [],
  );
  const kept = podTarget.target + Math.max(0, growth);
  const podClaims = ensurePodClaims(summary, view, podTarget.target, next);
  const outcome = combine([
    own,
    ensureOnlyClaims(resolved, holder, "all", node.owned),
    podClaims.outcome,
    createVolumeClaims(summary, view, context.withheld ? [] : needed),
    // A smaller size can be called off until it is stored, and lost data can't be brought back.
    retainVolumeClaims(summary, view, Math.max(kept, view.spec.replicas)),
    doing(
      adoptions,
      removeUnwanted(summary, view, kept),
      createMissing(summary, view, podTarget, {
        next,
        old,
        creatable,
        backingOff: stopped.backingOff,
      }),
      ensurePodLabels(summary, view),
      ensureRepresentative(summary, podTarget.target),
    ),
    stopped.outcome,
    annotateInheritedPods(summary, view),
  ]);
  const missingClaims = {
    missingClaim:
      next.length > 0 ? mostSerious([...summary.missingClaims, ...missingByPod]) : undefined,
    terminatingClaim: [...summary.missingClaims, podClaims.terminating].find(isTerminatingClaim),
  };
  const volumeWait = volumeWaits.find((it) => it !== undefined);
  const waitingFor = volumeWait ? describeVolumeWait(volumeWait) : totals.waitingFor;
  return {
    outcome,
    totals: {
      ...totals,
      ...missingClaims,
      waitingFor,
      failure: actionableFailure(summary, baseline),
    },
  };
}

interface CliqueUpkeep {
  readonly own: Outcome;
  /** The change in `replicas` that is on its way from the template. Nothing may work against it. */
  readonly growth: number;
}

function ensureClique({ context, node, template, desired }: CliqueSummary): CliqueUpkeep {
  const { replica, owner, homeGang, incarnation, member } = context;
  const compare = (): CliqueUpkeep => {
    const wanted = desiredClique(context, template, node.clique);
    const own = doing(ensure(wanted, node.clique, wanted.specAgrees));
    return { own, growth: wanted.replicas - desired };
  };
  if (replica.resolved.frozen || (!node.clique && context.withheld))
    return { own: idle, growth: 0 };
  if (!node.clique) return compare();
  const inputs = [
    replica.resolved,
    replica.key,
    template,
    owner.uid,
    homeGang,
    incarnation.value,
    incarnation.recycles,
    incarnation.alone,
    member?.offset,
    member?.groupPods,
    context.size.replicas,
    context.size.minAvailable,
  ];
  // Most events are pods', and leave the comparison of the clique itself as it was.
  return replica.resolved.cache.recent("clique", node.clique, inputs, compare);
}

export function isAboutToGrow(summary: CliqueSummary): boolean {
  return ensureClique(summary).growth > 0;
}

/** One kind of surplus at a time, since each changes what counts as the next. */
function removeUnwanted(summary: CliqueSummary, view: CliqueView, target: number): Rope<Action> {
  const { context, node, live, count } = summary;
  const remove = (choose: () => PodView[], reason: string): Rope<Action> => [
    function* () {
      for (const pod of choose()) yield deletePod(view, pod, reason);
    },
  ];
  const spare = (candidates: readonly PodView[], keepCount: number): PodView[] =>
    surplusFirst(summary, candidates).slice(0, candidates.length - keepCount);

  if (live > count.pods) {
    const reason = context.incarnation.recycles
      ? "its replica is being restarted"
      : context.member
        ? "its group replica is being updated"
        : "it must be packed into one domain with its peers";
    return [
      function* () {
        for (const pod of podsWhere(summary, (it) => it.incarnation < context.incarnation.value))
          yield replacePod(deletePod(view, pod, reason), context, summary.template);
      },
    ];
  }
  if (!mayDeletePods(summary)) return none;
  if (!summary.hasUnownedPods && countPods(context.replica.resolved, node).hasDuplicates) {
    const duplicates = (): PodView[] => node.live.values().flatMap((slot) => spare(slot, 1));
    return remove(duplicates, "another pod has its index");
  }
  const reason = `its clique needs only ${target} pods`;
  const beyond = podsWithClaimsFrom(summary, target);
  if (beyond.length > 0) return remove(() => beyond.toReversed(), reason);
  if (context.member)
    return surplusRanks(summary, view, target).map((pod) => deletePod(view, pod, reason));
  return live <= target ? none : remove(() => spare(podsOf(summary), target), reason);
}

/** Held pods go last among equals. A surge that ends takes none, or it would have replaced one. */
function surplusFirst(summary: CliqueSummary, pods: readonly PodView[]): PodView[] {
  if (pods.length <= 1) return [...pods];
  const { context, view } = summary;
  const holds = heldIn(summary);
  const held = new Set(pods.filter((pod) => holds(bucketOf(pod))));
  const isHeld = (pod: PodView): boolean => held.has(pod);
  const order = indispensableLast(summary, deletionOrder(pods, context.role.latest.hash, isHeld));
  const surges = isUpdating(view?.status) && context.role.template.rollingUpdate?.maxSurge;
  return surges ? order.toSorted((a, b) => Number(isHeld(a)) - Number(isHeld(b))) : order;
}

/** Under Coherent, each version's best `minimum` pods go last, so that none loses the whole role. */
function indispensableLast({ context, minimum }: CliqueSummary, pods: PodView[]): PodView[] {
  const { replica, role, member } = context;
  if (member || replica.resolved.strategy !== "Coherent") return pods;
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
