import { isObject } from "../../api/json.ts";

/** Applies a JSON merge patch (RFC 7386). The result shares what it can with both. */
export function merged<T>(target: T, patch: unknown): T {
  if (!isObject(patch)) return patch as T;
  if (!isObject(target) && isFilled(patch)) return patch as T;
  const fields = new Map(Object.entries(isObject(target) ? target : {}));
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) fields.delete(key);
    else if (value !== undefined) fields.set(key, merged(fields.get(key), value));
  }
  return Object.fromEntries(fields) as T;
}

function isFilled(value: unknown): boolean {
  return isObject(value) ? Object.values(value).every(isFilled) : (value ?? null) !== null;
}
