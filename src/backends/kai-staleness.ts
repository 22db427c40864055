/**
 * KAI calls a PodGroup stale while some of its pods have a node and a subgroup has fewer such pods
 * than its minimum. After a grace period, 60 s by default, it evicts them all.
 */
import type { PodCliqueSet, PodGangSpec } from "../api/index.ts";
import { isObject } from "../api/json.ts";
import { formatDuration, parseDuration } from "../api/kubernetes/duration.ts";
import type { GangDraft, GangState, SchedulerWarning, StaleGangEviction } from "./backend.ts";

const graceKey = "kai.scheduler/staleness-grace-period";
export const graceFlag = "default-staleness-grace-period";

/** To KAI, any negative period means never. */
const never = -1000;

interface NamedPeriod {
  readonly path: string;
  readonly text: string;
  readonly period: number | undefined;
}

function namedPeriods(set: PodCliqueSet): NamedPeriod[] {
  const holders = [
    { path: "metadata", annotations: set.metadata.annotations },
    ...set.spec.template.cliques.map(({ annotations }, index) => ({
      path: `spec.template.cliques[${index}]`,
      annotations,
    })),
  ];
  return holders.flatMap(({ path, annotations }) => {
    const text = annotations?.[graceKey];
    if (text === undefined) return [];
    return { path: `${path}.annotations[${graceKey}]`, text, period: parseDuration(text) };
  });
}

function periodOf(set: PodCliqueSet): number {
  return namedPeriods(set).find(({ period }) => period !== undefined)?.period ?? never;
}

/** Only warnings: KAI ignores such a value too, and a set that has one must keep running. */
export function checkGracePeriod(set: PodCliqueSet): string[] {
  const inForce = periodOf(set);
  return namedPeriods(set).flatMap(({ path, text, period }) => {
    if (period === inForce) return [];
    const why =
      period === undefined
        ? "it is not a duration such as 5m"
        : `a set has one grace period, and ${formatDuration(inForce)} is named first`;
    return `${path}: ${JSON.stringify(text)} is ignored, because ${why}`;
  });
}

/** Spelt as Go does, so that KAI's own updates of the PodGroup leave it as it is. */
export function gracePeriodField(
  set: PodCliqueSet,
  eviction: StaleGangEviction | undefined,
): string | undefined {
  return eviction === "PerPodGroup" ? formatDuration(periodOf(set)) : undefined;
}

export function evictionWarning(
  eviction: StaleGangEviction | undefined,
): SchedulerWarning | undefined {
  const harm =
    "KAI evicts a gang that lacks a node, by default after 60s, despite terminationDelay";
  switch (eviction) {
    // What to do comes first, as a full status cuts its messages short.
    case "Enabled":
      return {
        reason: "GracePeriodUnsupported",
        message: `set --${graceFlag}=-1s on KAI's scheduler, or upgrade to KAI 0.17: ${harm}`,
      };
    case "Unknown":
      return {
        reason: "Forbidden",
        message: `let the operator list and watch KAI's PodGroup CRD and SchedulingShards: until then ${harm}`,
      };
    default:
      return undefined;
  }
}

/**
 * The gang with the minimums to ask of KAI. Where KAI evicts, a minimum that rises in a gang that
 * holds nodes would cost it those, so it rises only as its pods are bound.
 */
export function withSafeMinimums(gang: GangDraft, set: PodCliqueSet, state: GangState): GangDraft {
  const { eviction, bound, storedSpec } = state;
  const evicts =
    eviction === "PerPodGroup"
      ? periodOf(set) >= 0
      : eviction === "Enabled" || eviction === "Unknown";
  if (!evicts || ![...bound.values()].some((pods) => pods > 0)) return gang;

  const asked = storedMinimums(storedSpec);
  const packed = packedTogether(gang.spec);
  const podgroups = gang.spec.podgroups.map((podgroup) => {
    const { name, minReplicas } = podgroup;
    if (packed.has(name)) return podgroup;
    const reached = Math.max(asked.get(name) ?? 0, bound.get(name) ?? 0);
    return { ...podgroup, minReplicas: Math.min(minReplicas, reached) };
  });
  return { ...gang, spec: { ...gang.spec, podgroups } };
}

function storedMinimums(spec: unknown): Map<unknown, number> {
  const subGroups: unknown[] =
    isObject(spec) && Array.isArray(spec.subGroups) ? spec.subGroups : [];
  return new Map(subGroups.filter(isObject).map((it) => [it.name, Number(it.minMember ?? 0)]));
}

/** These must be placed at once: a first pod alone could take a domain too small for the rest. */
function packedTogether({
  podgroups,
  topologyConstraintGroupConfigs = [],
}: PodGangSpec): Set<string> {
  const minimums = new Map(podgroups.map((it) => [it.name, it.minReplicas]));
  const scopes = [
    ...podgroups.map((it) => ({ ...it, podGroupNames: [it.name] })),
    ...topologyConstraintGroupConfigs,
  ];
  return new Set(
    scopes.flatMap(({ topologyConstraint, podGroupNames }) => {
      const pods = podGroupNames.reduce((sum, name) => sum + (minimums.get(name) ?? 0), 0);
      return topologyConstraint?.packConstraint?.required && pods > 1 ? podGroupNames : [];
    }),
  );
}
