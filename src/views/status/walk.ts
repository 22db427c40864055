import type { CliqueReport, PodReport, ReplicaReport } from "./report.ts";

interface Whole {
  readonly replicas: readonly ReplicaReport[];
}

/** Every clique of a set or a group, grouped ones too. */
export function cliquesOf({ replicas }: Whole): CliqueReport[] {
  return replicas.flatMap(({ cliques, groups }) => [...cliques, ...groups.flatMap(cliquesOf)]);
}

export function podsOf(whole: Whole): PodReport[] {
  return cliquesOf(whole).flatMap((clique) => clique.pods);
}

export function failedPodsOf(whole: Whole): PodReport[] {
  return cliquesOf(whole).flatMap((clique) => clique.failedPods);
}

export function isLive({ state }: PodReport): boolean {
  return state !== "Terminating" && state !== "Stopped";
}

export function missingPods(clique: CliqueReport): number {
  return Math.max(0, clique.desiredPods - clique.pods.filter(isLive).length);
}
