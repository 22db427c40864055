import type { Running } from "../clique/revision.ts";
import { cliqueClaims, lackingClaims } from "../objects/claims.ts";
import { replicasFor } from "../objects/clique.ts";
import type { CliqueNode } from "../snapshot/tree.ts";
import {
  type BaseView,
  type CliqueView,
  childOf,
  type Incarnation,
  isOwnedBy,
  type PodView,
} from "../snapshot/views.ts";
import { type CliqueSite, isScaled } from "../spec/context.ts";
import { isNeededBy, type Lack } from "../spec/missing-claims.ts";
import type { CliqueSize, PodTemplate } from "../spec/templates.ts";
import { type Cohort, censusOf, type Headcount, isServing, total } from "./pods.ts";
import { inferOrigin } from "./unlabelled-pods.ts";

/** One PodClique and its pods, counted. Nothing here is remembered from an earlier pass. */
export interface Survey {
  readonly site: CliqueSite;
  readonly node: CliqueNode;
  /** Undefined until it exists and is ours. */
  readonly view: CliqueView | undefined;
  /** What its next pod is made from. */
  readonly template: PodTemplate;
  readonly desired: number;
  readonly minimum: number;
  /** Its live pods, condemned ones too. */
  readonly live: number;
  /** Its live pods that are not condemned by a higher incarnation. */
  readonly cohorts: readonly Cohort[];
  readonly count: Headcount;
  /** Of those, the ones that don't have the latest template. */
  readonly outdated: Headcount;
  /**
   * Some live pods of this name are not its own: orphans, or a predecessor's. They may well be
   * serving, so it can't be judged broken or breached.
   */
  readonly hasStrangers: boolean;
  readonly highestIncarnation: number;
  /** Of the claims and ComputeDomains that all its pods need. */
  readonly lacking: readonly Lack[];
}

/** The clique in `node`, if it is `owner`'s, and its pods of this incarnation. */
export function runningIn(
  node: CliqueNode,
  owner: BaseView | undefined,
  due: Incarnation,
): Running {
  const view = childOf(owner, node.clique);
  const cohorts = censusOf(node)
    .cohorts.map((cohort) => {
      const origin = inferOrigin(cohort, view);
      return origin ? { ...cohort, ...origin, mislabelled: cohort.pods } : cohort;
    })
    .filter((cohort) => view && cohort.owner === view.uid && cohort.incarnation >= due.value);
  return { view, cohorts };
}

export function surveyClique(
  site: CliqueSite,
  node: CliqueNode,
  { view, cohorts }: Running,
  template: PodTemplate,
): Survey {
  const all = censusOf(node).cohorts;
  const own = view ? all.filter((cohort) => cohort.owner === view.uid) : [];
  const live = total(own).pods;
  // A member's pods are counted against the size that it is about to be given.
  const replicas = site.member ? replicasFor(site.size.replicas, false, view) : view?.spec.replicas;
  const size = sizeOf(site.size, replicas);
  const lacking = [
    ...site.lacking.filter((it) => isNeededBy(it, site.role.name, site.member?.group.name)),
    ...(view ? lackingClaims(cliqueClaims(site, view), "all", node.companions) : []),
  ];
  return {
    site,
    node,
    view,
    template,
    ...size,
    lacking: size.desired > 0 ? lacking : [],
    live,
    cohorts,
    count: total(cohorts),
    outdated: total(cohorts.filter((cohort) => cohort.hash !== site.role.latest.hash)),
    hasStrangers: total(all).pods > live,
    highestIncarnation: Math.max(site.incarnation.value, ...own.map((it) => it.incarnation)),
  };
}

/** Below `minAvailable`, the minimum is the replica count; at 0 the clique is idle. */
export function sizeOf(
  declared: CliqueSize,
  replicas = declared.replicas,
): { desired: number; minimum: number } {
  const desired = Math.max(0, replicas);
  return { desired, minimum: Math.min(declared.minAvailable, desired) };
}

/** Whether it is a member that the latest revision gives another size. */
export function isResized({ site }: Survey): boolean {
  return site.size.replicas !== site.role.template.spec.replicas;
}

/** Whether it has, or would make, a pod that is not of the latest revision. */
export function isOutdated(survey: Survey): boolean {
  const { template, site, outdated } = survey;
  return outdated.pods > 0 || template.hash !== site.role.latest.hash || isResized(survey);
}

/** Whether adoption may show it to be sound: it has strangers, or is an orphan that needs no pods. */
export function mayProveSound({ node: { clique }, hasStrangers }: Survey): boolean {
  const isIdleOrphan = clique?.spec.replicas === 0 && !clique.controller && !clique.terminating;
  return hasStrangers || isIdleOrphan;
}

/** Whether it has its minimum ready, or may have after adoption. */
export function mayBeReady(survey: Survey): boolean {
  const { view, count, minimum } = survey;
  return mayProveSound(survey) || (view !== undefined && count.ready >= minimum);
}

/** Whether the API server turns away its missing pods, or the claims that they need. */
function isRefused({ site, view, lacking }: Survey): boolean {
  const { devicesRefused, layout } = site.replica.blueprint;
  const needsNewDevices = lacking.length > 0 || layout.claiming.includes(site.role.name);
  return view?.notes?.refusedSince !== undefined || (devicesRefused && needsNewDevices);
}

/** Whether its pods are exactly those that it should have, and may create. */
export function isComplete(survey: Survey): boolean {
  const { view, template, live, count, desired, hasStrangers } = survey;
  const staffed = live >= desired || isRefused(survey);
  return view?.hash === template.hash && live === count.pods && staffed && !hasStrangers;
}

/** Walks every live pod, so plans call it only once the counts show that there is work. */
export function podsOf({ node, view }: Survey): PodView[] {
  const pods: PodView[] = [];
  for (const slot of view ? node.live.values() : []) {
    for (const pod of slot) {
      if (!isOwnedBy(pod, view)) continue;
      const origin = inferOrigin(pod, view);
      pods.push(origin ? { ...pod, ...origin, mislabelled: true } : pod);
    }
  }
  return pods;
}

export function isCondemned({ site }: Survey, pod: PodView): boolean {
  return pod.incarnation < site.incarnation.value;
}

export interface Maturity {
  /** Whether a pod that is not condemned counts towards a rollout's budget. */
  isAvailable(pod: PodView): boolean;
  readonly available: number;
  /** Of those, the ones that have the latest template. */
  readonly updated: number;
  readonly wakeAt: number;
}

/** A pod counts only once it has been Ready for `minReady`. */
export function maturityOf(survey: Survey, minReady: number, now: number): Maturity {
  const maturesAt = (pod: PodView): number => (minReady > 0 ? pod.readySince + minReady : 0);
  const isAvailable = (pod: PodView): boolean => isServing(pod) && maturesAt(pod) <= now;
  const { serving, lastReadyAt } = survey.count;
  const current = serving - survey.outdated.serving;
  if (minReady === 0 || lastReadyAt + minReady <= now) {
    return { isAvailable, available: serving, updated: current, wakeAt: Infinity };
  }
  const young = podsOf(survey).filter(
    (it) => isServing(it) && !isCondemned(survey, it) && !isAvailable(it),
  );
  const wakeAt = young.reduce((soonest, pod) => Math.min(soonest, maturesAt(pod)), Infinity);
  const updated = current - young.filter((it) => it.hash === survey.site.role.latest.hash).length;
  return { isAvailable, available: serving - young.length, updated, wakeAt };
}

/** How long a scheduler, or a gang's gate, may take before pods count as having no room. */
export const schedulingTime = 5000;

/** Its pods that have no room: on the nodes, for their gang, or in a quota that refuses them. */
export function unschedulableIn(
  survey: Survey,
  target: number,
  now: number,
): { readonly pods: number; readonly wakeAt: number } {
  const { site, count } = survey;
  const refused = isRefused(survey) ? Math.max(0, target - count.pods) : 0;
  const gated = isScaled(site) && !site.replica.baseScheduled ? 0 : count.gated;
  const gatedFrom = gated > 0 ? count.lastArrivedAt + schedulingTime : 0;
  return now < gatedFrom
    ? { pods: count.unschedulable + refused, wakeAt: gatedFrom }
    : { pods: count.unschedulable + refused + gated, wakeAt: Infinity };
}

/** Whether it has its minimum scheduled, or had until it lost pods that are still known of. */
export function hasHadItsPlace(survey: Survey): boolean {
  const { node, view, count, minimum } = survey;
  if (count.scheduled >= minimum) return true;
  const wasPlaced = (pod: PodView): boolean =>
    pod.scheduled && isOwnedBy(pod, view) && !isCondemned(survey, pod);
  const lost = [node.gone, node.stopped, node.terminating]
    .flatMap((bin) => bin.values().flat())
    .filter((pod) => wasPlaced(pod) && !node.live.get(pod.index)?.some(wasPlaced));
  return count.scheduled + new Set(lost.map((pod) => pod.index)).size >= minimum;
}

/** What the first pod of the latest template that is not Ready waits for. */
export function updateDelayOf({ site, cohorts }: Survey): string | undefined {
  const pod = total(cohorts.filter(({ hash }) => hash === site.role.latest.hash)).firstUnready;
  return pod && `pod ${pod.name} ${plightOf(pod)}`;
}

/** What it is waiting for, in plain words. */
export function delayOf({ site, view, count, desired }: Survey): string | undefined {
  if (!view) return `PodClique ${site.name} does not exist yet`;
  const pod = count.firstUnready;
  if (!pod?.trouble && count.pods < desired) {
    return `PodClique ${site.name} has ${count.pods} of ${desired} pods`;
  }
  return pod && `pod ${pod.name} ${plightOf(pod)}`;
}

function plightOf(pod: PodView): string {
  if (pod.gated) return `waits for its PodGang ${pod.gang}`;
  if (pod.trouble) return `is not Ready: ${pod.trouble}`;
  if (pod.gates.length > 0) return `waits at the scheduling gate ${pod.gates[0]}`;
  if (!pod.scheduled) return "is not scheduled yet";
  return pod.unhealthy ? "is not Ready" : "is still starting";
}
