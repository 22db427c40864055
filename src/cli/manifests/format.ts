export type DataFormat = "json" | "yaml";

/** Text that kubectl reads back unchanged. */
export async function formatData(data: unknown, format: DataFormat): Promise<string> {
  // `compat` quotes the likes of `on` and `y`, which kubectl would take for booleans.
  const options = { compat: "yaml-1.1", aliasDuplicateObjects: false, indentSeq: false };
  const text =
    format === "json"
      ? `${JSON.stringify(data, undefined, 2)}\n`
      : (await import("yaml")).stringify(data, options);
  // Both formats quote the C1 control codes but leave them raw, and some terminals obey them.
  return text.replace(/[\x7f-\x9f]/g, (it) => `\\u00${it.charCodeAt(0).toString(16)}`);
}

/** YAML documents, or a JSON `List`. */
export async function formatObjects(items: readonly object[], format: DataFormat): Promise<string> {
  if (format === "json") return formatData({ apiVersion: "v1", kind: "List", items }, format);
  return (await Promise.all(items.map((item) => formatData(item, format)))).join("---\n");
}
