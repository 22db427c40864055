import { isObject, type JsonObject } from "../../api/json.ts";

/** `key` is the field that holds the object, or holds the list that it is in. */
type Change = (object: JsonObject, key: string) => JsonObject;

/** Changes every object in a value, innermost first. They keep their origins. */
export function mapObjects<T>(value: T, change: Change, key = ""): T {
  if (Array.isArray(value)) return value.map((it) => mapObjects(it, change, key)) as T;
  if (!isObject(value)) return value;
  const fields = Object.entries(value).map(([name, it]) => [name, mapObjects(it, change, name)]);
  return change({ ...value, ...Object.fromEntries(fields) }, key) as T;
}
