import { apply } from "tiny-merge-patch";
import { isObject } from "./json.ts";

/** Applies a JSON merge patch (RFC 7386). The result shares what it can with both. */
export function merged<T>(target: T, patch: unknown): T {
  return apply(target, withoutUndefined(patch)) as T;
}

/** As a server would get it. */
function withoutUndefined(patch: unknown): unknown {
  if (!isObject(patch)) return patch;
  const fields = Object.entries(patch).filter(([, value]) => value !== undefined);
  return Object.fromEntries(fields.map(([key, value]) => [key, withoutUndefined(value)]));
}
