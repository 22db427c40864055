/** A set without `spec.replicas` keeps as many replicas as it has. */
import { splitName } from "../../api/names.ts";
import type { PlanCache } from "../data/cache.ts";
import { indicesOnRecord } from "./held-indices.ts";
import { type ChildView, childOf, type SetView } from "./views.ts";

/** The status may lag, and a replica may be between two sets of children: neither may cost one. */
export function replicaCount(
  set: SetView,
  children: Iterable<ChildView>,
  cache: PlanCache,
): number {
  const { replicas } = set.intent.spec;
  if (replicas !== undefined) return replicas;
  let count = set.status?.replicas ?? 0;
  const indices = indicesOnRecord(set, 0, cache);
  for (const view of children) {
    if ((view.type !== "clique" && view.type !== "group") || !childOf(set, view)) continue;
    const index = view.address?.replica ?? splitName(set.name, view.name)?.index ?? -1;
    count = Math.max(count, index < 0 ? 0 : indices.rank(index) + 1);
  }
  return count;
}
