export type JsonObject = Readonly<Record<string, unknown>>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Undefined if the path leads through anything but objects. */
export function valueAt(root: unknown, path: readonly string[]): unknown {
  return path.reduce((node, key) => (isObject(node) ? node[key] : undefined), root);
}

/** JSON with sorted keys, so that equal values give equal text. */
export function canonicalJson(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonicalJson).join(",")}]`;
  if (!isObject(value)) return JSON.stringify(value) ?? "null";
  let fields = "";
  for (const key of Object.keys(value).sort()) {
    if (value[key] === undefined) continue;
    fields += `${fields && ","}${JSON.stringify(key)}:${canonicalJson(value[key])}`;
  }
  return `{${fields}}`;
}

/** Whether two values are equal, where an empty list, map or string is the same as none. */
export function sameValue(a: unknown, b: unknown): boolean {
  return canonicalJson(withoutEmpties(a)) === canonicalJson(withoutEmpties(b));
}

function withoutEmpties(value: unknown): unknown {
  if (Array.isArray(value)) return value.length > 0 ? value.map(withoutEmpties) : undefined;
  if (!isObject(value)) return value === "" || value === null ? undefined : value;
  const entries = Object.entries(value)
    .map(([key, field]) => [key, withoutEmpties(field)])
    .filter(([, field]) => field !== undefined);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

/** For what anybody can edit, such as an annotation: text that is no JSON counts as absent. */
export function parseOrUndefined(text: string | undefined): unknown {
  if (text === undefined) return undefined;
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
