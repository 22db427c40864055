import type { PodCliqueSet } from "../../src/api/index.ts";

/** What Helm 4 and Flux make of a custom resource: the tests of cli-utils' kstatus, in its order. */
export function kstatusOf({ metadata, status }: PodCliqueSet): "InProgress" | "Failed" | "Current" {
  const statusOf = (type: string) => status?.conditions?.find((it) => it.type === type)?.status;
  if ((status?.observedGeneration ?? metadata.generation) !== metadata.generation)
    return "InProgress";
  if (statusOf("Reconciling") === "True") return "InProgress";
  if (statusOf("Stalled") === "True") return "Failed";
  return (statusOf("Ready") ?? "True") === "True" ? "Current" : "InProgress";
}
