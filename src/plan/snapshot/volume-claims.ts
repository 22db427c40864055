/**
 * A set's PersistentVolumeClaims. They outlive the replicas that used them, so they are filed beside
 * the tree, where they can't make a replica look present. A PodClique's node borrows its own.
 */
import { type PersistentVolumeClaim, persistentVolumeClaims } from "../../api/kubernetes/index.ts";
import { Label } from "../../api/labels.ts";
import { splitName, volumeClaimIndex } from "../../api/names.ts";
import { SparseArray } from "../data/sparse-array.ts";
import { projectOwned } from "./project.ts";
import type { OwnedResourceView, View } from "./views.ts";

export type VolumeClaimView = OwnedResourceView;

/** By pod index. */
export type VolumeClaimsByIndex = SparseArray<readonly VolumeClaimView[]>;

export function isVolumeClaim(view: View): boolean {
  return view.resource === persistentVolumeClaims;
}

/** The name of the PodClique whose pod uses it. */
export function cliqueOfClaim({ labels }: VolumeClaimView): string {
  return labels[Label.clique] ?? "";
}

/** Its labels count only if they lead to its name. */
export function projectVolumeClaim(
  { metadata, spec }: PersistentVolumeClaim,
  previous: VolumeClaimView | undefined,
  now: number,
): VolumeClaimView {
  // It stands in for its template if the revision with that is deleted.
  const claim = { metadata, spec: { ...spec, volumeName: undefined } };
  const view = projectOwned(persistentVolumeClaims, claim, previous, now);
  const [set = "", clique] = [view.labels[Label.volumeOf], cliqueOfClaim(view)];
  const fits = splitName(set, clique) && volumeClaimIndex(clique, view.name) !== undefined;
  // Its controller comes and goes, and each change writes the whole list.
  const otherOwners = metadata.ownerReferences?.filter((owner) => !owner.controller) ?? [];
  return { ...view, set: fits ? set : undefined, otherOwners };
}

export class VolumeClaimIndex {
  #all: SparseArray<VolumeClaimView> = SparseArray.empty;
  /** By UID, each claim's place in `all`. */
  readonly #places = new Map<string, number>();
  readonly #byClique = new Map<string, VolumeClaimsByIndex>();

  /** In no order that means anything. */
  get all(): SparseArray<VolumeClaimView> {
    return this.#all;
  }

  of(clique: string): VolumeClaimsByIndex {
    return this.#byClique.get(clique) ?? SparseArray.empty;
  }

  file(claim: VolumeClaimView, present: boolean): void {
    const [vacant = 0] = this.#all.vacancies(Infinity);
    const place = this.#places.get(claim.uid) ?? vacant;
    this.#all = this.#all.with(place, present ? claim : undefined);
    if (present) this.#places.set(claim.uid, place);
    else this.#places.delete(claim.uid);

    const clique = cliqueOfClaim(claim);
    const index = volumeClaimIndex(clique, claim.name) ?? 0;
    const others = (this.of(clique).get(index) ?? []).filter(({ uid }) => uid !== claim.uid);
    const claims = present ? [...others, claim] : others;
    const byIndex = this.of(clique).with(index, claims.length > 0 ? claims : undefined);
    if (byIndex.size > 0) this.#byClique.set(clique, byIndex);
    else this.#byClique.delete(clique);
  }
}
