import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { apiFiles } from "../../../scripts/generate-api/files.ts";

const files = apiFiles();

test.each(Object.keys(files))("%s is current", (path) => {
  const stored = readFileSync(new URL(`../../../${path}`, import.meta.url), "utf8");
  expect(stored === files[path], "run `npm run generate:api`").toBe(true);
});

test("the reference describes every field, and each of its links has a heading", () => {
  const text = files["docs/api.md"];
  expect(text).not.toContain("undefined");
  const anchors = [...text.matchAll(/^### (.*)$/gm)].map(([, title]) =>
    title.toLowerCase().replace(/[.[\]]/g, ""),
  );
  const links = [...text.matchAll(/\]\(#(.*?)\)/g)].map(([, anchor]) => anchor);
  expect(links.length).toBeGreaterThan(20);
  expect(anchors).toEqual(expect.arrayContaining(links));
});

test("the editors' schema refuses unknown fields, and takes bare numbers as quantities", () => {
  const schema = JSON.parse(files["schema/podcliqueset.json"]);
  const at = (path) =>
    path.split(".").reduce((node, name) => {
      const field = (node.items ?? node).properties[name];
      return field.$ref ? schema.definitions[field.$ref.split("/").at(-1)] : field;
    }, schema);
  const containers = "spec.template.cliques.spec.podSpec.containers";
  expect(at(containers).items.additionalProperties).toBe(false);
  expect(at(`${containers}.resources.limits`).additionalProperties.type).toEqual([
    "string",
    "number",
  ]);
  expect(at("spec.template.headlessServiceConfig").required).toEqual([]);
});
