import { describe, expect, test } from "vitest";
import { C, check, settings } from "../fixtures.ts";

describe("MNNVL groups", () => {
  const joining = (name) => ({ [`${C}[0].annotations`]: { "grove.io/mnnvl-group": name } });
  const fault = `Invalid ${C}[0].annotations[grove.io/mnnvl-group]`;

  test.each([
    ["", [fault]],
    ["Big", [fault]],
    ["x".repeat(53), [fault]],
    ["x".repeat(52), []],
  ])("the name %j", (name, faults) => {
    expect(check(joining(name)).refused).toEqual(faults);
  });

  test("with the feature off only none is admitted, but a stored set still runs", () => {
    const off = { settings: { ...settings, autoMnnvl: false } };
    expect(check(joining("a"), off).refused).toEqual([fault]);
    expect(check(joining("none"), off).refused).toEqual([]);
    expect(check(joining("a"), { ...off, bindings: undefined }).refused).toEqual([]);
  });

  test("a clique whose GPUs can only come from claims draws a warning", () => {
    const edits = { ...joining("a"), [`${C}[0].spec.podSpec.resourceClaims`]: [{ name: "gpu" }] };
    expect(check(edits).warned).toEqual([`${C}[0]`]);
  });
});
