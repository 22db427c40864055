/** Invariant 14: no two pods have one PersistentVolumeClaim, and none is lost or leaked. Judged by what really happened. */
import {
  type PodClique,
  type PodCliqueSet,
  podCliqueSets,
  podCliques,
} from "../../../src/api/index.ts";
import { type Pod, persistentVolumeClaims, pods } from "../../../src/api/kubernetes/index.ts";
import { Label } from "../../../src/api/labels.ts";
import type { Stored } from "../model/kinds.ts";
import type { Change } from "../model/storage.ts";
import { namespace } from "../scenario/manifest.ts";
import type { Step } from "../scenario/scenario.ts";
import { operatorActor } from "../world/operator.ts";
import { controllerUid, type World } from "../world/world.ts";
import { type Violation, violated } from "./check.ts";
import { rootOf } from "./ownership.ts";
import { hasOpenUpdate } from "./unit-state.ts";

/** After these, a claim may rightly stay although its pod was scaled away. */
const blurring: readonly string[] = ["delete", "delete-child", "restore", "webhook", "volumes"];

export function claimsOf({ spec }: Stored<Pod>): string[] {
  return spec.volumes?.flatMap((it) => it.persistentVolumeClaim?.claimName ?? []) ?? [];
}

const indexOf = (claim: Stored): number => Number(claim.metadata.name.split("-").at(-1));
const cliqueOf = (claim: Stored): string => claim.metadata.labels?.[Label.clique] ?? "";
const setOf = (claim: Stored): string => claim.metadata.labels?.[Label.partOf] ?? "";

export class VolumeClaimCheck {
  readonly #world: World;
  readonly #report: (violation: Violation) => void;
  /** `<claim>/<PodClique>`, by UID: that clique has wanted a pod on that claim. */
  readonly #wanted: Set<string>;
  /** The claims that were scaled away, and have had no new pod since. */
  readonly #scaledAway: Set<string>;
  /** `<set>/<field>` for each policy that has been Delete. The operator may act on it late. */
  readonly #deleting = new Set<string>();
  #isBlurred = false;

  constructor(world: World, report: (violation: Violation) => void) {
    this.#world = world;
    this.#report = report;
    this.#wanted = world.backups.include(new Set());
    this.#scaledAway = world.backups.include(new Set());
    world.storage.onChange((change) => this.#changed(change));
  }

  stepped(step: Step): void {
    this.#isBlurred ||= blurring.includes(step.do);
  }

  /** For a cluster that has come to rest. */
  leak(): Violation | undefined {
    const inUse = new Set(this.#world.storage.all(pods).flatMap(claimsOf));
    const leaked = this.#claims().find(
      (it) => !inUse.has(it.metadata.name) && this.#deleting.has(`${setOf(it)}/whenScaled`),
    );
    if (!leaked || this.#isBlurred) return undefined;
    return violated(
      "14 (leaked claim)",
      `${leaked.metadata.name} has no pod, and its policy is Delete`,
    );
  }

  #claims(): Stored[] {
    return this.#world.storage.all(persistentVolumeClaims);
  }

  #changed({ actor, before, object, removed }: Change): void {
    if (object.kind === podCliqueSets.kind) this.#notePolicies(object as Stored<PodCliqueSet>);
    if (object.kind === pods.kind && !before && actor === operatorActor)
      this.#podCreated(object as Stored<Pod>);
    const isDeleted =
      (removed || object.metadata.deletionTimestamp) && !before?.metadata.deletionTimestamp;
    if (object.kind === persistentVolumeClaims.kind && isDeleted && actor !== "user")
      this.#claimDeleted(object);
    const isScaleIn = removed && actor === operatorActor && this.#hasLiveOwner(object);
    if (isScaleIn) this.#childDeleted(object);
    for (const claim of this.#claims()) this.#review(claim);
  }

  #notePolicies({ metadata, spec }: Stored<PodCliqueSet>): void {
    for (const clique of spec.template.cliques) {
      for (const [field, value] of Object.entries(
        clique.persistentVolumeClaimRetentionPolicy ?? {},
      ))
        if (value === "Delete") this.#deleting.add(`${metadata.name}/${field}`);
    }
  }

  #podCreated(pod: Stored<Pod>): void {
    const { storage } = this.#world;
    for (const name of claimsOf(pod)) {
      const other = storage
        .all(pods)
        .find(
          (it) =>
            it !== pod && !it.metadata.name.startsWith("lookalike") && claimsOf(it).includes(name),
        );
      if (other)
        this.#report(
          violated("14 (overlap)", `${other.metadata.name} still has the claim ${name}`),
        );
      // A create that lands after its clique or group has gone calls off no scale-in.
      if (rootOf(pod, storage) === undefined) continue;
      const uid = storage.get(persistentVolumeClaims, { namespace, name })?.metadata.uid;
      this.#wanted.add(`${uid}/${controllerUid(pod)}`);
      this.#scaledAway.delete(uid ?? "");
    }
  }

  #hasLiveOwner(object: Stored): boolean {
    return this.#world.storage.withUid(controllerUid(object) ?? "") !== undefined;
  }

  /** Check 5 holds the operator to deleting only the cliques and groups that are scaled away. */
  #childDeleted({ kind, metadata }: Stored): void {
    if (kind !== podCliques.kind && kind !== "PodCliqueScalingGroup") return;
    for (const claim of this.#claims()) {
      const member = kind === podCliques.kind ? undefined : this.#cliqueNamed(cliqueOf(claim));
      const clique = member && controllerUid(member) === metadata.uid ? member.metadata : metadata;
      if (this.#wanted.has(`${claim.metadata.uid}/${clique.uid}`))
        this.#scaledAway.add(claim.metadata.uid);
    }
  }

  #cliqueNamed(name: string): Stored<PodClique> | undefined {
    return this.#world.storage.get(podCliques, { namespace, name });
  }

  #review(claim: Stored): void {
    const clique = this.#cliqueNamed(cliqueOf(claim));
    if (!clique) return;
    const pair = `${claim.metadata.uid}/${clique.metadata.uid}`;
    const isWithin = indexOf(claim) < clique.spec.replicas;
    if (isWithin || hasOpenUpdate(clique)) this.#wanted.add(pair);
    if (!isWithin && this.#wanted.has(pair)) this.#scaledAway.add(claim.metadata.uid);
  }

  #claimDeleted(claim: Stored): void {
    const { name, uid, ownerReferences } = claim.metadata;
    const { storage } = this.#world;
    const allows = (field: string): boolean => this.#deleting.has(`${setOf(claim)}/${field}`);
    const set = ownerReferences?.find(({ kind }) => kind === podCliqueSets.kind);
    const owner = set && storage.withUid(set.uid);
    if (set && (!owner || owner.metadata.deletionTimestamp) && allows("whenDeleted")) return;
    if (this.#scaledAway.has(uid) && allows("whenScaled")) return;
    const heldData = [...this.#wanted].some((it) => it.startsWith(`${uid}/`));
    if (heldData) this.#report(violated("14 (lost claim)", `${name} was not to be deleted`));
  }
}
