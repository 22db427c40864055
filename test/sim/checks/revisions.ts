/** Invariant 2: which revision a unit may be given. */

import { type PodClique, podCliques } from "../../../src/api/index.ts";
import { type Pod, pods } from "../../../src/api/kubernetes/index.ts";
import { Annotation } from "../../../src/api/labels.ts";
import type { Stored } from "../model/kinds.ts";
import { versionOf } from "../scenario/manifest.ts";
import { controllerUid } from "../world/world.ts";
import { type Check, type CheckContext, violated } from "./check.ts";
import { isMarked } from "./reshaping.ts";
import { type Place, placesIn } from "./set-tree.ts";
import { budgetOf, incarnationOf, isCurrent, targetOf, uidOf } from "./unit-state.ts";

const tooSoon = "2 (lost unit comes back new)";

function placeOf(uid: string | undefined, context: CheckContext): Place | undefined {
  return placesIn(context.tree()).find(({ clique }) => uidOf(clique) === uid);
}

function mustStayOld(place: Place, { history }: CheckContext): boolean {
  return place.tree.set.spec.updateStrategy?.type !== "OnDelete" && !history.hasServed(place);
}

/** Rule 3 of updates, for a standalone clique. Its pods are alike, so only their number is judged. */
export const lostPod: Check = ({ before, after }, context) => {
  if (before || after?.kind !== pods.kind) return undefined;
  const place = placeOf(controllerUid(after), context);
  if (!place || place.group || !mustStayOld(place, context)) return undefined;
  const { clique } = place;
  if (!isCurrent(after as Stored<Pod>, clique)) return undefined;
  // Pods that must share a rack restart together.
  const packed =
    clique.template.topologyConstraint ?? place.tree.set.spec.template.topologyConstraint;
  if (packed && isMarked(clique)) return undefined;
  const others = clique.pods.filter(({ metadata }) => metadata.name !== after.metadata.name);
  const fresh = others.filter((pod) => isCurrent(pod, clique)).length + 1;
  const { surge, unavailable } = budgetOf(place);
  const allowed = Math.max(unavailable, clique.replicas - context.history.oldPodsOf(place)) + surge;
  return fresh > allowed
    ? violated(tooSoon, `${clique.name} gets ${fresh} pods of a template that has not served`)
    : undefined;
};

/** A member is resized only as its group replica restarts; and rule 3, for a gang termination. */
export const memberRevision: Check = ({ before, after }, context) => {
  if (!before || after?.kind !== podCliques.kind) return undefined;
  const [was, now] = [before, after] as Stored<PodClique>[];
  const restarts = incarnationOf(now) > incarnationOf(was);
  const resized = was.spec.replicas !== now.spec.replicas;
  if (!restarts && !resized) return undefined;
  const place = placeOf(before.metadata.uid, context);
  if (!place?.group) return undefined;
  const { clique } = place;
  if (!restarts)
    return violated("2 (resized in place)", `${clique.name}'s peers were made for another size`);

  const terminated = now.metadata.annotations?.[Annotation.recycles] !== undefined;
  const [from, to] = [was, now].map((it) => versionOf(it.spec.podSpec, it.metadata.annotations));
  const movesOn = from !== to && to === targetOf(clique) && !from.startsWith("tampered");
  return terminated && movesOn && clique.replicas > 0 && mustStayOld(place, context)
    ? violated(tooSoon, `${clique.name} is given a template that has not served`)
    : undefined;
};
