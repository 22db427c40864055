import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { parseAllDocuments } from "yaml";
import {
  type ClusterTopologyBinding,
  clusterTopologyBindings,
  type PodCliqueSet,
} from "../../src/api/index.ts";
import { type KubeObject, serviceAccounts } from "../../src/api/kubernetes/index.ts";
import { TopologyLabel, topologyBinding } from "../../src/sandbox/nodes/fleet.ts";
import { type Cluster, sharedPath, type TestNamespace } from "./cluster.ts";

export function readDocuments<T = KubeObject>(path: string): T[] {
  return parseAllDocuments(readFileSync(path, "utf8")).flatMap((document) => document.toJS() ?? []);
}

/** Other people's manifests, with the nodes that their authors had. */
export const thirdPartyManifests = [
  { file: "gpu-labs-kai-topology.yaml", pods: 6, nodes: 8 },
  { file: "gpu-labs-startup-order.yaml", pods: 6, nodes: 8 },
  { file: "kai-disagg-topology.yaml", pods: 10, nodes: 8 },
  // All nine pods must share a rack.
  { file: "llm-d-wide-ep.yaml", pods: 9, nodes: 5, labels: { [TopologyLabel.rack]: "rack-nvl" } },
];

export async function expectReady(
  { file, pods, nodes, labels }: (typeof thirdPartyManifests)[number],
  { cluster, ns, skip }: { cluster: Cluster; ns: TestNamespace; skip: (note: string) => never },
  adapt: (set: PodCliqueSet) => PodCliqueSet = (set) => set,
): Promise<void> {
  const documents = readDocuments<PodCliqueSet>(sharedPath(`manifests/third-party/${file}`, skip));
  const set = documents.find(({ kind }) => kind === "PodCliqueSet") ?? expect.fail("no set");
  if (JSON.stringify(set).includes("gpu-lab-topology")) {
    const binding: ClusterTopologyBinding = {
      ...topologyBinding,
      metadata: { name: "gpu-lab-topology" },
    };
    await cluster.api.create(clusterTopologyBindings, binding);
  }
  const accounts = set.spec.template.cliques.flatMap(
    ({ spec }) => spec.podSpec.serviceAccountName ?? [],
  );
  for (const name of new Set(accounts)) await ns.create(serviceAccounts, { metadata: { name } });

  await ns.privateNodes(nodes, { resources: { pods: "110" }, labels });
  await ns.apply(adapt(set));
  await ns.ready(set.metadata.name);
  await ns.readyPods(pods);
}
