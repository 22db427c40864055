import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { canonicalJson, sameValue } from "../../../src/api/json.ts";
import { formatDuration, parseDuration } from "../../../src/api/kubernetes/duration.ts";
import {
  canonicalQuantity,
  parseQuantity,
  uniqueQuantity,
} from "../../../src/api/kubernetes/quantity.ts";

describe("quantities", () => {
  test.each([
    [0.5, "500m", 0.5],
    ["0.5", "500m", 0.5],
    ["1000m", "1", 1],
    [8, "8", 8],
    ["2000", "2k", 2000],
    ["1024Mi", "1Gi", 2 ** 30],
    ["1.5Gi", "1536Mi", 1.5 * 2 ** 30],
    ["0.5Ki", "512", 512],
    ["1073741824", "1073741824", 2 ** 30],
    ["12e6", "12e6", 12e6],
    ["1e4", "10e3", 1e4],
    ["1E", "1E", 1e18],
    ["0.1n", "1n", 1e-9],
    ["-1500m", "-1500m", -1.5],
    ["+0Gi", "0", 0],
  ])("%j is spelt %s", (given, canonical, amount) => {
    expect([canonicalQuantity(given), parseQuantity(given)]).toEqual([canonical, amount]);
  });

  test.each([
    "",
    "1GB",
    "1 Gi",
    "Gi",
    "1e999999999",
    "9".repeat(1000),
    Number.NaN,
    true,
    null,
    [1],
  ])("refuses junk %#", (given) => {
    expect(canonicalQuantity(given)).toBeUndefined();
  });

  test("equal amounts have one unique spelling, of the same amount", () => {
    fc.assert(
      fc.property(fc.nat(1e6), (count) => {
        const spelt = uniqueQuantity(`${count}Mi`);
        expect(uniqueQuantity(count * 2 ** 20)).toBe(spelt);
        expect(parseQuantity(spelt)).toBe(count * 2 ** 20);
      }),
    );
  });
});

describe("durations", () => {
  test.each([
    ["90s", 90_000, "1m30s"],
    ["4h", 14_400_000, "4h0m0s"],
    ["1.5h", 5_400_000, "1h30m0s"],
    ["10s", 10_000, "10s"],
    ["1m0.25s", 60_250, "1m0.25s"],
    ["250ms", 250, "250ms"],
    ["1500us", 1.5, "1.5ms"],
    ["7ns", 7e-6, "7ns"],
    ["0", 0, "0s"],
    ["-2m", -120_000, "-2m0s"],
    ["876000h", 3.1536e12, "876000h0m0s"],
  ])("%s", (text, milliseconds, canonical) => {
    expect([parseDuration(text), formatDuration(milliseconds)]).toEqual([milliseconds, canonical]);
  });

  test.each(["", "1d", "5", "s", "1h 30m", "1h-", "3000000h"])("refuses %j", (text) => {
    expect(parseDuration(text)).toBeUndefined();
  });

  test("survive a round trip", () => {
    fc.assert(
      fc.property(fc.nat(2 ** 40), (ms) => Math.round(parseDuration(formatDuration(ms))) === ms),
    );
  });
});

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
