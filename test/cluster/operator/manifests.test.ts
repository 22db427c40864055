import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { podCliqueSets, podCliques } from "../../../src/api/index.ts";
import { readManifests } from "../../../src/cli/manifests/manifests.ts";
import { applyManifests } from "../../../src/cli/sandbox/apply.ts";
import {
  type Cluster,
  sharedPath,
  type TestNamespace,
  clusterTest as test,
} from "../../support/cluster.ts";

/** Applies a file as `coppice sandbox -f` does, but into the test's namespace. */
async function expectAllReady(file: string, cluster: Cluster, ns: TestNamespace) {
  const manifests = (await readManifests([file])).map(({ object, locate }) => ({
    locate,
    object: { ...object, metadata: { ...object.metadata, namespace: ns.name } },
  }));
  await applyManifests(cluster.api, manifests, () => undefined, new AbortController().signal);
  const sets = await ns.list(podCliqueSets);
  expect(sets).not.toEqual([]);
  for (const { metadata } of sets) await ns.ready(metadata.name, 200);
  await ns.eventually(async () => {
    for (const { metadata, spec, status } of await ns.list(podCliques)) {
      expect(status?.readyReplicas, metadata.name).toBe(spec.replicas);
    }
  });
}

const examples = readdirSync("examples").filter((name) => /\.(ya?ml|json)$/.test(name));

test.for(examples)("the example %s turns Ready", async (name, { cluster, ns }) => {
  await expectAllReady(join("examples", name), cluster, ns);
});

test.for([
  "complete-inference-pipeline",
  "multi-node-aggregated",
  "multi-node-disaggregated",
  "multinode-disaggregated-with-frontend",
  "pcsg-env-vars",
  "simple1",
  "simple2-explicit-startup-order",
  "simple3-explicit-startup-order",
  "single-node-aggregated",
  "single-node-disaggregated",
  "standalone-env-vars",
  "scale-test-1000",
])("Grove's sample %s turns Ready, unmodified", async (name, { cluster, ns, skip }) => {
  await expectAllReady(sharedPath(`manifests/${name}.yaml`, skip), cluster, ns);
});
