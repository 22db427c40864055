import { describe, expect, test } from "vitest";
import { canonicalJson, sameValue } from "../../../src/api/json.ts";

describe("JSON", () => {
  test("is canonical whatever the order of keys", () => {
    expect(canonicalJson({ b: [{ d: 1, c: undefined }], 10: null, 9: "", a: "\n" })).toBe(
      '{"10":null,"9":"","a":"\\n","b":[{"d":1}]}',
    );
  });

  test("empty is the same as absent, but zero and order count", () => {
    expect(sameValue({ a: [], b: { c: "" } }, undefined)).toBe(true);
    expect(sameValue({ a: 0 }, {})).toBe(false);
    expect(sameValue([1, 2], [2, 1])).toBe(false);
  });
});
