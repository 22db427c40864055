import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import type { Cluster, Context } from "@kubernetes/client-node";
import { newClusters, newContexts, newUsers } from "@kubernetes/client-node/dist/config_types.js";
import { decodeText } from "../api/yaml/read.ts";
import { settingsIn } from "../api/yaml/settings-file.ts";
import type { Access } from "./access.ts";
import { messageOf } from "./errors.ts";
import { credentialSource, type KubeconfigUser } from "./kubeconfig-user.ts";

interface Kubeconfig {
  readonly clusters: readonly Cluster[];
  readonly users: readonly KubeconfigUser[];
  readonly contexts: readonly Context[];
  readonly currentContext: string | undefined;
}

/** The fields that the library's parser drops. */
interface RawUser {
  readonly tokenFile?: string;
  readonly "as-groups"?: unknown;
  readonly "as-uid"?: unknown;
  readonly "as-user-extra"?: unknown;
}

interface RawKubeconfig {
  readonly clusters?: unknown;
  readonly users?: readonly { readonly user?: RawUser }[];
  readonly contexts?: readonly { readonly name?: unknown }[];
  readonly "current-context"?: string;
}

const impersonations = ["as-groups", "as-uid", "as-user-extra"] as const;

/** The one that was given, else those in `$KUBECONFIG`, else the user's own. */
export function kubeconfigFiles(given: string | undefined): string[] {
  if (given) return [given];
  const listed = (process.env.KUBECONFIG ?? "").split(delimiter).filter((file) => file !== "");
  return listed.length > 0 ? listed : [join(homedir(), ".kube", "config")];
}

/** Also of incomplete contexts, as kubectl lists them. */
export async function contextNames(files: readonly string[]): Promise<string[]> {
  const parts = await Promise.all(files.filter((file) => existsSync(file)).map(readRaw));
  return parts.flatMap(({ contexts }) => (contexts ?? []).map(({ name }) => String(name)));
}

/** Merges the files as kubectl does: missing ones are skipped, and the first to set a name wins. */
export async function kubeconfigAccess(
  files: readonly string[],
  contextName?: string,
): Promise<Access> {
  const present = files.filter((file) => existsSync(file));
  if (present.length === 0) {
    throw new Error(`no kubeconfig at ${files.join(" or ")}: pass --kubeconfig, or set KUBECONFIG`);
  }
  const { context, cluster, user } = await choose(present, contextName);
  let credentials = credentialSource(cluster, user);
  return {
    server: cluster.server,
    namespace: context.namespace,
    proxy: cluster.proxyUrl,
    ...(await credentials().catch((cause) => {
      const problem = `can't load the credentials: ${messageOf(cause)}`;
      throw new Error(`${describe(present)}: ${problem}`, { cause });
    })),
    async reload(rejected) {
      // Loading anew also forgets the token that a credential plugin gave.
      if (rejected)
        credentials = credentialSource(cluster, (await choose(present, context.name)).user);
      return credentials();
    },
  };
}

function describe(files: readonly string[]): string {
  return `kubeconfig ${files.join(", ")}`;
}

async function choose(
  files: readonly string[],
  contextName: string | undefined,
): Promise<{ context: Context; cluster: Cluster; user: KubeconfigUser | undefined }> {
  const where = describe(files);
  const parts = await Promise.all(files.map(read));
  const contexts = parts.flatMap((part) => part.contexts);
  const wanted = contextName || parts.find((part) => part.currentContext)?.currentContext;
  const context = contexts.find(({ name }) => name === wanted);
  if (!context) {
    const problem = wanted ? `has no context ${JSON.stringify(wanted)}` : "sets no current-context";
    const names = contexts.map(({ name }) => name).join(", ");
    throw new Error(`${where} ${problem} (its contexts: ${names || "none"})`);
  }
  const cluster = parts.flatMap((part) => part.clusters).find((it) => it.name === context.cluster);
  if (!cluster) throw new Error(`${where} has no cluster ${JSON.stringify(context.cluster)}`);
  const user = parts.flatMap((part) => part.users).find(({ name }) => name === context.user);
  if (!isSafeServer(cluster, user)) {
    throw new Error(`${where}: the server of cluster ${cluster.name} must be an https:// URL`);
  }
  if (user?.unsupported) {
    const problem = `user ${user.name} sets ${user.unsupported}, which is not supported`;
    throw new Error(`${where}: ${problem}; impersonate with "as" alone`);
  }
  return { context, cluster, user };
}

/** Credentials travel in the clear only where the file already waives security. */
function isSafeServer({ server, skipTLSVerify }: Cluster, user?: KubeconfigUser): boolean {
  const secret =
    user?.token || user?.tokenFile || user?.exec || user?.authProvider || user?.username;
  return (
    (skipTLSVerify || !secret ? /^https?:\/\// : /^https:\/\//).test(server) && URL.canParse(server)
  );
}

async function readRaw(file: string): Promise<RawKubeconfig> {
  return settingsIn(decodeText(await readFile(file)))[0] ?? {};
}

async function read(file: string): Promise<Kubeconfig> {
  const beside = (path: string | undefined): string | undefined =>
    path ? resolve(dirname(file), path) : undefined;
  // kubectl minds an incomplete entry only if it is used.
  const lenient = { onInvalidEntry: "filter" } as const;
  try {
    const raw = await readRaw(file);
    return {
      clusters: newClusters(raw.clusters, lenient).map((it) => ({
        ...it,
        caFile: beside(it.caFile),
      })),
      users: newUsers(raw.users).map((user, index) => ({
        ...user,
        certFile: beside(user.certFile),
        keyFile: beside(user.keyFile),
        tokenFile: beside(raw.users?.[index]?.user?.tokenFile),
        exec: user.exec?.command?.includes("/")
          ? { ...user.exec, command: beside(user.exec.command) }
          : user.exec,
        unsupported: impersonations.find((field) => raw.users?.[index]?.user?.[field]),
      })),
      contexts: newContexts(raw.contexts, lenient),
      currentContext: raw["current-context"],
    };
  } catch (cause) {
    // A parser's later lines quote the file, which holds secrets.
    throw new Error(`can't read kubeconfig ${file}: ${messageOf(cause).split("\n")[0]}`);
  }
}
