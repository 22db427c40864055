/** Cliques whose pods each have a PersistentVolumeClaim. */
import type { CliqueTemplate, VolumeClaimTemplate } from "../../src/api/index.ts";
import { clique } from "./cluster-sets.ts";

export function claimTemplate(name = "data", spec = {}): VolumeClaimTemplate {
  const resources = { requests: { storage: "1Gi" } };
  return { metadata: { name }, spec: { accessModes: ["ReadWriteOnce"], resources, ...spec } };
}

/** Its pods mount the claim `data` at `/data`. */
export function cliqueWithClaims(
  name: string,
  replicas: number,
  policy?: CliqueTemplate["persistentVolumeClaimRetentionPolicy"],
  options: Parameters<typeof clique>[2] = {},
): CliqueTemplate {
  const volumeMounts = [{ name: "data", mountPath: "/data" }];
  return clique(name, replicas, {
    minAvailable: 1,
    podSpec: { containers: [{ name: "main", image: "app", volumeMounts }] },
    volumeClaimTemplates: [claimTemplate()],
    persistentVolumeClaimRetentionPolicy: policy,
    ...options,
  });
}
