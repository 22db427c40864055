import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import {
  parseManifests,
  readManifests,
  withoutServerFields,
} from "../../../../src/cli/manifests/manifests.ts";
import { ManifestError } from "../../../../src/cli/manifests/position.ts";
import { largestFileBytes } from "../../../../src/cli/manifests/text.ts";

const head = "apiVersion: v1\nkind: Thing\nmetadata:\n  name: a\n";
const thing = { apiVersion: "v1", kind: "Thing", metadata: { name: "a" } };
const json = JSON.stringify(thing, null, "\t");

const parse = (input: string | Buffer) => parseManifests(Buffer.from(input), "f.yaml");
const objects = (input: string | Buffer) => parse(input).map(({ object }) => object);
const utf16 = (text: string) => Buffer.from(`\uFEFF${text}`, "utf16le");

describe("files as people save them", () => {
  test.for<[string, string | Buffer, number]>([
    ["documents, empty ones among them", `---\n# note\n---\n${head}---\n\n---\n${head}...\n`, 2],
    ["a byte order mark", `\uFEFF${head}`, 1],
    ["files with byte order marks, joined", `\uFEFF${head}\uFEFF---\n${head}---\n\uFEFF${head}`, 3],
    ["CRLF", head.replaceAll("\n", "\r\n"), 1],
    ["UTF-16 LE", utf16(head), 1],
    ["UTF-16 BE", utf16(head).swap16(), 1],
    ["JSON", json, 1],
    ["JSON objects in a row", `${json}\n${json}`, 2],
    ["JSON objects with nothing or blank lines between", `${json}${json}\n\n${json}`, 3],
    ["a List", JSON.stringify({ apiVersion: "v1", kind: "List", items: [thing, thing] }), 2],
    ["an empty List", "apiVersion: v1\nkind: List\nitems: []", 0],
    ["a typed list", "apiVersion: v1\nkind: ThingList\nitems:\n- metadata: {name: a}", 1],
    ["nothing", "# only a comment", 0],
  ])("%s", ([, input, count]) => {
    expect(objects(input)).toEqual(Array(count).fill(thing));
  });

  test("what a cluster added can be dropped", () => {
    const saved = `${head}  uid: u\n  resourceVersion: "7"\n  managedFields: []\nstatus: {ok: true}`;
    expect(objects(saved).map(withoutServerFields)).toEqual([thing]);
  });

  test("a repeated key is one warning, and the last one counts", () => {
    const warnings: unknown[] = [];
    const [read] = parseManifests(Buffer.from(`${head}x: 1\nx: 3\nx: 2`), "f", (at) =>
      warnings.push(at),
    );
    expect(read?.object.x).toBe(2);
    expect(warnings).toEqual([{ file: "f", line: 6, column: 1 }]);
  });

  test("__proto__ is a key like any other", () => {
    const [object] = objects(`${head}__proto__: {polluted: 1}`);
    expect(Object.keys(object ?? {})).toContain("__proto__");
    expect(object?.polluted).toBeUndefined();
  });
});

test("fields are found by path: through lists, dotted keys and anchors", () => {
  const body = "spec:\n  items:\n  - &first\n    a.b/c: 1\n  - *first\n  - {x: 1}\n";
  const [, second] = parse(`${head}---\n${head}${body}`);
  const at = (path?: string) => Object.values(second?.locate(path) ?? {}).join(":");
  expect(at()).toBe("f.yaml:6:1");
  expect(at("metadata.name")).toBe("f.yaml:9:3");
  expect(at("spec.items[0][a.b/c]")).toBe("f.yaml:13:5");
  expect(at("spec.items[1].a.b/c")).toBe("f.yaml:13:5");
  expect(at("spec.items[2].x")).toBe("f.yaml:15:6");
  expect(at("spec.absent.deeper")).toBe("f.yaml:10:1");
  const list = `apiVersion: v1\nkind: List\nitems:\n- ${JSON.stringify(thing)}`;
  expect(parse(list)[0]?.locate("kind")).toMatchObject({ line: 4, column: 22 });
  expect(parse(`${json}\n${json}`)[1]?.locate("kind")).toMatchObject({ line: 10, column: 2 });
});

describe("a refusal says where and why", () => {
  const laughs = Array.from({ length: 40 }, (_, n) => `l${n + 1}: &l${n + 1} [*l${n}, *l${n}]`);
  const ladder = Array.from({ length: 300 }, (_, n) => `l${n + 1}: &l${n + 1} [*l${n}]`);
  test.for<[string, string | Buffer, RegExp]>([
    ["tabs", `${head}spec:\n\tx: 1`, /f.yaml:6:1: .*tabs/],
    ["no kind", "apiVersion: v1\nmetadata: {name: a}", /:1:1: kind is missing/],
    ["a name that is a boolean", head.replace("name: a", "name: no"), /:4:3: .*quotes/],
    ["a code fence", `\`\`\`yaml\n${head}\`\`\``, /:1:1: .*Markdown/],
    ["a comment in JSON", `// note\n${json}`, /:1:1: JSON has no comments/],
    ["a no-break space", head.replace(" ", "\u00a0"), /:1:1: .*no-break space/],
    ["prose", "hello", /:1:1: expected a Kubernetes object/],
    ["a template", `${head}x: {{ .Values.x }}`, /:5:5: .*render it first/],
    ["Latin-1", Buffer.from(`${head}x: café`, "latin1"), /:5:7: .*UTF-8/],
    ["UTF-16 with no mark", Buffer.from(head, "utf16le"), /:1:2: .*UTF-8/],
    ["infinity", `${head}x: .inf`, /:5:4: /],
    ["an unknown alias", `${head}x: *nope`, /:5:4: no anchor &nope/],
    ["an alias in its own anchor", `${head}x: &x [*x]`, /for ever/],
    ["a billion laughs", `${head}l0: &l0 ha\n${laughs.join("\n")}`, /too large/],
    ["nesting by alias", `${head}l0: &l0 ha\n${ladder.join("\n")}`, /too deeply/],
    ["nesting", "[".repeat(1000), /too deeply; the limit is 200/],
    ["a flood of brackets", "]".repeat(100_000), /:1:1: unexpected/],
    ["a flood of bad escapes", `x: "${"\\q".repeat(1_000_000)}"`, /:1:5: invalid escape/],
    ["a long stray token", `[]\n"${"x".repeat(100_000)}"`, /^.{20,300}$/],
    ["a long list", `x:\n${"-\n".repeat(100_002)}`, /:2:1: more than 100,000 entries.*split/],
    ["many collections", "[".repeat(600_001), /more than 600,000 opening brackets/],
    ["a cut-off file", json.slice(0, -3), /f.yaml:\d+:\d+: /],
  ])("%s", ([, input, message]) => {
    expect(() => parse(input)).toThrow(message);
  });

  test("whatever the damage", () => {
    const piece = fc.constantFrom(
      head,
      json,
      ..."{}[]:-,&*!|>\"'#?% \n\ta".split(""),
      "<<: ",
      "---\n",
    );
    fc.assert(
      fc.property(fc.array(piece, { maxLength: 20 }), (pieces) => {
        try {
          parse(pieces.join(""));
        } catch (error) {
          expect(error).toBeInstanceOf(ManifestError);
        }
      }),
      { numRuns: 2000 },
    );
  });
});

test("directories are read in order, and missing or oversized files refused", async () => {
  const directory = mkdtempSync(join(tmpdir(), "coppice-test-"));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  const files = { "b.json": json, "a.yaml": head, big: " ".repeat(largestFileBytes + 1) };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(directory, name), text);
  const found = (await readManifests([directory])).map((manifest) => manifest.locate().file);
  expect(found).toEqual([join(directory, "a.yaml"), join(directory, "b.json")]);
  await expect(readManifests([join(directory, "big")])).rejects.toThrow("larger than 8 MiB");
  await expect(readManifests([join(directory, "nope")])).rejects.toThrow("nope: no such file");
});
