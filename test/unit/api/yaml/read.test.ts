import { expect, test } from "vitest";
import { settingsIn } from "../../../../src/api/yaml/settings-file.ts";

test.each([
  ["YAML 1.1's booleans", "[y, No, ON, off, yEs]", [true, false, true, false, "yEs"]],
  ["Go's integers", "[0644, 0o644, 0X1f, -0b11, 1_000, 08, -0]", [420, 420, 31, -3, 1000, 8, 0]],
  ["no dates and no base 60", "[2025-01-01, 80:80, 1:30.5]", ["2025-01-01", "80:80", "1:30.5"]],
  ["what only looks like a number", "[., e3, 12e999, 0x]", [".", "e3", "12e999", "0x"]],
  ["tags", "[!!str 1, !!float 1, !!binary aGk=, !mine 1]", ["1", 1, "hi", "1"]],
  ["a version directive changes nothing", "%YAML 1.2\n--- [yes, 0644]", [true, 420]],
  ["a bracket that closes under its key", "a:\n  b: [\n    1,\n  ]", { a: { b: [1] } }],
  ["a key after a merge wins", "{<<: {a: 1}, a: 2}", { a: 2 }],
  ["a merge wins over a key before it", "{a: 2, <<: {a: 1}}", { a: 1 }],
  ["the first of several merges wins", "<<: [{a: 1}, {a: 2, b: 2}]", { a: 1, b: 2 }],
  ["a quoted << is a key", '"<<": {a: 1}', { "<<": { a: 1 } }],
  ["an alias means the latest anchor", "[&a 1, *a, &a 2, *a]", [1, 1, 2, 2]],
])("as in kubectl: %s", (_, text, value) => {
  expect(settingsIn(text)).toEqual([value]);
});

test("aliases share their anchor's value", () => {
  const [[first, second]] = settingsIn("[&a {b: [1]}, *a]");
  expect(second).toBe(first);
});

const doubling = `a: &a ${"x".repeat(600_000)}\nb: *a\n`;

test.each([
  ["an anchor of another document", "a: &a 1\n---\nb: *a", "line 3: no anchor &a"],
  ["a merge of text", "a: 1\n<<: b", "line 2: << takes a mapping"],
  ["aliases that are too large together", `${doubling}---\n${doubling}`, "line 5: aliases make"],
  ["too many documents", "---\n".repeat(100_001), "more than 100,000 documents"],
])("refuses %s", (_, text, message) => {
  expect(() => settingsIn(text)).toThrow(message);
});
