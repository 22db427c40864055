import { readdirSync } from "node:fs";
import { join } from "node:path";
import { sharedPath, clusterTest as test } from "../../support/cluster.ts";
import { expectAllReady } from "../../support/cluster-manifests.ts";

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
])("Grove's sample %s turns Ready, unmodified", async (name, { cluster, ns, skip }) => {
  await expectAllReady(sharedPath(`manifests/${name}.yaml`, skip), cluster, ns);
});
