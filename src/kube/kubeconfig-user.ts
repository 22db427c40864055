import { readFile } from "node:fs/promises";
import type { RequestOptions } from "node:https";
import type { Cluster, User } from "@kubernetes/client-node";
import type { Credentials, Tls } from "./access.ts";

export interface KubeconfigUser extends User {
  readonly tokenFile?: string;
  /** A field that we can't honour. Ignoring it would give us other rights than kubectl has. */
  readonly unsupported?: string;
}

/** Reads a kubeconfig user's credentials, anew at each call. A plugin's last until they expire. */
export function credentialSource(
  cluster: Cluster,
  user: KubeconfigUser | undefined,
): () => Promise<Credentials> {
  const plugin = user?.exec || user?.authProvider ? pluginOf(user) : undefined;
  return async () => {
    const granted = await plugin?.();
    const headers = headersOf(user);
    for (const [name, value] of Object.entries(granted?.headers ?? {})) {
      headers[name.toLowerCase()] = String(value);
    }
    const { cert, key } = (granted ?? {}) as Tls;
    return {
      headers,
      token: user?.tokenFile ? (await readFile(user.tokenFile, "utf8")).trim() : user?.token,
      tls: {
        ca: await fileOrData(cluster.caFile, cluster.caData),
        cert: cert ?? (await fileOrData(user?.certFile, user?.certData)),
        key: key ?? (await fileOrData(user?.keyFile, user?.keyData)),
        servername: cluster.tlsServerName,
        rejectUnauthorized: !cluster.skipTLSVerify,
      },
    };
  };
}

function headersOf(user: User | undefined): Record<string, string> {
  const basic = Buffer.from(`${user?.username}:${user?.password ?? ""}`).toString("base64");
  return {
    ...(user?.username && { authorization: `Basic ${basic}` }),
    ...(user?.impersonateUser && { "impersonate-user": user.impersonateUser }),
  };
}

async function fileOrData(file?: string, data?: string): Promise<Buffer | undefined> {
  if (data) return Buffer.from(data, "base64");
  return file ? readFile(file) : undefined;
}

/** The whole library costs 0.6 s and 60 MB, so only a user with a credential plugin loads it. */
function pluginOf({ name, exec: command, authProvider }: User): () => Promise<RequestOptions> {
  const request = {
    kind: "ExecCredential",
    apiVersion: command?.apiVersion,
    spec: { interactive: false },
  };
  const info = { name: "KUBERNETES_EXEC_INFO", value: JSON.stringify(request) };
  const exec = command && { ...command, env: [...(command.env ?? []), info] };
  const loading = import("@kubernetes/client-node").then(({ KubeConfig }) => {
    const config = new KubeConfig();
    const [users, contexts] = [[{ name, exec, authProvider }], [{ name, user: name, cluster: "" }]];
    config.loadFromOptions({ clusters: [], users, contexts, currentContext: name });
    return config;
  });
  return async () => {
    const options: RequestOptions = {};
    await (await loading).applyToHTTPSOptions(options);
    return options;
  };
}
