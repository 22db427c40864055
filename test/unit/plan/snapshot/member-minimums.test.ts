import { expect, test } from "vitest";
import type { PodCliqueSet } from "../../../../src/api/index.ts";
import { Annotation, lastAppliedAnnotation } from "../../../../src/api/labels.ts";
import { merged } from "../../../../src/api/merge-patch.ts";
import { fieldKeys } from "../../../../src/api/stated-minimums.ts";
import { clique, setOf } from "../../../support/cluster-sets.ts";
import { deployed, loadedFrom } from "../../../support/loaded-sets.ts";

const sized = (replicas: number, minAvailable?: number) =>
  setOf("w", {
    cliques: [clique("b", replicas, { minAvailable })],
    podCliqueScalingGroups: [{ name: "x", cliqueNames: ["b"] }],
  });

const managing = (field: "replicas" | "minAvailable") => ({
  managedFields: [
    { fieldsV1: fieldKeys("b", field).reduceRight((below, key) => ({ [key]: below }), {}) },
  ],
});
const [stated, defaulted] = [managing("minAvailable"), managing("replicas")];
const applied = {
  ...defaulted,
  annotations: { [lastAppliedAnnotation]: JSON.stringify(sized(4, 2)) },
};

// The record has 2 replicas and a minimum of 2.
test.for([
  { rule: "omitted, it grows", to: sized(4), minimum: 4 },
  { rule: "omitted, it shrinks", to: sized(1), minimum: 1 },
  { rule: "a stored default grows", to: sized(4, 2), metadata: defaulted, minimum: 4 },
  { rule: "a stored default shrinks", to: sized(1, 2), metadata: defaulted, minimum: 1 },
  { rule: "a stated one stays", to: sized(4, 2), metadata: stated, minimum: 2 },
  { rule: "one that was last applied stays", to: sized(4, 2), metadata: applied, minimum: 2 },
  { rule: "one of unknown origin stays", to: sized(4, 2), minimum: 2 },
  { rule: "it stays where the member has the size already", to: sized(4), runs: 4, minimum: 2 },
  {
    rule: "it stays where the status has seen the size already",
    to: sized(4, 2),
    metadata: { ...defaulted, generation: 1 },
    minimum: 2,
  },
])("a resized member's minimum: $rule", ({ to, metadata, runs = 2, minimum }) => {
  const [set, ...children] = deployed(sized(2));
  const edit = { spec: to.spec, metadata: { generation: 2, ...metadata } };
  const size = { metadata: { annotations: { [Annotation.templateReplicas]: String(runs) } } };
  const { review } = loadedFrom([
    { ...set, object: merged(set.object as PodCliqueSet, edit) },
    ...children.map((it) =>
      it.kind.resource.kind === "PodClique" ? { ...it, object: merged(it.object, size) } : it,
    ),
  ]).snapshot;
  expect(review.faults).toEqual([]);
  expect(review.set.spec.template.cliques[0]?.spec.minAvailable).toBe(minimum);
});
