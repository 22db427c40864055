import type { JsonObject } from "../../api/json.ts";
import type { NodeSelectorTerm, PodSpec } from "../../api/kubernetes/index.ts";

const nameField = "metadata.name";

/**
 * The change to a gated pod's spec that ties it to one node. A DaemonSet's pods are tied the same
 * way, and kube-scheduler looks at no other node for them. `terms` is the pod's own required node
 * affinity, which the API server only lets us narrow.
 */
export function pinTo(node: string, terms: readonly NodeSelectorTerm[]): JsonObject {
  const pin = { key: nameField, operator: "In", values: [node] };
  const own: readonly NodeSelectorTerm[] = terms.length > 0 ? terms : [{}];
  const nodeSelectorTerms = own.map((term) => ({
    ...term,
    matchFields: [...(term.matchFields ?? []), pin],
  }));
  return {
    affinity: {
      nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } },
    },
  };
}

export function pinnedNode(spec: PodSpec | undefined): string | undefined {
  const required = spec?.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution;
  const [node, ...others] = (required?.nodeSelectorTerms ?? []).map((term) => {
    const last = term.matchFields?.at(-1);
    return last?.key === nameField && last.operator === "In" ? last.values?.[0] : undefined;
  });
  return others.every((other) => other === node) ? node : undefined;
}
