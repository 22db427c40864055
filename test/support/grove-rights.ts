import type { ClusterRoleBinding } from "../../src/api/kubernetes/index.ts";

/** What lets a stand-in for Grove in this namespace write PodCliques across the cluster. */
export function groveRights(namespace: string): ClusterRoleBinding {
  const apiGroup = "rbac.authorization.k8s.io";
  return {
    apiVersion: `${apiGroup}/v1`,
    kind: "ClusterRoleBinding",
    metadata: { name: `grove-in-${namespace}` },
    roleRef: { apiGroup, kind: "ClusterRole", name: "cluster-admin" },
    subjects: [{ kind: "ServiceAccount", namespace, name: "default" }],
  };
}
