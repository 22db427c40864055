import { podCliques } from "../../api/index.ts";
import type { PodSpec } from "../../api/kubernetes/index.ts";
import { parseQuantity } from "../../api/kubernetes/quantity.ts";
import { startupNames } from "../../api/names.ts";
import { type LoadedSet, objectsOf } from "../../cli/cluster/load.ts";
import { isSidecar } from "../../placement/requests.ts";
import { leastStartupMemory } from "../../plan/objects/startup-resources.ts";
import type { Cause } from "./cause.ts";

/** It does not say which container it means. */
const overMaximum = /maximum memory usage per (Container|Pod) is (\S+), but/g;

/** The cause of a refusal, if it shows a LimitRange that leaves the init container too little. */
export function startupMemoryCause(
  evidence: string,
  loaded: LoadedSet,
  flags: string,
): Cause | undefined {
  const waiting = objectsOf(loaded, podCliques).filter(({ spec }) => spec.startsAfter?.length);
  const tooLow = [...evidence.matchAll(overMaximum)].some(([, scope, maximum]) =>
    waiting.some(({ spec }) => {
      const beside = scope === "Pod" ? sidecarLimits(spec.podSpec) : [];
      const needed = [leastStartupMemory, ...beside].map((it) => parseQuantity(it) ?? 0);
      return needed.reduce((sum, it) => sum + it) > (parseQuantity(maximum) ?? Infinity);
    }),
  );
  if (!tooLow) return undefined;
  return {
    code: "WriteRefused",
    summary: `A LimitRange leaves too little memory for ${startupNames.container}, which holds the startup order`,
    evidence,
    advice: `It needs ${leastStartupMemory}, beside the pod's sidecars. Raise the LimitRange's maximum. The operator keeps trying.`,
    command: `kubectl describe limitrange${flags}`,
  };
}

function sidecarLimits({ initContainers = [] }: PodSpec): unknown[] {
  return initContainers.filter(isSidecar).map(({ resources }) => resources?.limits?.memory);
}
