import { nodes, type Pod } from "../../src/api/kubernetes/index.ts";
import { TopologyLabel } from "../../src/sandbox/nodes/fleet.ts";
import type { Cluster } from "./cluster.ts";

export function packed(pack: { required?: string; preferred?: string }) {
  return { topologyConstraint: { topologyName: "grove-topology", pack } };
}

/** The domains in which these pods sit, sorted. */
export async function domainsOf(
  cluster: Cluster,
  level: keyof typeof TopologyLabel,
  pods: readonly Pod[],
): Promise<string[]> {
  const hosts = await Promise.all(
    pods.map((pod) => cluster.api.get(nodes, { name: pod.spec?.nodeName ?? "unbound" })),
  );
  const domains = hosts.map((node) => node?.metadata.labels?.[TopologyLabel[level]] ?? "none");
  return [...new Set(domains)].sort();
}
