import { type Access, inClusterAccess, isInCluster } from "./access.ts";
import type { KubeApi } from "./api.ts";
import { type ClientOptions, createClient } from "./client.ts";
import { type Clock, systemClock } from "./clock.ts";
import { createHttpTransport } from "./http-transport.ts";
import { kubeconfigAccess, kubeconfigFiles } from "./kubeconfig.ts";

export interface ConnectionOptions extends ClientOptions {
  readonly clock?: Clock;
  /** The server also takes its first word as the field manager of our writes. */
  readonly userAgent?: string;
}

export interface ConnectOptions extends ConnectionOptions {
  readonly kubeconfig?: string;
  readonly context?: string;
}

export interface Connection {
  readonly api: KubeApi;
  readonly server: string;
  /** The context's namespace, or the pod's. */
  readonly namespace: string;
  /** Ends every request and watch. */
  close(): Promise<void>;
}

/** Uses the first there is of `kubeconfig`, `$KUBECONFIG`, the pod's account and `~/.kube/config`. */
export async function connect(options: ConnectOptions = {}): Promise<Connection> {
  return connectTo(await findAccess(options), options);
}

export function connectTo(access: Access, options: ConnectionOptions = {}): Connection {
  const { clock = systemClock, userAgent = "coppice" } = options;
  const transport = createHttpTransport(access, clock, userAgent);
  return {
    api: createClient(transport, clock, options),
    server: access.server,
    namespace: access.namespace || "default",
    close: transport.close,
  };
}

function findAccess({ kubeconfig, context }: ConnectOptions): Promise<Access> {
  if (usesServiceAccount({ kubeconfig, context })) return inClusterAccess();
  return kubeconfigAccess(kubeconfigFiles(kubeconfig), context);
}

export function usesServiceAccount({ kubeconfig, context }: ConnectOptions): boolean {
  return isInCluster() && !(kubeconfig || context || process.env.KUBECONFIG);
}
