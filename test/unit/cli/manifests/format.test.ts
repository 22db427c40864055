import fc from "fast-check";
import { expect, test } from "vitest";
import { formatData, formatObjects } from "../../../../src/cli/manifests/format.ts";
import { parseManifests } from "../../../../src/cli/manifests/manifests.ts";

const thing = { apiVersion: "v1", kind: "Thing", metadata: { name: "a" } };
const objects = (text: string) => parseManifests(Buffer.from(text), "f").map((it) => it.object);

test("YAML has kubectl's layout, no anchors, and quotes around all but words", () => {
  const shared = { name: "main", args: ["--fast", "0X1f", "on", "a\nb"] };
  const lines = ["name: main", "args:", '- "--fast"', '- "0X1f"', '- "on"', '- "a\\nb"'];
  const item = `- ${lines.join("\n  ")}\n`;
  expect(formatData({ list: [shared, shared] }, "yaml")).toBe(`list:\n${item}${item}`);
});

test.for(["yaml", "json"] as const)("what is printed as %s reads back the same", (format) => {
  const piece = fc.constantFrom(
    ..."y no On null 0644 1_000 1e3 e3 ~ << a - ? : , # ' \" \\ é".split(" "),
    ..." \n\t\x1b\x85\x9b\u2028\u202e\ufeff",
  );
  const text = fc.array(piece, { maxLength: 4 }).map((pieces) => pieces.join(""));
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 4 },
      text,
      fc.constantFrom(0, -1.5, true, null),
      fc.array(tie("value"), { maxLength: 3 }),
      fc.dictionary(text, tie("value"), { maxKeys: 3 }),
    ),
  }));
  fc.assert(
    fc.property(value, (spec) => {
      const printed = [
        ...formatObjects([{ ...thing, spec, absent: undefined }, thing], format),
      ].join("");
      expect(printed).not.toMatch(/[^\P{Cc}\n]|\u202e/u);
      expect(objects(printed)).toEqual([{ ...thing, spec }, thing]);
    }),
    { numRuns: 500 },
  );
});
