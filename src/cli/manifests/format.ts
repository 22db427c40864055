// Of the two YAML libraries, this one writes twice as fast, and loads in a fifth of the time.
import { DEFAULT_SCALAR_STYLE_RULES, dump, SCALAR_STYLE, type ScalarLayout, strTag } from "js-yaml";

export type DataFormat = "json" | "yaml";

/** Text that kubectl reads back unchanged. */
export function formatData(data: unknown, format: DataFormat): string {
  const text =
    format === "json"
      ? `${JSON.stringify(data, undefined, 2)}\n`
      : dump(data, { noRefs: true, seqNoIndent: true, quoteStyle: "double", scalarStyleRules });
  // These are quoted but may be left raw. Terminals obey some, and YAML takes others for line ends.
  return text.replace(
    /[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufeff\ufffe\uffff]/g,
    (it) => `\\u${it.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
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

/** YAML readers differ on what is a number, so only plain words and paths go without quotes. */
export const plainWords = /^(?!e[-+]?\d+$)[a-z/][\w ./,;:()'=@+-]*$/i;

function quoteAllButWords(layout: ScalarLayout): void {
  const { tag, value } = layout.node;
  if (tag !== strTag.tagName || plainWords.test(value)) return;
  layout.style = SCALAR_STYLE.DOUBLE_QUOTED;
}

const scalarStyleRules = [quoteAllButWords, DEFAULT_SCALAR_STYLE_RULES.quoteInvalidPlain];
