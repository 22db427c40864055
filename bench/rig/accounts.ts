/** Priority and fairness spares the sandbox's own users, but applies to service accounts. */
import { clusterRoleBindings, serviceAccounts } from "../../src/api/kubernetes/index.ts";
import type { KubeObject } from "../../src/api/kubernetes/resource.ts";
import type { KubeApi } from "../../src/kube/api.ts";
import type { Access } from "../../src/sandbox/control-plane/credentials.ts";
import type { Sandbox } from "../../src/sandbox/sandbox.ts";

export const accountNamespace = "default";

export function userOf(account: string): string {
  return `system:serviceaccount:${accountNamespace}:${account}`;
}

/** With every right. */
export async function createAccount(api: KubeApi, name: string): Promise<void> {
  await api.create(serviceAccounts, { metadata: { namespace: accountNamespace, name } });
  await api.create(clusterRoleBindings, {
    metadata: { name },
    roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: "cluster-admin" },
    subjects: [{ kind: "ServiceAccount", namespace: accountNamespace, name }],
  });
}

export async function accessAs({ api, controlPlane }: Sandbox, name: string): Promise<Access> {
  const request = {
    apiVersion: "authentication.k8s.io/v1",
    kind: "TokenRequest",
    metadata: { namespace: accountNamespace, name },
    spec: { expirationSeconds: 7 * 24 * 3600 },
  };
  const { status } = await api.create<KubeObject & { status?: { token?: string } }>(
    serviceAccounts,
    request,
    { subresource: "token" },
  );
  return { ...controlPlane.admin, user: userOf(name), token: status?.token ?? "" };
}
