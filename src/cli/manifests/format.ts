import { plainScalar } from "../../api/yaml/scalars.ts";

export type DataFormat = "json" | "yaml";

/** Text that kubectl reads back unchanged. */
export function formatData(data: unknown, format: DataFormat): string {
  const text = format === "json" ? JSON.stringify(data, undefined, 2) : yamlOf(data, "");
  // JSON quotes these but leaves them raw. Terminals obey some, and YAML takes others for line ends.
  const escaped = text.replace(
    /[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufeff\ufffe\uffff]/g,
    (it) => `\\u${it.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
  return `${escaped}\n`;
}

/** YAML documents, or a JSON `List`. An object at a time, as all together may not fit in a string. */
export function* formatObjects(items: Iterable<object>, format: DataFormat): Iterable<string> {
  const json = format === "json";
  if (json) yield '{\n  "apiVersion": "v1",\n  "kind": "List",\n  "items": [';
  let separator = "";
  for (const item of items) {
    const text = formatData(item, format);
    yield separator + (json ? `\n${text.trimEnd()}`.replaceAll("\n", "\n    ") : text);
    separator = json ? "," : "---\n";
  }
  if (json) yield "\n  ]\n}\n";
}

/** Block style for plain data, many times quicker than the library. The first line is not indented. */
function yamlOf(value: unknown, indent: string): string {
  if (typeof value === "string") return scalarOf(value);
  if (!hasParts(value)) return JSON.stringify(value ?? null);
  const deeper = `${indent}  `;
  const parts = Array.isArray(value)
    ? value.map((item) => `- ${yamlOf(item, deeper)}`)
    : fieldsOf(value).map(([key, field]) => {
        const inner = Array.isArray(field) ? indent : deeper;
        return `${scalarOf(key)}:${hasParts(field) ? `\n${inner}` : " "}${yamlOf(field, inner)}`;
      });
  return parts.join(`\n${indent}`);
}

function hasParts(value: unknown): value is object {
  return typeof value === "object" && value !== null && fieldsOf(value).length > 0;
}

function fieldsOf(value: object): [string, unknown][] {
  return Object.entries(value).filter(([, field]) => field !== undefined);
}

/** Unquoted only if no YAML reader could take it for anything else, as it would `on` or `1:30`. */
function scalarOf(text: string): string {
  const plain = /^[a-z/][\w ./,;:()'=@+-]*$/i.test(text) && !/: |[: ]$/.test(text);
  // YAML 1.1 has floats without a mantissa, by some readings.
  const ambiguous = plainScalar(text) !== text || /^e[-+]?\d+$/i.test(text);
  return plain && !ambiguous ? text : JSON.stringify(text);
}
