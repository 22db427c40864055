import type { PodGangSpec } from "../../api/index.ts";
import { Annotation } from "../../api/labels.ts";
import { type PodSet, podSchedulerOf } from "../../backends/backend.ts";
import { defaultScheduler } from "../../backends/default-scheduler.ts";
import { type Action, combine, doing, idle, type Outcome, wakingAt } from "../actions/actions.ts";
import { batched } from "../actions/batches.ts";
import { gatedPodsIn, type PodGroup } from "../counts/podgroups.ts";
import { countPods } from "../counts/pods.ts";
import { sameJson } from "../data/json.ts";
import { none, type Rope } from "../data/rope.ts";
import { podSpecOf } from "../objects/clique.ts";
import { type DesiredObject, discard, ensure, ensureOwned } from "../objects/ensure.ts";
import { bareGangSpec, desiredGang, schedulerObjects, vanishedLevel } from "../objects/gang.ts";
import { liftGate } from "../objects/pod.ts";
import {
  cliquesIn,
  type GangNode,
  type GroupReplicaNode,
  type ReplicaNode,
} from "../snapshot/tree.ts";
import { childOf, type GangView } from "../snapshot/views.ts";
import {
  awaitsBase,
  isScaled,
  partitionOf,
  type ReplicaContext,
  restartOf,
} from "../spec/context.ts";
import type { ResolvedSpec } from "../spec/resolve.ts";
import { type Admission, admissionOf } from "./admission.ts";
import { firstRecord } from "./placement-record.ts";
import { isListed, nextListing, withReferences } from "./references.ts";
import { movePods, regroupPods } from "./regroup.ts";
import { requestPlacement } from "./request.ts";
import { publishGang, type WaitReason } from "./status.ts";

/** How long a gang that lacks pods waits for them, in the hope of being written only once. */
const gatheringTime = 1000;

interface GangPlanOptions {
  readonly surveys?: boolean;
  /** The gangs whose Workloads have its pods' quota. */
  readonly homes?: readonly GangNode[];
}

/** Keeps one PodGang, its scheduler's object and its status, and decides when its gates lift. */
export function planGang(
  context: ReplicaContext,
  name: string,
  podGroups: readonly PodGroup[],
  node: GangNode,
  now: number,
  { surveys = false, homes = [node] }: GangPlanOptions = {},
): Outcome {
  const { resolved } = context;
  const entries = podGroups.map(({ clique, minimum }) => ({
    context: clique.context,
    template: clique.template,
    minimum,
  }));
  const bareSpec = bareGangSpec(resolved, name, entries);
  const view = childOf(resolved.owner, node.gang);
  const specAgrees =
    view !== undefined && sameJson({ ...view.spec, reuseReservationRef: undefined }, bareSpec);
  const listed =
    specAgrees && podGroups.every((podGroup, index) => isListed(podGroup, view, index, podGroups));
  const spec = (): PodGangSpec => withReferences(bareSpec, podGroups, resolved.owner.namespace);
  const options = { name, bareSpec, spec };
  const wanted = desiredGang(resolved, options, node.gang);
  const listsAt = specAgrees && !listed ? nextListing(resolved, view, podGroups) : undefined;
  const lags = listsAt !== undefined && now < listsAt;
  const record = !node.gang && resolved.builtInPlacement && firstRecord(podGroups);
  const write = ensure(record ? withRecord(wanted, record) : wanted, node.gang, listed || lags);
  // Where no scheduler reads it and no gate waits for it, a gang only describes its pods.
  const urgent =
    (!specAgrees && resolved.gangsEnforced) ||
    podGroups.some((podGroup) => podGroup.count.gated > 0);
  const upkeep =
    listed || lags
      ? combine([doing(write), wakingAt(listsAt ?? Infinity)])
      : writeWhenComplete(write, podGroups, urgent, now);
  if (!view) return upkeep;

  const bound = new Map(
    podGroups.map(({ clique, count }) => [clique.context.name, count.scheduled]),
  );
  const podSets = (): PodSet[] =>
    podGroups.map(({ clique, expected, count }) => ({
      name: clique.context.name,
      role: clique.context.role.name,
      pods: count.pods,
      grouped: count.grouped,
      count: expected,
      podSpec: podSpecOf(clique.context, clique.template).podSpec,
    }));
  const owned = schedulerObjects(resolved, wanted, options, view, node.owned, { bound, podSets });
  const scheduler = ensureOwned(resolved.makesGangObjects ? owned : [], node.owned);
  const schedulerInSync = scheduler.length === 0 && node.owned.size >= owned.length;
  const scaled = entries.some(
    (entry) => isScaled(entry.context) && entry.context.homeGang === name,
  );
  const admission = admissionOf(resolved, podGroups, homes, now);
  const waitReason =
    waitReasonOf(context, view, podGroups, scaled, vanishedLevel(resolved, entries)) ??
    admission.minimum;
  const moves = movePods(context, name, podGroups);
  const listsLater = listsAt !== undefined;
  const inSync = (listed || listsLater) && schedulerInSync;
  const releasable = !waitReason && inSync && moves.length === 0;
  const { ours, theirs } = byPlacement(resolved, podGroups);
  const release = combine([
    resolved.builtInPlacement || ours.length > 0
      ? requestPlacement(context, view, ours, admission, {
          scaled,
          releasable,
          listsLater,
          surveys,
        })
      : idle,
    doing(releasable ? liftGates(name, theirs, admission, listsLater ? undefined : view) : none),
  ]);
  const blockedBy = resolved.makesGangObjects ? undefined : resolved.blockedBy;
  const blocked =
    !schedulerInSync && blockedBy ? { reason: "Blocked", message: blockedBy } : undefined;
  const status = publishGang(view, podGroups, waitReason ?? blocked, {
    now,
    firstStatusDelay: resolved.firstStatusDelay,
    extrasWait: admission.extras,
  });
  const regroup =
    schedulerInSync && owned.length > 0 ? regroupPods(context, name, podGroups) : none;
  const moving = specAgrees && schedulerInSync ? batched("move Pod", moves) : idle;
  return combine([
    upkeep,
    doing(scheduler, regroup),
    moving,
    release,
    status,
    wakingAt(admission.wakeAt),
  ]);
}

function withRecord(gang: DesiredObject, record: string): DesiredObject {
  return { ...gang, annotations: { ...gang.annotations, [Annotation.placement]: record } };
}

/** Which podgroups the gang scheduler places. Only under LPX can a gang have both kinds. */
function byPlacement(
  { builtInPlacement, settings, backend }: ResolvedSpec,
  podGroups: readonly PodGroup[],
): { readonly ours: readonly PodGroup[]; readonly theirs: readonly PodGroup[] } {
  if (builtInPlacement) return { ours: podGroups, theirs: [] };
  const isOurs = ({ clique }: PodGroup): boolean =>
    settings.gangPlacement &&
    podSchedulerOf(backend, clique.template.podSpec) === defaultScheduler.name;
  return { ours: podGroups.filter(isOurs), theirs: podGroups.filter((it) => !isOurs(it)) };
}

/** A gang is written when its pods all exist, or have stopped arriving. */
function writeWhenComplete(
  write: Rope<Action>,
  podGroups: readonly PodGroup[],
  urgent: boolean,
  now: number,
): Outcome {
  if (podGroups.every((podGroup) => podGroup.count.pods >= podGroup.expected)) {
    return urgent ? doing(write) : { ...idle, reports: write };
  }
  const lastChange = podGroups.reduce(
    (latest, { count, clique }) =>
      Math.max(latest, count.lastArrivedAt, clique.view?.knownSince ?? 0),
    0,
  );
  const due = lastChange + gatheringTime;
  return now < due ? wakingAt(due) : { ...idle, reports: write };
}

function waitReasonOf(
  context: ReplicaContext,
  view: GangView,
  podGroups: readonly PodGroup[],
  scaled: boolean,
  vanished: string | undefined,
): WaitReason | undefined {
  const short = podGroups.find((podGroup) => podGroup.count.pods < podGroup.minimum);
  if (short) {
    const message = `PodClique ${short.clique.context.name} does not have its minimum of ${short.minimum} pods yet`;
    return { reason: "PodsPending", message };
  }
  // Once part of it runs, the update may be waiting for the gang instead.
  const outdatedAtGate =
    context.rolling && wasNeverScheduled(view, podGroups) && podGroups.find(hasOutdatedAtGate);
  if (outdatedAtGate) {
    const message = `the update is about to replace pods of PodClique ${outdatedAtGate.clique.context.name}`;
    return { reason: "PodsPending", message };
  }
  const restarting = podGroups.find(
    ({ count, clique }) => count.gated > 0 && restartOf(clique.context).awaitsOldPods,
  );
  if (restarting) {
    const message = `PodClique ${restarting.clique.context.name} starts once all old pods of its replica have stopped`;
    return { reason: "WaitingForOldPods", message };
  }
  if (vanished) {
    const message = `it must be packed in one ${vanished}, a level that its ClusterTopologyBinding does not have`;
    return { reason: "TopologyLevelUnavailable", message };
  }
  if (!scaled || !podGroups.some(({ clique }) => awaitsBase(clique.context))) return undefined;
  return {
    reason: "WaitingForBaseGang",
    message: `its base gang ${context.baseGang} is not scheduled`,
  };
}

function wasNeverScheduled(view: GangView, podGroups: readonly PodGroup[]): boolean {
  return (
    !view.status?.lastScheduled && podGroups.every((podGroup) => podGroup.count.scheduled === 0)
  );
}

function hasOutdatedAtGate({ count, clique: { context, outdated } }: PodGroup): boolean {
  const held = context.replica.held || outdated.pods <= (partitionOf(context)?.count ?? 0);
  return count.gated > 0 && outdated.gated > 0 && !held;
}

function liftGates(
  gang: string,
  podGroups: readonly PodGroup[],
  { without, early }: Admission,
  listedIn: GangView | undefined,
): Rope<Action> {
  return podGroups
    .filter((podGroup) => podGroup.count.gated > 0)
    .map(
      (podGroup) =>
        function* (): Generator<Action> {
          for (const pod of gatedPodsIn(podGroup)) {
            if (!without.has(pod.uid) && !early.has(pod.uid))
              yield liftGate(pod, `its gang ${gang} is complete`, listedIn);
          }
        },
    );
}

/** Deletes the gangs of this node that are not wanted, each once its last live pod has gone. */
export function retireGangs(
  resolved: ResolvedSpec,
  node: ReplicaNode | GroupReplicaNode,
  isWanted: (gang: string) => boolean,
): Rope<Action> {
  const unwanted = [...node.gangs].filter(([name]) => !isWanted(name));
  if (unwanted.length === 0) return none;
  return [
    () => {
      const buckets = [...cliquesIn(node)].flatMap((clique) => countPods(resolved, clique).buckets);
      const inhabited = new Set(buckets.map((bucket) => bucket.gang));
      return unwanted
        .filter(([name]) => !inhabited.has(name))
        .flatMap(([, { gang }]) =>
          discard(gang, resolved.owner, "it has no pods", "PodGangDelete"),
        );
    },
  ];
}
