import { type ObjectName, secrets } from "../../api/kubernetes/index.ts";
import type { KubeApi } from "../../kube/api.ts";
import { type Certificates, renew } from "./renewal.ts";

/**
 * Makes the Secret hold sound certificates, and returns them. The write is conditional, so of
 * replicas that race, all but one get a conflict. If the Secret was emptied or deleted, as
 * GitOps tools do, the certificates `inUse` go back in, and no client notices.
 */
export async function reconcileSecret(options: {
  readonly api: KubeApi;
  readonly secret: ObjectName;
  readonly names: readonly string[];
  readonly inUse: Certificates | undefined;
  readonly now: number;
}): Promise<Certificates> {
  const { api, secret, names, inUse, now } = options;
  const found = await api.get(secrets, secret);
  const stored = found?.data ?? {};
  const start = inUse !== undefined && !stored["tls.crt"] ? inUse : decode(stored);
  const certificates = await renew(start, names, now);
  const data = encode(certificates);
  if (found === undefined) {
    await api.create(secrets, { metadata: secret, type: "kubernetes.io/tls", data });
  } else if (Object.entries(data).some(([key, value]) => stored[key] !== value)) {
    const { resourceVersion } = found.metadata;
    await api.patch(secrets, secret, { metadata: { resourceVersion }, data });
  }
  return certificates;
}

export const toBase64 = (text: string): string => Buffer.from(text).toString("base64");
export const fromBase64 = (data = ""): string => Buffer.from(data, "base64").toString();

function decode(data: Readonly<Record<string, string>>): Certificates {
  return {
    authority: { cert: fromBase64(data["ca.crt"]), key: fromBase64(data["ca.key"]) },
    server: { cert: fromBase64(data["tls.crt"]), key: fromBase64(data["tls.key"]) },
  };
}

function encode({ authority, server }: Certificates): Record<string, string> {
  return {
    "ca.crt": toBase64(authority.cert),
    "ca.key": toBase64(authority.key),
    "tls.crt": toBase64(server.cert),
    "tls.key": toBase64(server.key),
  };
}
