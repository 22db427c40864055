/** What has really happened so far, as far as a rule needs to know. */

import {
  type PodClique,
  type PodGang,
  podCliqueSets,
  podCliques,
  podGangs,
} from "../../../src/api/index.ts";
import { controllerRevisions, type Pod, pods } from "../../../src/api/kubernetes/index.ts";
import { Annotation, Label } from "../../../src/api/labels.ts";
import { isPlaceholder } from "../../support/placeholders.ts";
import type { Stored } from "../model/kinds.ts";
import type { Change } from "../model/storage.ts";
import { versionOf } from "../scenario/manifest.ts";
import { labelOf } from "../world/damaged-metadata.ts";
import { operatorActor } from "../world/operator.ts";
import { controllerUid, type World } from "../world/world.ts";
import type { Write } from "./check.ts";
import { Failures } from "./restarts.ts";
import {
  componentsOf,
  isLive,
  type Place,
  placesIn,
  type Replica,
  readSetTree,
  type SetTree,
  setNameOf,
} from "./set-tree.ts";
import {
  dueIncarnation,
  gangOf,
  hasOpenUpdate,
  incarnationOf,
  indexOf,
  isCurrent,
  isGated,
  isPlaced,
  isReady,
  isVictim,
  placedIn,
  readySince,
  replicaBudgetOf,
  shortOf,
  staying,
  sumOver,
  targetOf,
  uidOf,
} from "./unit-state.ts";

/** A pod's life up to one of its versions. */
export interface PodHistory {
  readonly everReady: boolean;
  readonly downSince: number;
  /** Since when it has been crashing, without being Ready in between. */
  readonly failingSince: number;
}

/** A set's last update, as it stood when the operator acknowledged it. */
export interface UpdateStart {
  readonly at: number;
  /** The set replicas that had their nodes, and by role the units. */
  readonly placedReplicas: number;
  readonly placedUnits: ReadonlyMap<string, number>;
}

export class History {
  readonly failures: Failures;
  readonly #world: World;
  readonly #podHistories: Map<string, (PodHistory & { readonly version: number })[]>;
  readonly #updateStarts: Map<string, UpdateStart>;
  /** By set replica, the cliques and groups that an update has left short since they were whole. */
  readonly #disrupted: Map<string, string[]>;
  readonly #touched: Set<string>;
  /** The cliques and groups of set replicas that have begun. They outlast a set that orphans them. */
  readonly #begun: Set<string>;
  /** Those that took a new layout in their set replica's turn, until its change of shape is over. */
  readonly #reshaping: Set<string>;
  readonly #served: Set<string>;
  readonly #oldPods: Map<string, { readonly target: string; count: number }>;
  readonly #setsWithLostRecords: Set<string | undefined>;
  readonly #placedGangs: Set<string>;
  readonly #podsOfWholeGangs: Set<string>;
  readonly #wholeAt = new Map<string, number>();
  /** By clique and index. */
  readonly #lastBound: Map<string, Stored<Pod>>;
  #restoredReady: ReadonlySet<string> = new Set();

  constructor(world: World) {
    const { backups, storage } = world;
    this.#world = world;
    this.failures = new Failures(world);
    this.#podHistories = backups.include(new Map());
    this.#updateStarts = backups.include(new Map());
    this.#disrupted = backups.include(new Map());
    this.#touched = backups.include(new Set());
    this.#begun = backups.include(new Set());
    this.#reshaping = backups.include(new Set());
    this.#served = backups.include(new Set());
    this.#oldPods = backups.include(new Map());
    this.#setsWithLostRecords = backups.include(new Set());
    this.#placedGangs = backups.include(new Set());
    this.#podsOfWholeGangs = backups.include(new Set());
    this.#lastBound = backups.include(new Map());
    storage.onChange((change) => this.#remember(change));
    storage.onRestore(() => {
      this.#restoredReady = new Set(
        storage
          .all(pods)
          .filter(isReady)
          .map((it) => it.metadata.uid),
      );
    });
  }

  ofPod({ metadata }: Stored<Pod>): PodHistory {
    const podHistories = this.#podHistories.get(metadata.uid) ?? [];
    const known = podHistories.findLast((it) => it.version <= Number(metadata.resourceVersion));
    return (
      known ?? { everReady: false, downSince: this.#world.clock.now(), failingSince: Infinity }
    );
  }

  /** Whether the last restore brought it back Ready. Its kubelet may be starting it again. */
  wasRestoredReady({ metadata }: Stored<Pod>): boolean {
    return this.#restoredReady.has(metadata.uid);
  }

  updateStartOf({ set }: SetTree): UpdateStart | undefined {
    return this.#updateStarts.get(set.metadata.uid);
  }

  disrupted({ set }: SetTree, index: number): readonly string[] {
    return this.#disrupted.get(`${set.metadata.uid}/${index}`) ?? [];
  }

  /** Whether the update that is open on this clique or group has taken any of its units. */
  wasTouched(uid: string): boolean {
    return this.#touched.has(uid);
  }

  /** Whether an update has taken or added a unit or a role of this set replica, and has been open in it ever since. */
  hasBegun(replica: Replica): boolean {
    return componentsOf(replica)
      .map(uidOf)
      .some((uid) => this.#begun.has(uid) || this.#reshaping.has(uid));
  }

  /** Whether a pod of this role and template has been Ready, in any set of that name. */
  hasServed({ tree, clique }: Place): boolean {
    return this.#served.has(
      `${tree.set.metadata.name} ${clique.template.name} ${targetOf(clique)}`,
    );
  }

  /** How many of the old pods that the clique had at the edit were lost or left, but not taken. */
  oldPodsOf({ tree, clique }: Place): number {
    const known = this.#oldPods.get(uidOf(clique));
    const recorded = !this.#setsWithLostRecords.has(tree.set.metadata.name);
    return recorded && known?.target === targetOf(clique) ? known.count : 0;
  }

  /** Whether the gang has been released, and has kept its minimum since. */
  holdsItsPlace(gang: string): boolean {
    return this.#placedGangs.has(gang);
  }

  /** The pods that were the last at their index to have a node, if it was this one. They may be gone. */
  lastBoundTo(node: string | undefined): Stored<Pod>[] {
    return [...this.#lastBound.values()].filter(({ spec }) => spec.nodeName === node);
  }

  wasInWholeGang({ metadata }: Stored<Pod>): boolean {
    return this.#podsOfWholeGangs.has(metadata.uid);
  }

  /** When a pod of the gang was last bound while it had, or so got, its minimum. */
  lastWholeAt(gang: string): number {
    return this.#wholeAt.get(gang) ?? -Infinity;
  }

  /** An update has taken a unit. `short` says that this leaves fewer serving than are declared. */
  tookDown({ tree, replica, clique, group }: Place, short: boolean): void {
    const uid = uidOf(group ?? clique);
    this.#touched.add(uid);
    const key = `${tree.set.metadata.uid}/${replica.index}`;
    this.#begin(replica);
    if (short) this.#disrupted.set(key, [...this.disrupted(tree, replica.index), uid]);
  }

  /** A status has been stored. The operator saw the cluster as one of these shows it. */
  reported({ before, after }: Write, views: readonly (SetTree | undefined)[]): void {
    const trees = views.filter((it) => it !== undefined);
    const [was, now] = [before, after].map((it) => Object(it?.status).updateProgress);
    if (!after || trees.length === 0) return;
    const { uid } = after.metadata;
    if (now?.updateEndedAt) this.#ended(after);
    if (after.kind === podCliques.kind) this.#countOldPods(uid, trees);
    if (after.kind !== podCliqueSets.kind || !now) return;
    const edited =
      Object(before?.status).currentGenerationHash !== Object(after.status).currentGenerationHash;
    const least = (count: (tree: SetTree) => number) => Math.min(...trees.map(count));
    if (!edited && was?.updateStartedAt === now.updateStartedAt && !was.updateEndedAt) {
      this.#forgetRoomScaledAway(uid, least);
      return;
    }
    const roles = trees[0].replicas
      .slice(0, 1)
      .flatMap(componentsOf)
      .map((it) => it.template.name);
    this.#updateStarts.set(uid, {
      at: this.#world.clock.now(),
      placedReplicas: least(({ replicas }) => replicas.filter(isPlaced).length),
      placedUnits: new Map(roles.map((role) => [role, least((it) => sumOver(it, role, placedIn))])),
    });
  }

  #forgetRoomScaledAway(set: string, least: (count: (tree: SetTree) => number) => number): void {
    const start = this.#updateStarts.get(set);
    if (!start) return;
    const declared = (role: string) => least((tree) => sumOver(tree, role, (_, it) => it.replicas));
    const placedUnits = new Map(
      [...start.placedUnits].map(([role, had]) => [role, Math.min(had, declared(role))]),
    );
    this.#updateStarts.set(set, { ...start, placedUnits });
  }

  #begin(replica: Replica): void {
    for (const it of componentsOf(replica)) if (it.object) this.#begun.add(uidOf(it));
  }

  /** A new pod or a member that gets the target is in flight too, so it begins its set replica if the budget has room. */
  #gotTemplate(object: Stored, isTarget: (place: Place) => boolean): void {
    const places = placesIn(readSetTree(this.#world.storage, setNameOf(object)));
    const uid = object.kind === pods.kind ? controllerUid(object) : object.metadata.uid;
    const place = places.find(({ clique }) => uidOf(clique) === uid);
    if (!place || !hasOpenUpdate((place.group ?? place.clique).object)) return;
    const { tree, replica } = place;
    const begun = tree.replicas.filter((it) => this.hasBegun(it));
    if (isTarget(place) && begun.length < replicaBudgetOf(tree.set)) this.#begin(replica);
  }

  /** So does a new layout, which under OnDelete all replicas take at once. */
  #gotLayout(object: Stored): void {
    const { uid } = object.metadata;
    const tree = readSetTree(this.#world.storage, setNameOf(object));
    if (!tree) return;
    const others = tree.replicas.filter((it) => !componentsOf(it).map(uidOf).includes(uid));
    const hasRoom = others.filter((it) => this.hasBegun(it)).length < replicaBudgetOf(tree.set);
    if (hasRoom || tree.set.spec.updateStrategy?.type === "OnDelete") this.#reshaping.add(uid);
  }

  #ended(object: Stored): void {
    this.#touched.delete(object.metadata.uid);
    const tree = readSetTree(this.#world.storage, setNameOf(object));
    for (const replica of tree?.replicas ?? []) {
      if (componentsOf(replica).some((it) => hasOpenUpdate(it.object))) continue;
      for (const it of componentsOf(replica)) this.#begun.delete(uidOf(it));
    }
  }

  #countOldPods(uid: string, trees: readonly SetTree[]): void {
    const places = trees.map((it) => placesIn(it).find(({ clique }) => uidOf(clique) === uid));
    const [first] = places;
    if (!first || this.#oldPods.get(uid)?.target === targetOf(first.clique)) return;
    const old = (it: Place | undefined) =>
      it
        ? staying(it.clique, dueIncarnation(it.replica)).filter(
            (pod) => !isCurrent(pod, first.clique),
          ).length
        : 0;
    this.#oldPods.set(uid, { target: targetOf(first.clique), count: Math.min(...places.map(old)) });
  }

  #remember(change: Change): void {
    const { actor, before, object, removed } = change;
    if (object.kind === controllerRevisions.kind && removed && actor !== operatorActor) {
      this.#setsWithLostRecords.add(setNameOf(object));
    }
    const scaled = Object(before?.spec).replicas !== Object(object.spec).replicas;
    const overridden = Object(object.spec).updateStrategy?.type === "OnDelete";
    if (object.kind === podCliques.kind && scaled) this.#forgetOldPods(object.metadata.uid);
    if (overridden) for (const uid of this.#oldPods.keys()) this.#forgetOldPods(uid);
    if (object.kind === podCliques.kind) this.#noteIdleMember(object as Stored<PodClique>);
    const hashOf = (it: Stored) => it.metadata.labels?.[Label.templateHash];
    if (
      object.kind === podCliques.kind &&
      before &&
      hashOf(before) !== hashOf(object) &&
      actor === operatorActor
    ) {
      this.#gotTemplate(object, ({ group }) => group !== undefined);
    }
    const originOf = (it?: Stored) => it?.metadata.annotations?.[Annotation.previousLayout];
    if (!originOf(object)) this.#reshaping.delete(object.metadata.uid);
    else if (!originOf(before)) this.#gotLayout(object);
    if (object.kind !== pods.kind || isPlaceholder(object)) return;

    const [was, pod] = [before as Stored<Pod> | undefined, object as Stored<Pod>];
    this.#recordPod(pod);
    if (pod.spec.nodeName && (!was?.spec.nodeName || isVictim(pod)))
      this.#lastBound.set(`${controllerUid(pod)}/${indexOf(pod)}`, pod);
    if (was && isLive(was) && (removed || !isLive(pod))) this.#podLeft(was, actor);
    if (removed || !isLive(pod)) return;
    if (!was && actor === operatorActor)
      this.#gotTemplate(pod, ({ clique }) => isCurrent(pod, clique));
    if (!isGated(pod) && (!was || isGated(was))) this.#placedGangs.add(gangOf(pod));
    if (pod.spec.nodeName && !was?.spec.nodeName) this.#bound(pod);
    if (isReady(pod)) this.#turnedReady(pod);
  }

  /** Its group replica serves without it. */
  #noteIdleMember(clique: Stored<PodClique>): void {
    const { metadata, spec } = clique;
    if (spec.replicas > 0 || !metadata.labels?.[Label.group]) return;
    this.#served.add(
      `${setNameOf(clique)} ${spec.roleName} ${versionOf(spec.podSpec, metadata.annotations)}`,
    );
  }

  #forgetOldPods(clique: string): void {
    const known = this.#oldPods.get(clique);
    if (known) known.count = 0;
  }

  #recordPod(pod: Stored<Pod>): void {
    const now = this.#world.clock.now();
    const last = this.ofPod(pod);
    const crashing = pod.status?.containerStatuses?.[0]?.lastState !== undefined;
    const entry = isReady(pod)
      ? { everReady: true, downSince: Infinity, failingSince: Infinity }
      : {
          everReady: last.everReady,
          downSince: Math.min(last.downSince, now),
          failingSince: Math.min(last.failingSince, crashing ? now : Infinity),
        };
    const { uid, resourceVersion } = pod.metadata;
    this.#podHistories.set(uid, [
      ...(this.#podHistories.get(uid) ?? []),
      { ...entry, version: Number(resourceVersion) },
    ]);
  }

  #podLeft(pod: Stored<Pod>, actor: string): void {
    const clique = this.#world.storage.withUid(controllerUid(pod) ?? "");
    const old = this.#oldPods.get(clique?.metadata.uid ?? "");
    const terminated = incarnationOf(pod) < incarnationOf(clique);
    // One that was not Ready a moment ago may have been chosen by the update just before it was lost.
    const wasDown = readySince(pod) > this.#world.clock.now() - 2_000;
    const taken = (actor === operatorActor && !terminated && !isVictim(pod)) || wasDown;
    if (old && taken && versionOf(pod.spec, pod.metadata.annotations) !== old.target) old.count--;
    if (!this.#hasMinimum(gangOf(pod), (it) => !isGated(it))) this.#placedGangs.delete(gangOf(pod));
  }

  #bound(pod: Stored<Pod>): void {
    const gang = gangOf(pod);
    if (!this.#hasMinimum(gang, (it) => it.spec.nodeName !== undefined)) return;
    this.#wholeAt.set(gang, this.#world.clock.now());
    for (const it of this.#podsOf(gang))
      if (it.spec.nodeName) this.#podsOfWholeGangs.add(it.metadata.uid);
  }

  #podsOf(gang: string): Stored<Pod>[] {
    return this.#world.storage.all(pods).filter((pod) => isLive(pod) && gangOf(pod) === gang);
  }

  #hasMinimum(name: string, counts: (pod: Stored<Pod>) => boolean): boolean {
    const gang: PodGang | undefined = this.#world.storage
      .all(podGangs)
      .find((it) => it.metadata.name === name);
    const members = this.#podsOf(name).filter(counts);
    const sizeOf = (clique: string) =>
      members.filter((it) => labelOf(it, Label.clique) === clique).length;
    return gang?.spec.podgroups.every((it) => sizeOf(it.name) >= it.minReplicas) ?? false;
  }

  #turnedReady(pod: Stored<Pod>): void {
    const tree = readSetTree(this.#world.storage, setNameOf(pod));
    const clique = labelOf(pod, Label.clique);
    const version = versionOf(pod.spec, pod.metadata.annotations);
    const role = clique?.split(/-\d+-/).at(-1);
    this.#served.add(`${setNameOf(pod)} ${role} ${version}`);
    for (const replica of tree?.replicas ?? []) {
      const key = `${tree?.set.metadata.uid}/${replica.index}`;
      const uids = this.#disrupted.get(key);
      if (uids)
        this.#disrupted.set(
          key,
          shortOf("replicas", replica).filter((it) => uids.includes(it)),
        );
    }
  }
}
