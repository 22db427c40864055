import { describe, expect, test } from "vitest";
import { checkBinding } from "../../../../src/api/validation/index.ts";
import { binding, settings } from "../fixtures.ts";

describe("bindings", () => {
  const level = (domain, key) => ({ domain, key });
  const external = (topologyReference) => ({ schedulerName: "kai-scheduler", topologyReference });

  test.each([
    [{}, []],
    [{ levels: [level("a", "x"), level("a", "y")] }, ["Duplicate spec.levels[1].domain"]],
    [{ levels: [level("a", "x"), level("b", "x")] }, ["Duplicate spec.levels[1].key"]],
    [{ levels: [level("a", "Example.com/x")] }, ["Invalid spec.levels[0].key"]],
    [
      { schedulerTopologyBindings: [external("a"), external("b")] },
      ["Duplicate spec.schedulerTopologyBindings[1].schedulerName"],
    ],
    [
      { schedulerTopologyBindings: [external("../a")] },
      ["Invalid spec.schedulerTopologyBindings[0].topologyReference"],
    ],
  ])("%j", (spec, expected) => {
    const { faults } = checkBinding({ spec: { ...binding("net").spec, ...spec } }, settings);
    expect(faults.map(({ type, path }) => `${type} ${path}`)).toEqual(expected);
  });
});
