import type { KubeApi } from "../../src/kube/api.ts";
import type { Access } from "../../src/sandbox/control-plane/credentials.ts";
import type { OperatorOptions, SandboxOperator } from "../../src/sandbox/operator.ts";
import { defaultOperatorConfig } from "../../src/sandbox/operator-config.ts";
import { type Sandbox, type SandboxOptions, startSandbox } from "../../src/sandbox/sandbox.ts";
import { type Kubectl, kubectlFor } from "./cluster-commands.ts";
import { chartAccess } from "./cluster-rbac.ts";

/** All that another process needs to use a sandbox. */
export interface ClusterAddress {
  readonly admin: Access;
  readonly kubeconfig: string;
  readonly kubectlPath: string | undefined;
  readonly operatorLog: string;
  readonly metricsUrl: string | undefined;
}

export interface Cluster extends ClusterAddress {
  /** As the administrator. */
  readonly api: KubeApi;
  readonly kubectl: Kubectl;
}

export interface OwnCluster extends Cluster {
  readonly address: ClusterAddress;
  readonly sandbox: Sandbox;
  /** The one started last. It throws if none has been. */
  readonly operator: SandboxOperator;
  /** The sections of `config` replace those of the sandbox's default configuration. */
  startOperator(options?: OperatorOptions): Promise<SandboxOperator>;
}

export interface ClusterOptions extends Omit<SandboxOptions, "operator"> {
  readonly operator?: OperatorOptions | false;
}

/** Starts a sandbox whose operator has only the rights that the chart grants. */
export async function launchCluster({
  operator: first,
  ...options
}: ClusterOptions): Promise<OwnCluster> {
  const sandbox = await startSandbox({ nodes: { labels: { type: "kwok" } }, ...options });
  void sandbox.failed.then((error) => console.error(`The sandbox broke: ${error.message}`));
  const { api, directory, binaries } = sandbox;
  const { admin } = sandbox.controlPlane;
  const kubectl = kubectlFor(binaries.kubectl, directory.kubeconfig);
  let operator: SandboxOperator | undefined;

  async function startOperator(wanted: OperatorOptions = {}): Promise<SandboxOperator> {
    const config = { ...defaultOperatorConfig, ...wanted.config };
    const access = wanted.access ?? (await chartAccess(sandbox, kubectl, config));
    operator = await sandbox.startOperator({ ...wanted, config, access });
    return operator;
  }

  try {
    if (first !== false) await startOperator(first);
  } catch (error) {
    await sandbox.stop();
    throw error;
  }
  const address: ClusterAddress = {
    admin,
    kubeconfig: directory.kubeconfig,
    kubectlPath: binaries.kubectl,
    operatorLog: directory.logFile("operator"),
    metricsUrl: operator?.metricsUrl,
  };
  return {
    ...address,
    address,
    api,
    kubectl,
    sandbox,
    startOperator,
    get operator() {
      if (operator === undefined) throw new Error("no operator has been started");
      return operator;
    },
  };
}
