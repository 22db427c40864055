import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { loadConfig } from "../../../../src/operator/config/file.ts";
import { scratch } from "../../../support/scratch.ts";

const header = "apiVersion: operator.config.grove.io/v1alpha1\nkind: OperatorConfiguration\n";
const pod = { inCluster: true, env: {} };

describe("files", () => {
  const load = (content: string | Uint8Array) =>
    loadConfig(join(scratch({ c: content }), "c"), pod);
  const text = `${header}authorizer:\n  enabled: yes\n`;
  const unknownFields = (count: number) =>
    Array.from({ length: count }, (_, index) => `k${index}: 1\n`).join("");

  test("names the first unknown fields, and counts the rest", async () => {
    const { config, ignored } = await load(text + unknownFields(1000));
    expect(config.authorizer.enabled).toBe(true);
    expect(ignored.slice(99)).toEqual([expect.stringMatching(/^k99: /), "900 more fields"]);
  });

  test.each([
    ["YAML 1.1", text],
    ["a mark and CRLF", `\ufeff${text.replaceAll("\n", "\r\n")}`],
    ["CR alone", text.replaceAll("\n", "\r")],
    ["UTF-16", Buffer.from(`\ufeff${text}`, "utf16le")],
    ["big-endian UTF-16", Buffer.from(`\ufeff${text}`, "utf16le").swap16()],
    ["Latin-1 in a comment", Buffer.from(`# café\n${text}`, "latin1")],
    ["separators around it", `---\n${text}---\n# the end\n`],
    ["JSON with tabs", JSON.stringify(parse(text, { version: "1.1" }), null, "\t")],
  ])("reads %s", async (_, content) => {
    expect((await load(content)).config.authorizer.enabled).toBe(true);
  });

  test.each([
    ["an empty file", "", "has 0 documents"],
    ["two documents", `${text}---\n${text}`, "has 2 documents"],
    ["a repeated key", `${text}kind: x`, 'line 5: "kind" is repeated'],
    ["a no-break space", text.replace(": ", ":\u00a0"), "line 1: this line has a no-break space"],
    ["a code fence", `\`\`\`yaml\n${text}\`\`\``, "line 1: this is a Markdown code fence"],
    ["a comment in JSON", '// mine\n{"kind": "x"}', "line 1: JSON has no comments"],
    ["a huge file", "#".repeat(2 ** 21), "larger than 1 MiB"],
    ["80,000 keys", header + unknownFields(80_000), "line 20001: more than 100,000 tokens"],
    ["deep nesting", "[".repeat(1000), "the limit is 200 levels"],
    [
      "many faults",
      `${header}scheduler: {profiles: [${"{},".repeat(500)}]}`,
      "\n  400 more faults",
    ],
  ])("refuses %s", async (_, content, why) => {
    await expect(load(content)).rejects.toMatchObject({
      exitCode: 2,
      message: expect.stringContaining(why),
    });
  });
});
