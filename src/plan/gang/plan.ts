import type { PodGangSpec } from "../../api/index.ts";
import { type Action, combine, doing, idle, type Outcome, wakingAt } from "../actions/actions.ts";
import { type GangRequest, liftGate } from "../actions/gang-request.ts";
import { podsIn, type Share } from "../counts/podgroups.ts";
import { censusOf } from "../counts/pods.ts";
import { sameJson } from "../data/json.ts";
import { none, type Rope } from "../data/rope.ts";
import { podSpecOf } from "../objects/clique.ts";
import { discard, keep, keepCompanions } from "../objects/ensure.ts";
import { gangShape, schedulerObjects, vanishedLevel, wantedGang } from "../objects/gang.ts";
import {
  cliquesIn,
  type GangNode,
  type GroupReplicaNode,
  type ReplicaNode,
} from "../snapshot/tree.ts";
import { childOf, type GangView } from "../snapshot/views.ts";
import { isScaled, type ReplicaSite } from "../spec/context.ts";
import { levelsOf, translate } from "../spec/topology.ts";
import { type Hold, publishGang } from "./status.ts";

/** Keeps the largest gang within what etcd stores in one object. */
const mostReferences = 10_000;

/** How long a gang that lacks pods waits for them, in the hope of being written only once. */
const gatheringTime = 1000;

/** Keeps one PodGang, its scheduler's object and its status, and decides when its gates lift. */
export function planGang(
  site: ReplicaSite,
  name: string,
  shares: readonly Share[],
  node: GangNode,
  now: number,
): Outcome {
  const { blueprint } = site;
  const entries = shares.map(({ clique, minimum }) => ({ site: clique.site, minimum }));
  const shape = gangShape(blueprint, name, entries);
  const view = childOf(blueprint.owner, node.gang);
  const shaped =
    view !== undefined && sameJson({ ...view.spec, reuseReservationRef: undefined }, shape);
  const listed = shaped && shares.every((share, index) => isListed(share, view, index, shares));
  const spec = (): PodGangSpec => withReferences(shape, shares, blueprint.owner.namespace);
  const order = { name, shape, spec };
  const wanted = wantedGang(blueprint, order, node.gang);
  const write = keep(wanted, node.gang, listed);
  // Where no scheduler reads it and no gate waits for it, a gang only describes its pods.
  const awaited = (!shaped && blueprint.enforced) || shares.some((share) => share.count.gated > 0);
  const upkeep = listed ? doing(write) : paceWrite(write, shares, awaited, now);
  if (!view) return upkeep;

  const bound = new Map(shares.map(({ clique, count }) => [clique.site.name, count.scheduled]));
  const companions = schedulerObjects(blueprint, wanted, order, view, node.companions, bound);
  const scheduler = keepCompanions(blueprint.makesGangObjects ? companions : [], node.companions);
  const informed = scheduler.length === 0 && node.companions.size >= companions.length;
  const scaled = entries.some((entry) => isScaled(entry.site) && entry.site.homeGang === name);
  const hold = holdOn(site, view, shares, scaled, vanishedLevel(blueprint, entries));
  const releasable = !hold && listed && informed;
  const release = blueprint.placed
    ? offer(site, view, shares, { scaled, releasable })
    : doing(releasable ? liftGates(name, shares) : none);
  const shortcoming = blueprint.makesGangObjects ? undefined : blueprint.shortcoming;
  const blocked =
    !informed && shortcoming ? { reason: "Blocked", message: shortcoming } : undefined;
  const status = publishGang(view, shares, hold ?? blocked, { now, patience: blueprint.patience });
  const regroup = informed && companions.length > 0 ? gatherStrays(site, name, shares) : none;
  return combine([upkeep, doing(scheduler, regroup), release, status]);
}

function referencesAllowed(shares: readonly Share[]): number {
  const pods = shares.reduce((sum, share) => sum + share.count.pods, 0);
  return pods <= mostReferences ? Infinity : Math.floor(mostReferences / shares.length);
}

function isListed(share: Share, view: GangView, index: number, all: readonly Share[]): boolean {
  if (view.referenceDigests[index] === share.count.digest) return true;
  return share.count.pods > referencesAllowed(all);
}

function withReferences(
  shape: PodGangSpec,
  shares: readonly Share[],
  namespace: string,
): PodGangSpec {
  const allowed = referencesAllowed(shares);
  const references = shares.map((share) =>
    podsIn(share)
      .map((pod) => pod.name)
      .sort()
      .slice(0, allowed)
      .map((name) => ({ namespace, name })),
  );
  const podgroups = shape.podgroups.map((it, index) => ({
    ...it,
    podReferences: references[index] ?? [],
  }));
  return { ...shape, podgroups };
}

/** A gang is written when its pods all exist, or have stopped arriving. */
function paceWrite(
  write: Rope<Action>,
  shares: readonly Share[],
  awaited: boolean,
  now: number,
): Outcome {
  if (shares.every((share) => share.count.pods >= share.expected)) {
    return awaited ? doing(write) : { ...idle, reports: write };
  }
  const lastChange = shares.reduce(
    (latest, { count, clique }) =>
      Math.max(latest, count.lastArrivedAt, clique.view?.knownSince ?? 0),
    0,
  );
  const due = lastChange + gatheringTime;
  return now < due ? wakingAt(due) : { ...idle, reports: write };
}

function holdOn(
  site: ReplicaSite,
  view: GangView,
  shares: readonly Share[],
  scaled: boolean,
  vanished: string | undefined,
): Hold | undefined {
  const short = shares.find((share) => share.count.pods < share.minimum);
  if (short) {
    const message = `PodClique ${short.clique.site.name} does not have its minimum of ${short.minimum} pods yet`;
    return { reason: "PodsPending", message };
  }
  // Once part of it runs, the update may be waiting for the gang instead.
  const doomed = site.rolling && isUnborn(view, shares) && shares.find(hasOutdatedAtGate);
  if (doomed) {
    const message = `the update is about to replace pods of PodClique ${doomed.clique.site.name}`;
    return { reason: "PodsPending", message };
  }
  if (vanished) {
    const message = `it must be packed in one ${vanished}, a level that its ClusterTopologyBinding does not have`;
    return { reason: "TopologyLevelUnavailable", message };
  }
  if (!scaled || site.baseScheduled) return undefined;
  return {
    reason: "WaitingForBaseGang",
    message: `its base gang ${site.baseGang} is not scheduled`,
  };
}

function isUnborn(view: GangView, shares: readonly Share[]): boolean {
  return !view.status?.lastScheduled && shares.every((share) => share.count.scheduled === 0);
}

function hasOutdatedAtGate({ count, clique }: Share): boolean {
  return count.gated > 0 && clique.outdated.gated > 0;
}

function liftGates(gang: string, shares: readonly Share[]): Rope<Action> {
  return shares
    .filter((share) => share.count.gated > 0)
    .map(
      (share) =>
        function* (): Generator<Action> {
          for (const pod of podsIn(share)) {
            if (pod.gated) yield liftGate(pod, `its gang ${gang} is complete`);
          }
        },
    );
}

/** The scheduler would hold a new pod back, as one of too few, while its peers are counted elsewhere. */
function gatherStrays(
  { blueprint }: ReplicaSite,
  gang: string,
  shares: readonly Share[],
): Action[] {
  return shares
    .filter((share) => share.count.astray > 0)
    .flatMap((share) => podsIn(share).filter((pod) => pod.astray && pod.gang === gang))
    .map((pod) => ({
      verb: "patch",
      target: pod,
      reason: `${blueprint.backend.name} must count it in its gang ${gang}`,
      patch: () => ({ metadata: blueprint.backend.podMetadata(gang, pod.clique) }),
    }));
}

function offer(
  { blueprint, name: replica }: ReplicaSite,
  gang: GangView,
  shares: readonly Share[],
  state: { scaled: boolean; releasable: boolean },
): Outcome {
  if (shares.every(({ count, expected }) => count.scheduled >= Math.max(expected, count.pods)))
    return idle;
  const { topology, set } = blueprint;
  const request: GangRequest = {
    gang,
    tier: state.scaled ? "scaled" : "base",
    releasable: state.releasable,
    replica,
    replicaConstraint: translate(topology, set.spec.template.topologyConstraint),
    levels: levelsOf(topology),
    groups: shares.map((share) => ({
      name: share.clique.site.name,
      minimum: share.minimum,
      expected: share.expected,
      replicas: share.clique.desired,
      podSpec: podSpecOf(share.clique.site, share.clique.template).podSpec,
      pods: () => podsIn(share),
    })),
  };
  return { ...idle, requests: [request] };
}

/** Deletes the gangs of this node that are not wanted, each once its last live pod has gone. */
export function retireGangs(
  { blueprint }: Pick<ReplicaSite, "blueprint">,
  node: ReplicaNode | GroupReplicaNode,
  isWanted: (gang: string) => boolean,
): Rope<Action> {
  const unwanted = [...node.gangs].filter(([name]) => !isWanted(name));
  if (unwanted.length === 0) return none;
  return [
    () => {
      const cohorts = [...cliquesIn(node)].flatMap((clique) => censusOf(clique).cohorts);
      const inhabited = new Set(cohorts.map((cohort) => cohort.gang));
      return unwanted
        .filter(([name]) => !inhabited.has(name))
        .flatMap(([, { gang }]) =>
          discard(gang, blueprint.owner, "it has no pods", "PodGangDelete"),
        );
    },
  ];
}
