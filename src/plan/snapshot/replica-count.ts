/** A set without `spec.replicas` keeps as many replicas as it has. */
import { splitName } from "../../api/names.ts";
import { type ChildView, childOf, type SetView } from "./views.ts";

/** The status may lag, and a replica may be between two sets of children: neither may cost one. */
export function replicaCount(set: SetView, children: Iterable<ChildView>): number {
  const { replicas } = set.intent.spec;
  if (replicas !== undefined) return replicas;
  let count = set.status?.replicas ?? 0;
  for (const view of children) {
    if ((view.type !== "clique" && view.type !== "group") || !childOf(set, view)) continue;
    const index = view.address?.replica ?? splitName(set.name, view.name)?.index ?? -1;
    count = Math.max(count, index + 1);
  }
  return count;
}
