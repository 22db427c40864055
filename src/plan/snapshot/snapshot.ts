import type { ClusterTopologyBinding } from "../../api/index.ts";
import type { LimitRangeItem, ResourceClaimTemplateSpec } from "../../api/kubernetes/index.ts";
import type { Resource } from "../../api/kubernetes/resource.ts";
import type { QuotaClasses } from "../../api/kueue.ts";
import type { Settings } from "../../api/settings.ts";
import type { KaiPriorities, StaleGangEviction } from "../../backends/backend.ts";
import { PlanCache } from "../data/cache.ts";
import { sameJson } from "../data/json.ts";
import type { SparseArray } from "../data/sparse-array.ts";
import { heldTo, type Review, reviewSet } from "./review.ts";
import { atKeptSize, checkScales, type Refusal } from "./scale-limits.ts";
import { locate, type SetShape } from "./shape.ts";
import { emptySet, file, type SetNode } from "./tree.ts";
import {
  type ChildView,
  type CliqueView,
  isOwnedBy,
  type RefusedScale,
  type RevisionView,
  type SetView,
  type View,
} from "./views.ts";
import {
  cliqueOfClaim,
  isVolumeClaim,
  VolumeClaimIndex,
  type VolumeClaimView,
} from "./volume-claims.ts";

/** What a set's plan reads outside the set. Each value keeps its identity while unchanged. */
export interface Environment {
  readonly settings: Settings;
  readonly bindings: ReadonlyMap<string, ClusterTopologyBinding>;
  claimTemplate(namespace: string, name: string): ResourceClaimTemplateSpec | undefined;
  /** The items of all the namespace's LimitRanges, if it has any in sight. */
  limitRanges?(namespace: string): readonly LimitRangeItem[] | undefined;
  serves(resource: Resource): boolean;
  /** Absent without KAI, and outside the operator. */
  readonly staleGangEviction?: StaleGangEviction;
  /** Absent outside the operator, where plans take quota for granted. */
  readonly quotaClasses?: QuotaClasses;
  readonly kaiPriorities?: KaiPriorities;
}

/** All that `planSet` reads. */
export interface Snapshot {
  readonly set: SetView;
  /** Newest first. */
  readonly revisions: readonly RevisionView[];
  readonly review: Review;
  readonly tree: SetNode;
  /** All of them. The tree has only those of the PodCliques that exist. */
  readonly volumeClaims: SparseArray<VolumeClaimView>;
  /** The review and the tree show each of these at the size that it keeps. */
  readonly refusedScales: readonly Refusal[];
  readonly environment: Environment;
}

/** Collects the views that name one set, at a cost per change of O(log n). */
export class SnapshotBuilder {
  #set: SetView | undefined;
  #revisions: readonly RevisionView[] = [];
  readonly #children = new Map<string, ChildView>();
  #shape: SetShape | undefined;
  #tree = emptySet;
  readonly #volumeClaims = new VolumeClaimIndex();
  /** By name, as they are filed. */
  readonly #cliques = new Map<string, CliqueView>();
  /** By UID: the children that are filed at another size than they ask for. */
  readonly #held = new Map<string, RefusedScale>();
  readonly #cache = new PlanCache();

  get set(): SetView | undefined {
    return this.#set;
  }

  get isEmpty(): boolean {
    const objects = this.#revisions.length + this.#children.size + this.#volumeClaims.all.size;
    return !this.#set && objects === 0;
  }

  add(view: View): void {
    if (view.type === "set") {
      this.#set = view;
      this.#forgetGoneRevision();
    } else if (view.type === "owned" && isVolumeClaim(view)) this.#fileVolumeClaim(view, true);
    else if (view.type === "revision") {
      const others = this.#revisions.filter((it) => !it.gone || it.name !== view.name);
      this.#revisions = [...others, view].sort((a, b) => b.number - a.number);
    } else {
      this.#children.set(view.uid, view);
      this.#held.delete(view.uid);
      this.#file(view, true);
    }
  }

  /** `deleted` is false where the object's next version follows. */
  remove(view: View, deleted = false): void {
    if (view.type === "set") {
      this.#set = undefined;
      if (deleted) this.#forgetGoneRevision();
    } else if (view.type === "owned" && isVolumeClaim(view)) this.#fileVolumeClaim(view, false);
    else if (view.type === "revision") {
      this.#revisions = this.#revisions.filter((revision) => revision.uid !== view.uid);
      if (deleted && this.#isCurrent(view)) this.add({ ...view, gone: true });
    } else {
      this.#children.delete(view.uid);
      this.#held.delete(view.uid);
      this.#file(view, false, deleted);
    }
  }

  /** Undefined while the set itself is absent. */
  snapshot(environment: Environment): Snapshot | undefined {
    const set = this.#set;
    if (!set) return undefined;
    const review = reviewSet(
      set,
      this.#revisions,
      this.#children,
      environment.settings,
      this.#cache,
    );
    if (!sameJson(review.shape, this.#shape)) this.#reshape(review.shape);
    const { refusals, passed } = checkScales(set, review, this.#tree, this.#cache);
    this.#hold(refusals);
    const kept = refusals.find((it) => it.view === set)?.kept;
    const hold = (): Review => heldTo(review, kept ?? review.set.spec.replicas, passed);
    return {
      set,
      revisions: this.#revisions,
      review:
        kept === undefined && !passed
          ? review
          : this.#cache.memo("held", review, [kept, passed], hold),
      tree: this.#tree,
      volumeClaims: this.#volumeClaims.all,
      refusedScales: refusals,
      environment,
    };
  }

  /** Replicas that are yet to be updated run it, and nothing else says what their removed roles are. */
  #isCurrent(view: RevisionView): boolean {
    const set = this.#set;
    return view.name === set?.status?.currentRevision && !!view.record && isOwnedBy(view, set);
  }

  #forgetGoneRevision(): void {
    const isKept = (it: RevisionView): boolean => !it.gone || this.#isCurrent(it);
    if (!this.#revisions.every(isKept)) this.#revisions = this.#revisions.filter(isKept);
  }

  /** A child that its labels place in both shapes stays where it is. */
  #reshape(shape: SetShape | undefined): void {
    const movable = [...this.#children.values()].filter(
      (view) => locate(shape, view) !== locate(this.#shape, view),
    );
    for (const view of movable) this.#file(view, false);
    this.#shape = shape;
    for (const view of movable) this.add(view);
  }

  /** Files anew only the children whose verdict has changed, so that plans of the others stand. */
  #hold(refusals: readonly Refusal[]): void {
    const refused = new Map(refusals.map(({ view, ...scale }) => [view.uid, scale]));
    for (const uid of new Set([...this.#held.keys(), ...refused.keys()])) {
      const [view, scale] = [this.#children.get(uid), refused.get(uid)];
      if (view?.type !== "clique" && view?.type !== "group") continue;
      if (sameJson(scale, this.#held.get(uid))) continue;
      if (scale) this.#held.set(uid, scale);
      else this.#held.delete(uid);
      this.#file(scale ? atKeptSize(view, scale) : view, true);
    }
  }

  #fileVolumeClaim(claim: VolumeClaimView, present: boolean): void {
    this.#volumeClaims.file(claim, present);
    const clique = this.#cliques.get(cliqueOfClaim(claim));
    if (clique) this.#file(clique, true);
  }

  #file(view: ChildView, present: boolean, deleted = false): void {
    const address = locate(this.#shape, view);
    if (view.type === "clique" && present) this.#cliques.set(view.name, view);
    else if (view.type === "clique") this.#cliques.delete(view.name);
    const volumeClaims = view.type === "clique" ? this.#volumeClaims.of(view.name) : undefined;
    if (address) this.#tree = file(this.#tree, { address, view, present, deleted, volumeClaims });
  }
}
