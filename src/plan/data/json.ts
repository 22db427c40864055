import { isObject } from "../../api/json.ts";
import { parseQuantity } from "../../api/kubernetes/quantity.ts";

/** Deep equality, in which an undefined field is an absent one. */
export function sameJson(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (Array.isArray(a) && Array.isArray(b)) {
    return a.length === b.length && a.every((item, index) => sameJson(item, b[index]));
  }
  if (!isObject(a) || !isObject(b)) return false;
  for (const key in a) if (!sameJson(a[key], b[key])) return false;
  for (const key in b) if (b[key] !== undefined && a[key] === undefined) return false;
  return true;
}

/** The JSON merge patch that turns `before` into `after`. */
export function mergePatch(before: unknown, after: unknown): unknown {
  if (!isObject(before) || !isObject(after)) return after ?? null;
  const patch: Record<string, unknown> = {};
  for (const key of new Set([...Object.keys(before), ...Object.keys(after)])) {
    if (!sameJson(before[key], after[key])) patch[key] = mergePatch(before[key], after[key]);
  }
  return patch;
}

/**
 * Whether `stored` holds all of `wanted`, in which `null` means absent. What the API server adds,
 * drops as empty or respells (`0.5` is `500m`) is no difference.
 */
export function covers(stored: unknown, wanted: unknown): boolean {
  if (wanted === undefined || stored === wanted) return true;
  if (wanted === null) return stored === undefined;
  if (Array.isArray(wanted)) {
    const items: unknown = stored ?? [];
    if (!Array.isArray(items) || items.length !== wanted.length) return false;
    return wanted.every((item, index) => covers(items[index], item));
  }
  if (isObject(wanted)) {
    const fields = isObject(stored) ? stored : {};
    return Object.keys(wanted).every((key) => covers(fields[key], wanted[key]));
  }
  return sameQuantity(stored, wanted);
}

function sameQuantity(stored: unknown, wanted: unknown): boolean {
  if (typeof stored !== "string") return false;
  const amount = parseQuantity(String(wanted));
  return amount !== undefined && amount === parseQuantity(stored);
}

export function withoutNulls<T>(value: T): T {
  if (Array.isArray(value)) return value.map(withoutNulls) as T;
  if (!isObject(value)) return value;
  const kept = Object.entries(value).filter(([, field]) => field !== null && field !== undefined);
  return Object.fromEntries(kept.map(([key, field]) => [key, withoutNulls(field)])) as T;
}

export function pickKeys<V>(
  map: Readonly<Record<string, V>> | undefined,
  wanted: (key: string) => boolean,
): Record<string, V> {
  const picked: Record<string, V> = {};
  for (const key in map) if (wanted(key)) picked[key] = map[key] as V;
  return picked;
}
