import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import type { RequestOptions } from "node:https";
import { dirname, resolve } from "node:path";
import type { KubeConfig } from "@kubernetes/client-node";
import type { Access, Credentials, Tls } from "./access.ts";
import { messageOf } from "./errors.ts";

interface Loaded {
  readonly config: KubeConfig;
  /** By user. The library doesn't read the `tokenFile` field. */
  readonly tokenFiles: ReadonlyMap<string, string>;
}

interface RawConfig {
  readonly users?: readonly { name: string; user?: { tokenFile?: string } }[];
}

/** Merges the files as kubectl does: missing ones are skipped, and the first to set a name wins. */
export async function kubeconfigAccess(
  files: readonly string[],
  context?: string,
): Promise<Access> {
  const present = files.filter((file) => existsSync(file));
  if (present.length === 0) {
    throw new Error(`no kubeconfig at ${files.join(" or ")}: pass --kubeconfig, or set KUBECONFIG`);
  }
  let loaded = await load(present, context);
  const { config } = loaded;
  const where = `kubeconfig ${present.join(", ")}`;
  const chosen = config.getContextObject(config.currentContext);
  if (!chosen) {
    const problem = config.currentContext
      ? `has no context ${JSON.stringify(config.currentContext)}`
      : "sets no current-context";
    const names = config.contexts.map(({ name }) => name).join(", ");
    throw new Error(`${where} ${problem} (its contexts: ${names || "none"})`);
  }
  const cluster = config.getCurrentCluster();
  if (!cluster) throw new Error(`${where} has no cluster ${JSON.stringify(chosen.cluster)}`);
  if (!/^https?:\/\//.test(cluster.server) || !URL.canParse(cluster.server)) {
    throw new Error(`${where}: the server of cluster ${cluster.name} must be an https:// URL`);
  }
  return {
    server: cluster.server,
    namespace: chosen.namespace,
    proxy: cluster.proxyUrl,
    ...(await credentialsOf(loaded).catch((cause) => {
      throw new Error(`${where}: can't load the credentials: ${messageOf(cause)}`, { cause });
    })),
    async reload(rejected) {
      // Loading anew also forgets the token that a credential plugin gave.
      if (rejected) loaded = await load(present, chosen.name);
      return credentialsOf(loaded);
    },
  };
}

async function load(files: readonly string[], context: string | undefined): Promise<Loaded> {
  // The library costs 0.6 s and 55 MB, so nothing that runs in a pod loads it.
  const [{ KubeConfig }, yaml] = await Promise.all([
    import("@kubernetes/client-node"),
    import("yaml"),
  ]);
  const config = new KubeConfig();
  const tokenFiles = new Map<string, string>();
  for (const file of files) {
    const part = new KubeConfig();
    try {
      const text = await readFile(file, "utf8");
      const raw: RawConfig | null = yaml.parse(text, { logLevel: "error" });
      if (raw === null) continue;
      part.loadFromString(text);
      part.makePathsAbsolute(dirname(resolve(file)));
      for (const { name, user } of raw.users ?? []) {
        if (!user?.tokenFile || config.getUser(name)) continue;
        tokenFiles.set(name, resolve(dirname(file), user.tokenFile));
      }
    } catch (cause) {
      // A parser's later lines quote the file, which holds secrets.
      throw new Error(`can't read kubeconfig ${file}: ${messageOf(cause).split("\n")[0]}`);
    }
    config.clusters.push(...part.clusters);
    config.users.push(...part.users);
    config.contexts.push(...part.contexts);
    config.currentContext ||= part.currentContext;
  }
  if (context) config.currentContext = context;
  return { config, tokenFiles };
}

async function credentialsOf({ config, tokenFiles }: Loaded): Promise<Credentials> {
  const options: RequestOptions = {};
  await config.applyToHTTPSOptions(options);
  const headers: Record<string, string> = {};
  for (const [name, value] of Object.entries(options.headers ?? {})) {
    headers[name.toLowerCase()] = String(value);
  }
  if (options.auth) headers.authorization = `Basic ${Buffer.from(options.auth).toString("base64")}`;

  const tokenFile = tokenFiles.get(config.getCurrentUser()?.name ?? "");
  const cluster = config.getCurrentCluster();
  const { ca, cert, key } = options as Tls;
  return {
    headers,
    token: tokenFile && (await readFile(tokenFile, "utf8")).trim(),
    tls: {
      ca,
      cert,
      key,
      servername: cluster?.tlsServerName,
      rejectUnauthorized: !cluster?.skipTLSVerify,
    },
  };
}
