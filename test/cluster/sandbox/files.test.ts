import { expect } from "vitest";
import { parseManifests } from "../../../src/cli/manifests/manifests.ts";
import { applyManifests } from "../../../src/cli/sandbox/apply.ts";
import { bareClusterTest as test } from "../../support/cluster.ts";

const scalars = `y Y n N yes Yes YES yEs no on On ON off true True tRUE false null Null ~ nULL
  0644 0o644 0x1F 0X1f 0b101 -0x1F +12 -0 08 09.5 1_000 1_0.5 _1 1e3 1E+3 1.e3 .5 -.5 5. 0.10 1e 1e999
  1.2.3 80:80 1:30:00 2025-01-01 2025-01-01T10:00:00Z 500m 1Gi = "yes" '0644' 0x +`.split(/\s+/);

const text = `
apiVersion: example.com/v1
kind: Thing
metadata: {name: a, labels: {a: b}}
scalars:
${scalars.map((scalar) => `- ${scalar}`).join("\n")}
tagged: [!!str 12, !!int "12", !!float 1, !!bool "yes", !!binary aGk=, !mine 12]
keys: {y: 1, off: 2, 0x10: 3, "no": 4}
base: &base {a: 1, b: 1}
other: &other {b: 2, c: 2}
overridden: {<<: *base, a: 3}
overriding: {a: 3, <<: *base}
several: {<<: [*base, *other]}
quoted: {"<<": *base}
repeated: {a: 1, a: 2}
empty:
block: |+
  two

folded: >-
  one
  line
escapes: "\\u00e9\\t\\x41"
`;

test("the manifest reader and kubectl agree on YAML's corners", async ({ cluster }) => {
  const args = ["label", "--local", "--overwrite", "-f", "-", "a=b", "-o", "json"];
  const theirs = JSON.parse(await cluster.kubectl(args, text));
  expect(parseManifests(Buffer.from(text), "f")[0]?.object).toEqual(theirs);
});

test("what the sandbox applied, a plain kubectl apply can edit", async ({ cluster, ns }) => {
  const metadata = { name: "c", namespace: ns.name };
  const map = (data: object) =>
    JSON.stringify({ apiVersion: "v1", kind: "ConfigMap", metadata, data });
  const manifests = parseManifests(Buffer.from(map({ kept: "1", dropped: "1" })), "f");
  await applyManifests(cluster.api, manifests, () => undefined, new AbortController().signal);

  const edited = await ns.kubectl(
    ["apply", "--validate=false", "-o=json", "-f", "-"],
    map({ kept: "2" }),
  );
  expect(JSON.parse(edited).data).toEqual({ kept: "2" });
});
