import { type Node, nodes, type Taint } from "../../api/kubernetes/index.ts";
import type { KubeApi } from "../../kube/api.ts";
import { deadNode, SandboxAnnotation } from "./annotations.ts";
import { nodeReadiness } from "./fleet.ts";

const unreachable = "node.kubernetes.io/unreachable";

export function isDead(node: Node): boolean {
  return node.metadata.annotations?.[SandboxAnnotation.fail] === deadNode;
}

/** Does for a node that has died, or come back, what the node lifecycle controller would. */
export async function publishHealth(api: KubeApi, name: string, now: number): Promise<void> {
  const node = await api.get(nodes, { name });
  if (node === undefined) return;
  const dead = isDead(node);
  const added: Taint[] = [
    { key: unreachable, effect: "NoSchedule" },
    { key: unreachable, effect: "NoExecute" },
  ];
  const others = (node.spec?.taints ?? []).filter(({ key }) => key !== unreachable);
  const { resourceVersion } = node.metadata;
  const spec = { taints: dead ? [...others, ...added] : others };
  await api.patch(nodes, { name }, { metadata: { resourceVersion }, spec });
  const status = { conditions: [nodeReadiness(!dead, new Date(now).toISOString())] };
  await api.patch(nodes, { name }, { status }, { subresource: "status", strategic: true });
}
