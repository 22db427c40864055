import { describe, expect, test } from "vitest";
import { binding, C, check, G, settings } from "../fixtures.ts";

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
