import fc from "fast-check";
import { describe, expect, test } from "vitest";
import {
  canonicalQuantity,
  parseQuantity,
  uniqueQuantity,
} from "../../../../src/api/kubernetes/quantity.ts";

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
