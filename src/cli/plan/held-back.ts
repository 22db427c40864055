import { byName, membersOf } from "../../api/defaults.ts";
import { Annotation } from "../../api/labels.ts";
import { locate, type SetShape } from "../../plan/snapshot/address.ts";
import type { Snapshot } from "../../plan/snapshot/snapshot.ts";
import type { ChildView } from "../../plan/snapshot/views.ts";
import type { Staged } from "../../views/forecast/memory-cluster.ts";

/** How many pods have an older template, or are in a group replica of an older size. */
export function heldBack(
  { review, revisions }: Snapshot,
  layout: SetShape,
  objects: readonly Staged[],
): number {
  const hashes = revisions[0]?.record?.cliqueHashes ?? {};
  const members = byName(membersOf(review.set.spec.template));
  const placeOf = (view: ChildView): { unit: string; clique: string } => {
    const { replica, group, groupReplica, clique = "" } = locate(layout, view) ?? {};
    return { unit: `${replica}/${group}/${groupReplica}`, clique };
  };
  const oldSized = new Set(
    objects.flatMap(({ view }) => {
      if (view.type !== "clique") return [];
      const { unit, clique } = placeOf(view);
      const wanted = members.get(clique)?.spec.replicas;
      const size = Number(view.annotations[Annotation.templateReplicas] ?? wanted);
      return wanted === undefined || size === wanted ? [] : unit;
    }),
  );
  return objects.filter(({ view }) => {
    if (view.type !== "pod") return false;
    const { unit, clique } = placeOf(view);
    return view.hash !== hashes[clique] || oldSized.has(unit);
  }).length;
}
