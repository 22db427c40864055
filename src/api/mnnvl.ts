import { groupOf } from "./defaults.ts";
import type { CliqueTemplate, Container, PodCliqueSet, PodSpec } from "./index.ts";
import { parseQuantity } from "./kubernetes/quantity.ts";
import { Annotation } from "./labels.ts";

export const gpuResource = "nvidia.com/gpu";
/** What a pod calls its claim on a ComputeDomain. */
export const mnnvlClaim = "mnnvl-claim";
export const mnnvlOptOut = "none";

export function isGpuContainer({ resources }: Container): boolean {
  return [resources?.requests, resources?.limits].some(
    (amounts) => (parseQuantity(amounts?.[gpuResource]) ?? 0) > 0,
  );
}

export function usesGpus(spec: PodSpec): boolean {
  return [...spec.containers, ...(spec.initContainers ?? [])].some(isGpuContainer);
}

/** The MNNVL group that the nearest annotation asks for: the clique's, its group's, or the set's. */
export function requestedMnnvlGroup(set: PodCliqueSet, clique: CliqueTemplate): string | undefined {
  const group = groupOf(set.spec.template, clique);
  const key = Annotation.mnnvlGroup;
  const name =
    clique.annotations?.[key] ?? group?.annotations?.[key] ?? set.metadata.annotations?.[key];
  return name && name !== mnnvlOptOut ? name : undefined;
}

/** The MNNVL group that a clique joins. Only cliques with GPUs join one. */
export function mnnvlGroupOf(set: PodCliqueSet, clique: CliqueTemplate): string | undefined {
  const name = requestedMnnvlGroup(set, clique);
  return name && usesGpus(clique.spec.podSpec) ? name : undefined;
}
