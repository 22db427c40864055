/** Invariant 8, and the first half of 6: what the cluster must come to once it is left alone. */

import { podCliqueSets, podGangs } from "../../../src/api/index.ts";
import {
  persistentVolumeClaims,
  pods,
  resourceClaims,
  services,
} from "../../../src/api/kubernetes/index.ts";
import { Label, managerName } from "../../../src/api/labels.ts";
import { replicaName, stepSequence } from "../../../src/api/names.ts";
import { isPlaceholder } from "../../support/placeholders.ts";
import type { Stored } from "../model/kinds.ts";
import type { Storage } from "../model/storage.ts";
import { namespace } from "../scenario/manifest.ts";
import { hasLostLabel, labelOf } from "../world/damaged-metadata.ts";
import { foreignHostname } from "../world/webhooks.ts";
import { controllerUid } from "../world/world.ts";
import { type Violation, violated } from "./check.ts";
import { rootOf } from "./ownership.ts";
import { oldPodsAt, restsAtPartition } from "./partitions.ts";
import { isHeld, shapeProblems } from "./reshaping.ts";
import {
  baseCliques,
  type Clique,
  isExtra,
  type Place,
  placesIn,
  readSetTree,
  type SetTree,
} from "./set-tree.ts";
import { gangOf, hasOpenUpdate, indexOf, isReady, isUpToDate, rolls } from "./unit-state.ts";
import { claimsOf } from "./volume-claims.ts";

/** The first way in which the cluster falls short. `orphaned` holds the uids that users set free. */
export function shortfall(storage: Storage, orphaned: ReadonlySet<string>): Violation | undefined {
  for (const object of storage.everything()) {
    if (isPlaceholder(object))
      return violated("6 (left behind)", `${object.metadata.name} is a placeholder`);
    if (labelOf(object, Label.managedBy) !== managerName) continue;
    if (object.kind === persistentVolumeClaims.kind && !controllerUid(object)) continue;
    const root = rootOf(object, storage);
    if (root?.kind === podCliqueSets.kind || root?.kind === "ReplicaSet") continue;
    if (root && orphaned.has(root.metadata.uid)) continue;
    return violated("6 (left behind)", `${object.kind} ${object.metadata.name} belongs to no set`);
  }
  for (const { metadata } of storage.all(podCliqueSets)) {
    const tree = readSetTree(storage, metadata.name);
    const [problem] = tree ? problemsOf(tree, storage) : ["it is still terminating"];
    if (problem) return violated("8 (convergence)", `${metadata.name}: ${problem}`);
  }
  return undefined;
}

/** Rule 4 of updates: one ends although some units have had no room all along. */
export function unfinishedUpdate(storage: Storage, set: string): Violation | undefined {
  const tree = readSetTree(storage, set);
  const stale = placesIn(tree).find(({ clique }) => !isUpToDate(clique));
  if (!stale && !hasOpenUpdate(tree?.set)) return undefined;
  return violated(
    "2 (held by a lack of room)",
    `${stale?.clique.name ?? set} is still not updated`,
  );
}

function* problemsOf(tree: SetTree, storage: Storage): Generator<string> {
  const places = placesIn(tree);
  for (const place of places) yield* podProblems(place, storage);
  for (const place of places) yield* childProblems(place);
  yield* gangProblems(tree, places, storage);
  yield* ownedResourceProblems(tree, storage);
  yield* shapeProblems(tree, storage);
  yield* damage(tree, storage);

  const { metadata, spec, status } = tree.set;
  // A held member may have no pod to show that it is old.
  const isUpdated = (it: Place) =>
    isUpToDate(it.clique) && !(it.group ?? it.clique).removed && !restsAtPartition(it);
  const updated = tree.replicas.filter((replica) =>
    places.every((it) => it.replica !== replica || isUpdated(it)),
  );
  for (const { replica, clique } of places) {
    const isLatest = ({ metadata }: Stored) =>
      metadata.labels?.[Label.routingRevision] === status?.currentGenerationHash;
    const keepsItsLayout = !replica.hasLatestLayout && isHeld(tree, replica);
    if (updated.includes(replica) && !keepsItsLayout && !clique.pods.every(isLatest))
      yield `${clique.name} is not routed by the latest revision`;
  }
  yield* mismatches("the set", status, {
    observedGeneration: metadata.generation,
    replicas: spec.replicas,
    availableReplicas: spec.replicas,
    ...(tree.replicas.every((it) => rolls(tree, it)) && { updatedReplicas: updated.length }),
  });
  if (!tree.replicas.every((replica) => rolls(tree, replica))) return;
  if (hasOpenUpdate(tree.set) !== places.some(restsAtPartition))
    yield `its update is ${hasOpenUpdate(tree.set) ? "still open" : "over, with units held"}`;
  const ready = status?.conditions?.find(({ type }) => type === "Ready");
  if (ready?.status !== "True") yield `it is not Ready: ${ready?.message}`;
}

function* podProblems(place: Place, storage: Storage): Generator<string> {
  const { tree, replica, clique } = place;
  const { name, pods, replicas } = clique;
  if (isExtra(place)) yield `${name}'s group replica is surplus`;
  if (!clique.object) yield `${name} is missing`;
  if (pods.length !== replicas) yield `${name} has ${pods.length} pods, not ${replicas}`;
  if (new Set(pods.map(indexOf)).size < pods.length) yield `${name} has two pods of one index`;
  if (place.unit && pods.some((pod) => indexOf(pod) >= replicas)) yield `${name} has a gap`;
  if (rolls(tree, replica) && !isUpToDate(clique) && !restsAtPartition(place))
    yield `${name} has outdated pods`;
  for (const pod of pods) {
    if (claimsOf(pod).length > 0 && indexOf(pod) >= replicas)
      yield `${pod.metadata.name} is on a claim beyond its clique's size`;
    if (!isReady(pod)) yield `${pod.metadata.name} is not Ready`;
    // A set that adopts another's pods need not declare their claims.
    if (!tree.set.spec.template.resourceClaimTemplates) continue;
    for (const { resourceClaimName: claim = "" } of pod.spec.resourceClaims ?? []) {
      if (!storage.get(resourceClaims, { namespace, name: claim })) yield `${claim} is missing`;
    }
  }
}

function* childProblems(place: Place): Generator<string> {
  const { tree, replica, clique, group } = place;
  const { object, name, replicas } = clique;
  if (object?.spec.podSpec.containers[0].image === "tampered") yield `${name} was not repaired`;
  const done = (count: number) =>
    rolls(tree, replica) && !restsAtPartition(place) ? { updatedReplicas: count } : {};
  yield* mismatches(name, object?.status, {
    observedGeneration: object?.metadata.generation,
    replicas,
    readyReplicas: replicas,
    scheduledReplicas: replicas,
    scheduleGatedReplicas: 0,
    ...done(replicas),
  });
  if (group) {
    if (rolls(tree, replica) && group.object?.spec.minAvailable !== group.template.minAvailable)
      yield `${group.name} does not have its template's minAvailable`;
    yield* mismatches(group.name, group.object?.status, {
      observedGeneration: group.object?.metadata.generation,
      replicas: group.object?.spec.replicas,
      availableReplicas: group.replicas,
      ...done(group.replicas),
    });
  }
  for (const it of rolls(tree, replica) ? [object, group?.object] : []) {
    if (hasOpenUpdate(it)) yield `the update of ${it?.metadata.name} is still open`;
  }
}

/** A gang with live pods is never deleted, even if a user has orphaned them. */
function gangsOfOrphans(storage: Storage): Set<string> {
  const isOrphan = (pod: Stored) => rootOf(pod, storage)?.kind !== podCliqueSets.kind;
  return new Set(storage.all(pods).filter(isOrphan).map(gangOf));
}

function* gangProblems(
  { set }: SetTree,
  places: readonly Place[],
  storage: Storage,
): Generator<string> {
  const gangs = storage.all(podGangs).filter((gang) => controllerUid(gang) === set.metadata.uid);
  const members = (clique: Clique) =>
    clique.pods.map((pod) => `${pod.metadata.name} in ${gangOf(pod)}`);
  const wanted = new Set(places.flatMap(({ clique }) => members(clique)));
  const retained = gangsOfOrphans(storage);
  for (const member of wanted) retained.delete(member.split(" in ")[1]);
  for (const { metadata, spec, status } of gangs) {
    if (retained.has(metadata.name)) continue;
    const listed = spec.podgroups.flatMap(({ podReferences }) => podReferences);
    for (const { name } of listed) {
      if (!wanted.delete(`${name} in ${metadata.name}`))
        yield `${metadata.name} wrongly lists ${name}`;
    }
    if (spec.priorityClassName !== set.spec.template.priorityClassName)
      yield `the gang ${metadata.name} was not repaired`;
    if (listed.length > 0 && status?.phase !== "Running")
      yield `${metadata.name} is ${status?.phase}`;
    if (listed.length === 0 && stepSequence(metadata.name)) yield `${metadata.name} is surplus`;
  }
  for (const { replica, clique } of places) {
    const baseGang = replicaName(set.metadata.name, replica.index);
    const inBase = baseCliques(replica).includes(clique);
    const stray = clique.pods.find(
      (pod) =>
        !stepSequence(gangOf(pod)) &&
        !gangOf(pod).startsWith(`${baseGang}-add`) &&
        (gangOf(pod) === baseGang) !== inBase,
    );
    if (stray) yield `${stray.metadata.name} does not belong in ${gangOf(stray)}`;
  }
  for (const member of wanted) yield `no gang lists ${member}`;
}

const outliveReplicas = ["ControllerRevision", persistentVolumeClaims.kind];

function* ownedResourceProblems({ set, replicas }: SetTree, storage: Storage): Generator<string> {
  for (const { index } of replicas) {
    const name = replicaName(set.metadata.name, index);
    const service = storage.get(services, { namespace, name });
    if (!service || service.spec?.selector?.app) yield `the Service ${name} is missing or wrong`;
  }
  const isScaledAway = (index: number) => index >= 0 && replicas.every((it) => it.index !== index);
  const retained = gangsOfOrphans(storage);
  for (const object of storage.everything()) {
    if (object.kind === podGangs.kind && retained.has(object.metadata.name)) continue;
    if (controllerUid(object) !== set.metadata.uid || outliveReplicas.includes(object.kind))
      continue;
    if (isScaledAway(replicaIndexOf(object, set))) {
      yield `${object.kind} ${object.metadata.name} outlives its replica`;
    }
  }
}

/** What webhooks and users did to the set's objects has been undone. */
function* damage(tree: SetTree, storage: Storage): Generator<string> {
  const { set, replicas } = tree;
  // A hash that nobody remembers comes back only with a new pod.
  const replaces = replicas.every((replica) => rolls(tree, replica));
  const held = new Set<Stored>(placesIn(tree).filter(restsAtPartition).flatMap(oldPodsAt));
  for (const object of storage.everything()) {
    if (rootOf(object, storage) !== set || object.metadata.deletionTimestamp) continue;
    const { kind, metadata, spec } = object;
    // Nothing finds a pod by its name label, so others may have that one.
    const isTheirs = (key: string) => kind === "Pod" && key === Label.name;
    const labels = Object.values(Label).filter(
      (key) => key !== Label.templateHash || (replaces && !held.has(object)),
    );
    const lost = labels.find((key) => !isTheirs(key) && hasLostLabel(object, key));
    if (lost) yield `${kind} ${metadata.name} has lost its label ${lost}`;
    if (Object(spec).hostname === foreignHostname) yield `${metadata.name} has a wrong hostname`;
  }
}

function replicaIndexOf({ metadata }: Stored, set: Stored): number {
  return Number.parseInt(metadata.name.slice(set.metadata.name.length + 1), 10);
}

function* mismatches(whose: string, status: object | undefined, wanted: object): Generator<string> {
  for (const [field, value] of Object.entries(wanted)) {
    const actual = Reflect.get(status ?? {}, field) ?? 0;
    if (actual !== value) yield `${whose} reports ${field} ${actual}, not ${value}`;
  }
}
