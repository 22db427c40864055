import type { OwnerReference, StringMap } from "../../api/kubernetes/resource.ts";
import { Annotation, listKeys, operatorLabels, restartRequest } from "../../api/labels.ts";
import { pickKeys } from "../data/json.ts";
import type { BaseView, LabelledView } from "../snapshot/views.ts";
import { firstLayout } from "../spec/layouts.ts";

/** `null` means that the key must be absent. Keys not mentioned are other people's. */
export type DesiredMap = Readonly<Record<string, string | null>>;

export interface DesiredMetadata {
  readonly labels: DesiredMap;
  readonly annotations?: DesiredMap;
}

const operatorKeys = new Set<string>([
  ...operatorLabels,
  Annotation.groupPodIndexOffset,
  Annotation.copiedKeys,
  Annotation.layout,
  Annotation.previousLayout,
  Annotation.templateReplicas,
  Annotation.replicaIndices,
  Annotation.baseIndices,
  Annotation.movedTo,
  Annotation.incarnation,
  Annotation.recycles,
  Annotation.restartsAlone,
  Annotation.restarts,
  restartRequest,
]);

/** Whether the operator itself sets this key on cliques, as against copying it from a template. */
export function isOperatorKey(key: string): boolean {
  return operatorKeys.has(key);
}

export function layoutAnnotations(layout: string, previous: string | undefined): DesiredMap {
  return {
    [Annotation.layout]: layout === firstLayout ? null : layout,
    [Annotation.previousLayout]: previous ?? null,
  };
}

export function controllerReference({ resource, name, uid }: BaseView): OwnerReference {
  const { apiVersion, kind } = resource;
  return { apiVersion, kind, name, uid, controller: true, blockOwnerDeletion: true };
}

/**
 * The user's metadata under ours. The copied keys are listed on the object, which is how a key
 * that the user has since removed is told from one that another controller added.
 */
export function withCopied(
  copied: { readonly labels: StringMap; readonly annotations: StringMap },
  own: DesiredMetadata,
  stored: LabelledView | undefined,
): DesiredMetadata {
  const [labels, annotations] = [removals(stored, "label"), removals(stored, "annotation")];
  Object.assign(labels, copied.labels, own.labels);
  Object.assign(annotations, copied.annotations, own.annotations);
  annotations[Annotation.copiedKeys] = listKeys(copied) || null;
  return { labels, annotations };
}

function removals(stored: LabelledView | undefined, kind: KeyKind): Record<string, string | null> {
  const map: Record<string, null> = {};
  for (const key of copiedKeys(stored, kind)) map[key] = null;
  return map;
}

type KeyKind = "label" | "annotation";

export function copiedKeys(view: LabelledView | undefined, kind: KeyKind): string[] {
  const listed = view?.annotations[Annotation.copiedKeys]?.split(",") ?? [];
  return listed.filter((it) => it.startsWith(`${kind}:`)).map((it) => it.slice(kind.length + 1));
}

export function holds(stored: StringMap, wanted: DesiredMap | undefined): boolean {
  for (const key in wanted) {
    if ((Object.hasOwn(stored, key) ? stored[key] : null) !== wanted[key]) return false;
  }
  return true;
}

export function presentIn(wanted: DesiredMap | undefined): StringMap {
  return pickKeys(wanted, (key) => wanted?.[key] !== null) as StringMap;
}
