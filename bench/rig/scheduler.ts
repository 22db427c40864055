import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { stateFiles } from "../../src/sandbox/control-plane/flags.ts";

/** Flags for kube-scheduler as in any sandbox, but without its default topology spread. */
export function flagsWithoutSpreading(home: string): string[] {
  const noDefaults = { defaultingType: "List", defaultConstraints: [] };
  // With a file, it ignores its flags for the connection.
  const configuration = {
    apiVersion: "kubescheduler.config.k8s.io/v1",
    kind: "KubeSchedulerConfiguration",
    clientConnection: { kubeconfig: stateFiles.scheduler, qps: 100_000, burst: 100_000 },
    profiles: [{ pluginConfig: [{ name: "PodTopologySpread", args: noDefaults }] }],
  };
  const file = join(home, "scheduler.json");
  writeFileSync(file, JSON.stringify(configuration));
  return [`--config=${file}`];
}
