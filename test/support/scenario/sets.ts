import type { RollingUpdate } from "../../../src/api/index.ts";
import { clique, setOf } from "../cluster-sets.ts";

export interface Sizing {
  readonly minAvailable?: number;
  readonly rollingUpdate?: RollingUpdate;
}

/** The set `w`, with only the standalone clique `a`. */
export function cliqueSet(replicas: number, sizing: Sizing = {}) {
  return setOf("w", { cliques: [clique("a", replicas, sizing)] });
}

/** The set `w`, with only the group `x`, whose replicas have one pod each of `b` and `c`. */
export function groupSet(replicas: number, sizing: Sizing = {}) {
  const group = { name: "x", cliqueNames: ["b", "c"], replicas, ...sizing };
  return setOf("w", { cliques: [clique("b"), clique("c")], podCliqueScalingGroups: [group] });
}

/** The two things that an update paces, for tests that must hold for both. */
export const components = [
  { kind: "clique", build: cliqueSet, name: "w-0-a", role: "a", unitPods: 1 },
  { kind: "group", build: groupSet, name: "w-0-x", role: "b", unitPods: 2 },
] as const;
