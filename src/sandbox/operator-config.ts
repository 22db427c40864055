import { chartSettings } from "../api/settings.ts";
import { loopback } from "./ports.ts";

/** An OperatorConfiguration, as parsed from its file. */
export type ConfigDocument = Readonly<Record<string, unknown>>;

/** The chart's features, so that the sandbox admits what a cluster does. */
export const defaultOperatorConfig: ConfigDocument = {
  apiVersion: "operator.config.grove.io/v1beta1",
  kind: "OperatorConfiguration",
  scheduler: { profiles: chartSettings.schedulers.map((name) => ({ name })) },
};

export interface OperatorPorts {
  /** Without one, the webhooks are off. */
  readonly webhooks: number | undefined;
  readonly health: number;
  readonly metrics: number;
  readonly profiling: number;
}

/** Kubernetes' own controllers must still be able to clean up when the authorizer is on. */
const controllerUsers = [
  "system:kube-controller-manager",
  "system:serviceaccount:kube-system:generic-garbage-collector",
  "system:serviceaccount:kube-system:namespace-controller",
];

/** Moves every server to a free loopback port, whatever the configuration says. */
export function onLoopback(
  config: ConfigDocument,
  ports: OperatorPorts,
  certificateDirectory: string,
): ConfigDocument {
  const at = (port: number): object => ({ bindAddress: loopback, port });
  const certificates = { certProvisionMode: "manual", serverCertDir: certificateDirectory };
  const debugging = config.debugging as { enableProfiling?: boolean } | undefined;
  const authorizer = config.authorizer as { exemptServiceAccountUserNames?: string[] } | undefined;
  const exempt = [...controllerUsers, ...(authorizer?.exemptServiceAccountUserNames ?? [])];
  return {
    ...config,
    authorizer: { ...authorizer, exemptServiceAccountUserNames: exempt },
    server: {
      healthProbes: at(ports.health),
      metrics: at(ports.metrics),
      ...(ports.webhooks && { webhooks: { ...at(ports.webhooks), ...certificates } }),
    },
    debugging: debugging?.enableProfiling
      ? { enableProfiling: true, pprofBindHost: loopback, pprofBindPort: ports.profiling }
      : {},
  };
}

export function hasAuthorizer(config: ConfigDocument): boolean {
  return (config.authorizer as { enabled?: boolean } | undefined)?.enabled === true;
}

/** The only namespace that a configuration can name. A cluster would have it already. */
export function leaseNamespace(config: ConfigDocument): string | undefined {
  const election = config.leaderElection as
    | { enabled?: boolean; resourceNamespace?: string }
    | undefined;
  return election?.enabled ? election.resourceNamespace : undefined;
}
