import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { formatDuration, parseDuration } from "../../../../src/api/kubernetes/duration.ts";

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
