import { expect, test } from "vitest";
import { podCliques } from "../../../../src/api/index.ts";
import {
  controllerRevisions,
  horizontalPodAutoscalers,
  resourceClaims,
  services,
} from "../../../../src/api/kubernetes/index.ts";
import { Label } from "../../../../src/api/labels.ts";
import { alteredIdentity, alteredPatch } from "../../../../src/operator/engine/altered-writes.ts";

const labelled = (labels, more = {}) => ({ metadata: { name: "x", labels, ...more } });
const owner = { uid: "u", controller: true };

test.each([
  [labelled({ [Label.partOf]: "s" }), labelled({ [Label.partOf]: "t" }), `[${Label.partOf}]`],
  [labelled({}, { ownerReferences: [owner] }), labelled({}), "metadata.ownerReferences"],
  [labelled({}, { ownerReferences: [owner] }), labelled({}, { ownerReferences: [{}, owner] }), ""],
  [labelled({ [Label.component]: "resource-claim" }), labelled({}), `[${Label.component}]`],
  [labelled({ [Label.component]: "pcs-hpa", team: "a" }), labelled({}), ""],
])("the identity of %j, stored as %j", (sent, answer, field) => {
  const message = alteredIdentity(resourceClaims, sent, answer)?.message;
  expect(message).toEqual(field ? expect.stringContaining(field) : undefined);
});

const containing = (container) => ({ spec: { podSpec: { containers: [container] } } });

test.each([
  [services, { spec: { ports: null } }, { spec: { ports: [{}] } }, "spec.ports should be absent"],
  [services, { spec: { list: [] } }, { spec: { other: 1 } }, ""],
  [horizontalPodAutoscalers, { spec: { value: "0.5" } }, { spec: { value: "500m" } }, ""],
  [podCliques, containing({ image: "a" }), containing({ image: "b" }), "containers[0].image"],
  [podCliques, containing({}), containing({ env: [{ name: "A" }] }), "containers[0].env"],
])("patch %#", (resource, patch, answer, field) => {
  const message = alteredPatch(resource, patch, { ...labelled({}), ...answer })?.message;
  expect(message).toEqual(field ? expect.stringContaining(field) : undefined);
});

test("a revision is judged by its data, and not by its labels", () => {
  const sent = { ...labelled({ [Label.managedBy]: "us" }), data: { format: 1 } };
  const messageFor = (answer) => alteredIdentity(controllerRevisions, sent, answer)?.message;
  expect(messageFor({ ...sent, ...labelled({}) })).toBeUndefined();
  expect(messageFor({ ...sent, data: {} })).toContain("data.format");
});

test.each([
  [Label.partOf, true],
  [Label.name, false],
])("a patch that loses %s calls for dry runs: %s", (key, ofIdentity) => {
  const error = alteredPatch(podCliques, labelled({ [key]: "s" }), labelled({}));
  expect(error).toMatchObject({ ofIdentity });
});
