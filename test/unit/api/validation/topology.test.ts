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

  const spread = (spreadAcross) => ({ topologyName: "net", spreadAcross });
  test.each([
    ["alone", { [ofFront]: spread("zone") }, [], []],
    [
      "of replicas that are each packed",
      { [ofSet]: { ...net("rack"), ...spread("zone") } },
      [],
      [],
    ],
    ["of a group's packed replicas", { [ofGroup]: { ...net("rack"), ...spread("rack") } }, [], []],
    ["within a wider pack", { [ofSet]: net("zone"), [ofFront]: { spreadAcross: "rack" } }, [], []],
    ["that lends its name", { [ofSet]: spread("zone"), [ofMember]: pack("rack") }, [], []],
    [
      "without a name",
      { [ofSet]: { spreadAcross: "zone" } },
      [`Required ${ofSet}.topologyName`],
      [],
    ],
    ["across an unknown domain", { [ofSet]: spread("row") }, [`Invalid ${ofSet}.spreadAcross`], []],
    [
      "of a clique's own packed pods",
      { [ofFront]: { ...net("rack"), ...spread("zone") } },
      [`Invalid ${ofFront}.spreadAcross`],
      [],
    ],
    [
      "beyond the group's pack",
      { [ofGroup]: net("rack"), [ofMember]: spread("rack") },
      [`Invalid ${ofMember}.spreadAcross`],
      [],
    ],
    [
      "beyond the set's pack",
      { [ofSet]: net("rack"), [ofGroup]: spread("zone") },
      [`Invalid ${ofGroup}.spreadAcross`],
      [],
    ],
    [
      "against a preference",
      { [ofSet]: net(undefined, "rack"), [ofGroup]: spread("rack") },
      [],
      [`${ofGroup}.spreadAcross`],
    ],
  ])("spreadAcross %s", (_, edits, refused, warned) => {
    expect(check(edits)).toMatchObject({ refused, warned });
  });

  const lender = { [ofSet]: spread("zone"), [ofFront]: pack("rack") };
  const bindings = new Map(["net", "b"].map((name) => [name, binding(name)]));
  test.each([
    ["is added", {}, { [ofGroup]: spread("zone") }, []],
    ["is added beside a pack", { [ofSet]: net("rack") }, { [`${ofSet}.spreadAcross`]: "zone" }, []],
    ["changes", lender, { [ofSet]: spread("rack") }, []],
    ["goes", { [ofSet]: spread("zone") }, { [ofSet]: undefined }, []],
    ["goes, and leaves its name below", lender, { [ofSet]: undefined, [ofFront]: net("rack") }, []],
    [
      "moves to another binding",
      { [ofSet]: spread("zone") },
      { [`${ofSet}.topologyName`]: "b" },
      [],
    ],
    [
      "takes a pack to another binding",
      lender,
      { [`${ofSet}.topologyName`]: "b" },
      [`Forbidden ${ofSet}.topologyName`],
    ],
    ["brings a pack", {}, { [ofSet]: { ...net("rack"), ...spread("zone") } }, []],
    [
      "brings a pack in an unknown domain",
      {},
      { [ofSet]: net("row") },
      [`Invalid ${ofSet}.pack.required`],
    ],
    [
      "stays as a pack turns unknown",
      { [ofSet]: net("rack") },
      { [ofSet]: net("row") },
      [`Invalid ${ofSet}.pack.required`],
    ],
    [
      "changes to an unknown domain",
      lender,
      { [ofSet]: spread("row") },
      [`Invalid ${ofSet}.spreadAcross`],
    ],
    [
      "is added beside a level that has gone",
      { [ofSet]: net("row") },
      { [`${ofSet}.spreadAcross`]: "zone" },
      [],
    ],
    ["stays, on a level that has gone", { [ofSet]: spread("row") }, { "spec.replicas": 2 }, []],
  ])("on a live set, spreadAcross %s", (_, before, edits, refused) => {
    expect(check(edits, { before, bindings }).refused).toEqual(refused);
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
