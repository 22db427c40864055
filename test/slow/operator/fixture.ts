import { join } from "node:path";
import { expect } from "vitest";
import { kubeconfigText } from "../../../src/sandbox/control-plane/credentials.ts";
import { defaultOperatorConfig } from "../../../src/sandbox/operator-config.ts";
import { coppice, eventually, type OwnCluster } from "../../support/cluster.ts";
import { chartAccess } from "../../support/cluster-rbac.ts";
import { scratch } from "../../support/scratch.ts";

export function operatorFlags(kubeconfig: string, config: object): string[] {
  const file = join(scratch({ f: JSON.stringify({ ...defaultOperatorConfig, ...config }) }), "f");
  return ["operator", "--kubeconfig", kubeconfig, "--config", file];
}

/** A kubeconfig with the rights that the chart grants. */
export async function chartKubeconfig({ sandbox, kubectl }: OwnCluster): Promise<string> {
  const access = await chartAccess(sandbox, kubectl, defaultOperatorConfig);
  return join(scratch({ f: kubeconfigText(access) }), "f");
}

/** Runs `coppice` with these arguments until the test ends, and follows its log. */
export function replica(args: string[], onTestFinished: (cleanUp: () => Promise<void>) => void) {
  const { child, output, done } = coppice(args);
  onTestFinished(async () => {
    child.kill("SIGKILL");
    await done;
  });
  return {
    child,
    output,
    done,
    logs: (text: string) => eventually(() => expect(output.stderr).toContain(text)),
  };
}
