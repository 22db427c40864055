/** Objects as text that kubectl reads back unchanged: YAML documents, or a JSON `List`. */
export async function formatObjects(
  items: readonly object[],
  format: "yaml" | "json",
): Promise<string> {
  if (format === "json") {
    return `${JSON.stringify({ apiVersion: "v1", kind: "List", items }, null, 2)}\n`;
  }
  const { stringify } = await import("yaml");
  // `compat` quotes the likes of `on` and `y`, which kubectl would take for booleans.
  const options = { compat: "yaml-1.1", aliasDuplicateObjects: false, indentSeq: false };
  return items.map((item) => stringify(item, options)).join("---\n");
}
