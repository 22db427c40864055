import { expect, test } from "vitest";
import type { PodCliqueSet } from "../../../../src/api/index.ts";
import { defaultSetStatus } from "../../../../src/api/kinds/set.ts";
import { clique, setOf } from "../../../support/cluster-sets.ts";
import { deployed, loadedFrom } from "../../../support/loaded-sets.ts";

const template = {
  cliques: [clique("a"), clique("b")],
  podCliqueScalingGroups: [{ name: "x", cliqueNames: ["b"] }],
};

test.for([
  { rule: "the status and the children agree", status: { replicas: 3 }, kept: /./, count: 3 },
  { rule: "the status lags", status: { replicas: 1 }, kept: /./, count: 3 },
  { rule: "no status is written yet", status: defaultSetStatus, kept: /./, count: 3 },
  { rule: "only the last replica is made yet", status: undefined, kept: /^w-2-x/, count: 3 },
  { rule: "the last replica's children are away", status: { replicas: 3 }, kept: /^w-0/, count: 3 },
  { rule: "the set is new", status: defaultSetStatus, kept: /^$/, count: 0 },
])("without spec.replicas there are $count when $rule", ({ status, kept, count }) => {
  const [set, ...children] = deployed(setOf("w", template, 3));
  const object = { ...set.object, spec: { template }, status } as PodCliqueSet;
  const present = children.filter(({ object }) => kept.test(object.metadata.name));
  const { review } = loadedFrom([{ ...set, object }, ...present]).snapshot;
  expect(review.set.spec.replicas).toBe(count);
});
