import type {
  PodClique,
  PodCliqueScalingGroup,
  PodCliqueSet,
  PodGang,
} from "../../../src/api/index.ts";
import type { Pod } from "../../../src/api/kubernetes/index.ts";
import { Annotation, gangGate, Label } from "../../../src/api/labels.ts";
import { podHostname } from "../../../src/api/names.ts";
import { isReady } from "../cluster-namespace.ts";
import { type Moment, revisionOf } from "./history.ts";
import {
  groupReplicaOf,
  hasEnded,
  incarnationOf,
  isLive,
  isOutdated,
  labelOf,
  minimumOf,
  named,
  podsOf,
  readyIn,
  replicaOf,
  servingReplicasOf,
  servingSetReplicas,
  templateNameOf,
  versionOf,
  type World,
} from "./world.ts";

type Scalable = PodCliqueSet | PodCliqueScalingGroup | PodClique;

/** What the checks carry from one moment to the next. */
interface Memory {
  /** The UIDs of pods that the test itself took down. */
  readonly harmed: ReadonlySet<string | undefined>;
  /** By UID, every `spec.replicas` that the operator may still be acting on. */
  readonly sizes: Map<string | undefined, number[]>;
  /** By UID, the pods that a clique lacked when its scale-in was seen. Their creates may be in flight. */
  readonly lacked: Map<string | undefined, Set<string>>;
  /** The units that some edit has outdated. */
  readonly outdated: Set<string>;
  /** By UID, how many units had nodes at the last edit, where some had none. */
  readonly room: Map<string | undefined, number>;
  readonly released: Set<string | undefined>;
  readonly scheduled: Set<string>;
}

type Invariant = (moment: Moment, memory: Memory) => string | false | undefined;

/** The invariants of docs/architecture.md that one write can break. Returns each breach. */
export function breachesIn(moments: readonly Moment[], harmed: Memory["harmed"]): string[] {
  const memory: Memory = {
    harmed,
    sizes: new Map(),
    lacked: new Map(),
    outdated: new Set(),
    room: new Map(),
    released: new Set(),
    scheduled: new Set(),
  };
  return moments.flatMap((moment) => {
    rememberLacked(moment, memory);
    remember(moment, memory);
    rememberRoom(moment, memory);
    const at = `${moment.object.metadata.name} at revision ${revisionOf(moment.object)}`;
    const breaches = invariants.map((invariant) => invariant(moment, memory));
    return breaches.flatMap((breach) => (breach ? `${at}: ${breach}` : []));
  });
}

function remember({ kind, object, after }: Moment, { sizes, outdated, scheduled }: Memory): void {
  if (kind !== "pods" && kind !== "gangs") {
    const { metadata, spec, status } = object as Scalable;
    const earlier =
      status?.observedGeneration === metadata.generation ? [] : sizes.get(metadata.uid);
    sizes.set(metadata.uid, [...(earlier ?? []), spec.replicas ?? 0]);
  }
  for (const pod of podsOf(after)) if (isOutdated(after, pod)) outdated.add(unitOf(pod));
  for (const gang of after.gangs) {
    if (hasMinimum(after, gang, (pod) => pod.spec?.nodeName)) scheduled.add(gang.metadata.name);
  }
}

/** It reads the earlier sizes, so it runs before `remember` drops them. */
function rememberLacked({ kind, object, after }: Moment, memory: Memory): void {
  const clique = object as PodClique;
  const { metadata, spec, status } = clique;
  if (kind !== "cliques" || status?.observedGeneration !== metadata.generation) return;
  const size = Math.max(...sizesOf(clique, memory));
  if (size <= spec.replicas) return;
  const length = size + budgetOf(after, clique, size).surge;
  const hostnames = Array.from({ length }, (_, index) => podHostname(metadata.name, index));
  memory.lacked.set(metadata.uid, new Set(hostnames.filter((it) => !podsOf(after, it).length)));
}

/** Units that had no room when the update began don't count against it. */
function rememberRoom({ kind, object, previous, before }: Moment, { room }: Memory): void {
  const edited = kind === "sets" && object.metadata.generation !== previous?.metadata.generation;
  const updating = before.sets[0]?.status?.updateProgress && !hasEnded(before.sets[0]);
  if (!edited || updating) return;
  room.clear();
  for (const { metadata, spec } of [...before.cliques, ...before.groups]) {
    const unbound = podsOf(before, metadata.name).filter((pod) => !pod.spec?.nodeName);
    const units = new Set(unbound.map(unitOf)).size;
    if (units > 0) room.set(metadata.uid, spec.replicas - units);
  }
}

/** What an update replaces at one go. */
function unitOf(pod: Pod): string {
  const replica = groupReplicaOf(pod);
  return replica ? `${replica}@${incarnationOf(pod)}` : `${pod.metadata.uid}`;
}

function hasMinimum(world: World, gang: PodGang, counts: (pod: Pod) => unknown): boolean {
  const isMember = (pod: Pod) => labelOf(pod, Label.gang) === gang.metadata.name && counts(pod);
  return gang.spec.podgroups.every(
    ({ name, minReplicas }) => podsOf(world, name).filter(isMember).length >= minReplicas,
  );
}

const sizesOf = (owner: Scalable, { sizes }: Memory) => sizes.get(owner.metadata.uid) ?? [];

function amountOf(amount: number | string, whole: number, round: (count: number) => number) {
  return typeof amount === "number" ? amount : round((Number.parseInt(amount, 10) * whole) / 100);
}

function budgetOf({ sets: [set] }: World, owner: PodClique | PodCliqueScalingGroup, size: number) {
  const { cliques = [], podCliqueScalingGroups = [] } = set?.spec.template ?? {};
  const name = templateNameOf(owner);
  const pace = [...cliques, ...podCliqueScalingGroups].find((it) => it.name === name);
  const { maxSurge = 0, maxUnavailable = 1 } = pace?.rollingUpdate ?? {};
  const surge = amountOf(maxSurge, size, Math.ceil);
  const least = set?.spec.updateStrategy?.type === "Coherent" ? minimumOf(owner) : Number(!surge);
  return { surge, unavailable: Math.max(least, amountOf(maxUnavailable, size, Math.floor)) };
}

/** A Ready pod that this write took down, unless the test did that or a gang termination. */
function takenDown({ kind, object, previous, gone, before }: Moment, { harmed }: Memory) {
  if (kind !== "pods" || !previous || harmed.has(object.metadata.uid)) return undefined;
  const pod = previous as Pod;
  if (!isReady(pod) || (!gone && !object.metadata.deletionTimestamp)) return undefined;
  const terminated = [...before.cliques, ...before.groups].some(
    (owner) =>
      replicaOf(owner) === replicaOf(pod) &&
      Number(owner.metadata.annotations?.[Annotation.recycles]) > 0 &&
      incarnationOf(owner) > incarnationOf(pod),
  );
  const clique = named(before.cliques, labelOf(pod, Label.clique));
  const group = named(before.groups, labelOf(pod, Label.group));
  const [set] = before.sets;
  const ownerGone = !set || !clique || set.metadata.deletionTimestamp;
  return terminated || ownerGone ? undefined : { pod, clique, group, set };
}

const endsOnlyWhenCurrent: Invariant = ({ kind, before, after }) => {
  const [set] = after.sets;
  if (kind !== "sets" || set?.spec.updateStrategy?.type === "OnDelete") return undefined;
  if (!hasEnded(set) || hasEnded(before.sets[0])) return undefined;
  const stale = podsOf(after).find((pod) => isOutdated(after, pod));
  return stale && `the update ended while ${stale.metadata.name} is at ${versionOf(stale)}`;
};

const keepsItsOwnBudget: Invariant = (moment, memory) => {
  const down = takenDown(moment, memory);
  if (!down) return undefined;
  const { clique, group } = down;
  const serving = (world: World) =>
    group ? servingReplicasOf(world, group).length : readyIn(world, clique.metadata.name);
  const owner = group ?? clique;
  const size = Math.min(...sizesOf(owner, memory));
  const hadRoom = memory.room.get(owner.metadata.uid) ?? size;
  const floor = Math.min(size, hadRoom) - budgetOf(moment.after, owner, size).unavailable;
  const left = serving(moment.after);
  const broke = left < serving(moment.before) && left < floor;
  return broke && `${owner.metadata.name} is left with ${left} serving, and must keep ${floor}`;
};

const keepsTheSetsBudget: Invariant = (moment, memory) => {
  const set = takenDown(moment, memory)?.set;
  if (!set) return undefined;
  const size = Math.min(...sizesOf(set, memory));
  const budget = amountOf(set.spec.updateStrategy?.maxUnavailable ?? 1, size, Math.floor);
  const floor = size - Math.max(1, budget);
  const left = servingSetReplicas(moment.after).length;
  const broke = left < servingSetReplicas(moment.before).length && left < floor;
  return broke && `the set is left with ${left} serving replicas, and must keep ${floor}`;
};

const releasesWholeGangs: Invariant = ({ kind, object, previous, after }, memory) => {
  const isGated = (pod: Pod) => pod.spec?.schedulingGates?.some(({ name }) => name === gangGate);
  if (kind !== "pods" || !previous || !isGated(previous) || isGated(object)) return undefined;
  const gang = named(after.gangs, labelOf(object, Label.gang));
  if (!gang) return "it was released without a gang";
  if (memory.released.has(gang.metadata.uid)) return undefined;
  memory.released.add(gang.metadata.uid);
  if (!hasMinimum(after, gang, isLive)) return "it was released before its gang was complete";
  const base = labelOf(gang, Label.baseGang);
  return base && !memory.scheduled.has(base) && "it was released before its base gang";
};

const makesNoPodTooMany: Invariant = ({ kind, object, previous, after }, memory) => {
  const clique = named(after.cliques, labelOf(object, Label.clique));
  if (kind !== "pods" || previous || !clique) return undefined;
  const hostname = `${(object as Pod).spec?.hostname}`;
  if (podsOf(after, hostname).length > 1) return "its index was taken";
  if (memory.lacked.get(clique.metadata.uid)?.delete(hostname)) return undefined;
  const size = Math.max(...sizesOf(clique, memory));
  const most = size + budgetOf(after, clique, size).surge;
  return podsOf(after, clique.metadata.name).length > most && `its clique may have only ${most}`;
};

const sparesCurrentPods: Invariant = (moment, memory) => {
  const down = takenDown(moment, memory);
  if (!down || memory.outdated.has(unitOf(down.pod))) return undefined;
  const { pod, clique, group, set } = down;
  const isBeyond = (index: number, owner: Scalable) => index >= Math.min(...sizesOf(owner, memory));
  const surplus =
    isBeyond(podsOf(moment.after, clique.metadata.name).length, clique) ||
    isBeyond(replicaOf(pod), set) ||
    (group && isBeyond(Number(labelOf(pod, Label.groupReplicaIndex)), group));
  return !surplus && `a Ready, current pod of ${templateNameOf(pod)} was deleted`;
};

const keepsStatusSmall: Invariant = ({ kind, object }) => {
  if (kind !== "sets" && kind !== "groups") return undefined;
  const bytes = Buffer.byteLength(JSON.stringify((object as Scalable).status ?? {}));
  return bytes >= 2048 && `its status takes ${bytes} bytes`;
};

const invariants: readonly Invariant[] = [
  endsOnlyWhenCurrent,
  keepsItsOwnBudget,
  keepsTheSetsBudget,
  releasesWholeGangs,
  makesNoPodTooMany,
  sparesCurrentPods,
  keepsStatusSmall,
];
