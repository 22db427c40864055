/** Invariant 2: what `rollingUpdate.partition` holds back, and what `grove.io/routing-revision` says. */
import { type PodClique, podCliques, type SetTemplate } from "../../../src/api/index.ts";
import { controllerRevisions, type Pod, pods } from "../../../src/api/kubernetes/index.ts";
import { Label } from "../../../src/api/labels.ts";
import { revisionName } from "../../../src/api/names.ts";
import { decodeRecord } from "../../../src/plan/snapshot/record.ts";
import { isPlaceholder } from "../../support/placeholders.ts";
import type { Stored } from "../model/kinds.ts";
import { versionOf } from "../scenario/manifest.ts";
import type { ClusterView } from "../world/knowledge.ts";
import { controllerUid } from "../world/world.ts";
import { type Check, type CheckContext, violated } from "./check.ts";
import { takedownIn } from "./disruption.ts";
import { askedPartition, oldUnitsIn } from "./partitions.ts";
import { isExtra, type Place, placesIn } from "./set-tree.ts";
import {
  budgetOf,
  hasOpenUpdate,
  incarnationOf,
  isCurrent,
  targetOf,
  uidOf,
} from "./unit-state.ts";

const updated = "2 (held unit updated)";

export function templateOf(
  view: ClusterView,
  revision: string | undefined,
): SetTemplate | undefined {
  const found = view.all(controllerRevisions).find(({ metadata }) => metadata.name === revision);
  return decodeRecord(found?.data)?.template;
}

export function versionIn(template: SetTemplate, role: string): string | undefined {
  const clique = template.cliques.find(({ name }) => name === role);
  return clique && versionOf(clique.spec.podSpec, clique.annotations);
}

/** How many old units it must keep. None on the way back to the revision that it last reached. */
function mustKeep(place: Place, { view }: CheckContext): number {
  const { tree, clique, group, unit = [clique] } = place;
  const { metadata, status } = tree.set;
  const hash = (group ?? clique).object?.status?.currentPodCliqueSetGenerationHash ?? "";
  const reached =
    templateOf(view, revisionName(metadata.name, hash)) ??
    templateOf(view, status?.currentRevision);
  const isEdited = unit.some((it) => {
    const version = reached && versionIn(reached, it.template.name);
    return version !== undefined && version !== targetOf(it);
  });
  return isEdited ? askedPartition(group ?? clique) : 0;
}

function placeOf(uid: string | undefined, context: CheckContext): Place | undefined {
  return placesIn(context.tree()).find(({ clique }) => uidOf(clique) === uid);
}

/** An update takes a unit only while more are old than the partition keeps. */
export const heldUnitTaken: Check = (write, context) => {
  const { place, pod } = takedownIn(write, context) ?? {};
  if (!place || isExtra(place)) return undefined;
  const { clique, group } = place;
  const surge = hasOpenUpdate(clique.object) ? budgetOf(place).surge : 0;
  if (pod && clique.pods.length > clique.replicas + surge) return undefined;
  const [old, kept] = [oldUnitsIn(place), mustKeep(place, context)];
  return kept > 0 && old <= kept
    ? violated(updated, `${(group ?? clique).name} has ${old} old, and keeps ${kept}`)
    : undefined;
};

/** A standalone clique's new pods leave room for the old ones that it keeps. */
export const heldPodLost: Check = ({ before, after }, context) => {
  if (before || after?.kind !== pods.kind) return undefined;
  const place = placeOf(controllerUid(after), context);
  if (!place || place.group || !isCurrent(after as Stored<Pod>, place.clique)) return undefined;
  const { clique } = place;
  const others = clique.pods.filter(({ metadata }) => metadata.name !== after.metadata.name);
  const fresh = others.filter((pod) => isCurrent(pod, clique)).length + 1;
  const kept = mustKeep(place, context);
  return kept > 0 && fresh + kept > clique.replicas + budgetOf(place).surge
    ? violated(updated, `${clique.name} gets ${fresh} new pods, and must keep ${kept} old`)
    : undefined;
};

/** Nor does a held group replica move on as it is terminated, or while it is idle. */
export const heldMemberMoved: Check = ({ before, after }, context) => {
  if (!before || after?.kind !== podCliques.kind) return undefined;
  const [from, to] = ([before, after] as Stored<PodClique>[]).map((it) =>
    versionOf(it.spec.podSpec, it.metadata.annotations),
  );
  const place = placeOf(before.metadata.uid, context);
  if (!place?.group || from === to || to !== targetOf(place.clique)) return undefined;
  const follows = place.unit?.some(({ object }) => incarnationOf(object) > incarnationOf(before));
  if (follows || isExtra(place) || from.startsWith("tampered")) return undefined;
  const [old, kept] = [oldUnitsIn(place), mustKeep(place, context)];
  return old > 0 && old <= kept
    ? violated(updated, `${place.clique.name} moves on with ${old} old, of ${kept} to keep`)
    : undefined;
};

/** A pod is routed only by a revision that has its template. */
export const routingLabel: Check = ({ before, after }, context) => {
  if (after?.kind !== pods.kind || isPlaceholder(after)) return undefined;
  const value = after.metadata.labels?.[Label.routingRevision];
  const place = placeOf(controllerUid(after), context);
  if (!place || !value || value === before?.metadata.labels?.[Label.routingRevision])
    return undefined;
  const template = templateOf(context.view, revisionName(place.tree.set.metadata.name, value));
  const runs = versionOf((after as Stored<Pod>).spec, after.metadata.annotations);
  return template && versionIn(template, place.clique.template.name) !== runs
    ? violated("2 (routing revision)", `it runs ${runs}, which ${value} does not have`)
    : undefined;
};
