/** Others remove or overwrite our labels and annotations. The checks still know what each object is. */
import type { KubeObject, StringMap } from "../../../src/api/kubernetes/resource.ts";
import { Annotation, Label } from "../../../src/api/labels.ts";
import { mergePatch } from "../model/json.ts";

export type Damage = "removed" | "overwritten";

const overwritten = "other";
/** Holds the former values. It means nothing to the operator. */
const record = "example.com/former";

function formerOf({ metadata }: KubeObject): StringMap | undefined {
  const text = metadata.annotations?.[record];
  return text === undefined ? undefined : JSON.parse(text);
}

export function damaged<T extends KubeObject>(
  object: T,
  field: "labels" | "annotations",
  keys: readonly string[],
  damage: Damage,
): T {
  const hit = Object.entries(object.metadata[field] ?? {}).filter(
    ([key, value]) => keys.includes(key) && value !== overwritten,
  );
  if (hit.length === 0) return object;
  const former = JSON.stringify({ ...formerOf(object), ...Object.fromEntries(hit) });
  const values = hit.map(([key]) => [key, damage === "removed" ? undefined : overwritten]);
  const noted = mergePatch(object, { metadata: { annotations: { [record]: former } } });
  const changed = { ...noted.metadata[field], ...Object.fromEntries(values) };
  return { ...noted, metadata: { ...noted.metadata, [field]: changed } };
}

/** As the operator last wrote it. */
export function labelOf(object: KubeObject, key: string): string | undefined {
  const value = object.metadata.labels?.[key];
  return value === undefined || value === overwritten ? formerOf(object)?.[key] : value;
}

export function annotationOf(object: KubeObject, key: string): string | undefined {
  return object.metadata.annotations?.[key] ?? formerOf(object)?.[key];
}

export function wasDamaged(object: KubeObject): boolean {
  return formerOf(object) !== undefined;
}

/** Whether it has lost what tells which template it was made from, and in which incarnation. */
export function hasLostRevisionMetadata(pod: KubeObject): boolean {
  const { incarnation } = Annotation;
  return (
    hasLostLabel(pod, Label.templateHash) ||
    annotationOf(pod, incarnation) !== pod.metadata.annotations?.[incarnation]
  );
}

export function hasLostLabel(object: KubeObject, key: string): boolean {
  return labelOf(object, key) !== object.metadata.labels?.[key];
}
