import { describe, expect, test } from "vitest";
import { checkBinding } from "../../../src/api/validation/index.ts";
import { binding, C, check, G, settings } from "./fixtures.ts";

const ofSet = "spec.template.topologyConstraint";
const ofGroup = `${G}[0].topologyConstraint`;
const ofFront = `${C}[0].topologyConstraint`;
const ofMember = `${C}[1].topologyConstraint`;
const pack = (required, preferred) => ({ pack: { required, preferred } });
const net = (required, preferred) => ({ topologyName: "net", ...pack(required, preferred) });

describe("topology constraints", () => {
  test.each([
    [
      "narrowing inwards",
      { [ofSet]: net("zone"), [ofGroup]: pack("rack"), [ofMember]: pack("rack", "host") },
      [],
    ],
    ["a name inherited from the group", { [ofGroup]: net("rack"), [ofMember]: pack("host") }, []],
    [
      "required against preferred",
      { [ofSet]: net("host"), [ofFront]: pack(undefined, "zone") },
      [],
    ],
    ["packDomain with the only binding", { [ofSet]: { packDomain: "rack" } }, []],
    ["no name", { [ofSet]: pack("rack") }, [`Required ${ofSet}.topologyName`]],
    [
      "a sibling's name",
      { [ofGroup]: net("rack"), [ofFront]: pack("host") },
      [`Required ${ofFront}.topologyName`],
    ],
    [
      "two names",
      { [ofSet]: net("rack"), [ofFront]: { ...net("host"), topologyName: "b" } },
      [`Invalid ${ofFront}.topologyName`],
    ],
    [
      "a missing binding",
      { [ofFront]: { ...net("host"), topologyName: "b" } },
      [`Invalid ${ofFront}.topologyName`],
    ],
    [
      "unknown domains",
      { [ofSet]: net("row", "numa") },
      [`Invalid ${ofSet}.pack.required`, `Invalid ${ofSet}.pack.preferred`],
    ],
    ["an unknown packDomain", { [ofSet]: { packDomain: "row" } }, [`Invalid ${ofSet}.packDomain`]],
    [
      "a set narrower than a member",
      { [ofSet]: net("host"), [ofMember]: pack("rack") },
      [`Invalid ${ofSet}.pack.required`],
    ],
    [
      "a group preferring narrower than its member",
      { [ofGroup]: net(undefined, "host"), [ofMember]: pack(undefined, "rack") },
      [`Invalid ${ofGroup}.pack.preferred`],
    ],
  ])("%s", (_, edits, faults) => {
    expect(check(edits).refused).toEqual(faults);
  });

  test("packDomain needs a name among several bindings, unless one is grove-topology", () => {
    const among = (...names) => ({ bindings: new Map(names.map((name) => [name, binding(name)])) });
    const edits = { [ofSet]: { packDomain: "rack" } };
    expect(check(edits, among("a", "b")).refused).toEqual([`Required ${ofSet}.topologyName`]);
    expect(check(edits, among("a", "grove-topology"))).toMatchObject({
      refused: [],
      warned: [`${ofSet}.packDomain`],
    });
  });

  test("a preference wider than the requirement draws a warning", () => {
    expect(check({ [ofSet]: net("host", "zone") })).toMatchObject({
      refused: [],
      warned: [`${ofSet}.pack.preferred`],
    });
  });

  test("with the feature off they are refused at admission, but a stored set still runs", () => {
    const edits = { [ofSet]: net("rack"), [ofFront]: pack("host") };
    const off = { settings: { ...settings, topologyAware: false } };
    expect(check(edits, off).refused).toEqual([`Invalid ${ofSet}`, `Invalid ${ofFront}`]);
    expect(check(edits, { ...off, bindings: undefined }).refused).toEqual([]);
  });
});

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
