import { expect, test } from "vitest";
import { claimTemplate } from "../../../support/volume-claims.ts";
import { C, check, clique } from "../fixtures.ts";

const V = `${C}[0].volumeClaimTemplates`;
const mounts = `${C}[0].spec.podSpec.containers[0].volumeMounts`;
const valid = { [V]: [claimTemplate()], [mounts]: [{ name: "data", mountPath: "/data" }] };
const size = "[0].spec.resources.requests.storage";

test.for([
  ["[0].metadata.name", undefined, "Required [0].metadata.name"],
  ["[0].metadata.name", "my.data", "Invalid [0].metadata.name"],
  ["[0].metadata.name", "pod-info-vol", "Invalid [0].metadata.name"],
  ["[1]", claimTemplate(), "Duplicate [1].metadata.name"],
  ["[0].metadata.labels", { a: "not valid" }, "Invalid [0].metadata.labels[a]"],
  ["[0].spec.accessModes", [], "Required [0].spec.accessModes"],
  ["[0].spec.accessModes", ["RWO"], "NotSupported [0].spec.accessModes[0]"],
  ["[0].spec.accessModes", ["ReadWriteOncePod", "ReadOnlyMany"], "Forbidden [0].spec.accessModes"],
  [size, undefined, `Required ${size}`],
  [size, "0", `Invalid ${size}`],
] as const)("a claim template with %s = %j is refused", ([path, value, fault]) => {
  expect(check({ ...valid, [V + path]: value }).refused).toEqual([fault.replace(" ", ` ${V}`)]);
});

test("a mount may name a claim template, and one that names nothing draws a warning", () => {
  expect(check(valid)).toMatchObject({ refused: [], warned: [] });
  expect(check({ ...valid, [`${mounts}[0].name`]: "date" })).toMatchObject({
    refused: [],
    warned: [`${mounts}[0].name`, `${V}[0].metadata.name`],
  });
});

test("a block device can't be mounted", () => {
  const { refused } = check({ ...valid, [`${V}[0].spec.volumeMode`]: "Block" });
  expect(refused).toEqual([`Invalid ${mounts}[0].name`]);
});

test("an edit of a claim's spec is admitted, with word that it leaves existing claims alone", () => {
  expect(check({ [V + size]: "2Gi" }, { before: valid })).toMatchObject({
    refused: [],
    warned: [`${V}[0].spec`],
  });
});

test("two cliques whose claims would share a name are refused", () => {
  const cliques = [
    clique("a-demo-0-b", { volumeClaimTemplates: [claimTemplate("x")] }),
    clique("b", { volumeClaimTemplates: [claimTemplate("x-demo-0-a")] }),
  ];
  const { refused } = check({ "spec.template": { cliques } });
  expect(refused).toEqual([`Duplicate ${C}[1].volumeClaimTemplates[0].metadata.name`]);
});
