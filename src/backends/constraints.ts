import type { Fault } from "../api/findings.ts";
import type { PodCliqueSet } from "../api/index.ts";

/** The path of every topology constraint in a set. */
export function constraintPaths(set: PodCliqueSet): readonly string[] {
  const { template } = set.spec;
  const holders = [
    { path: "spec.template", holder: template },
    ...(template.podCliqueScalingGroups ?? []).map((holder, index) => ({
      path: `spec.template.podCliqueScalingGroups[${index}]`,
      holder,
    })),
    ...template.cliques.map((holder, index) => ({
      path: `spec.template.cliques[${index}]`,
      holder,
    })),
  ];
  return holders
    .filter(({ holder }) => holder.topologyConstraint)
    .map(({ path }) => `${path}.topologyConstraint`);
}

export function refuseConstraints(set: PodCliqueSet, scheduler: string): readonly Fault[] {
  return constraintPaths(set).map((path) => ({
    path,
    type: "Invalid",
    message: `${scheduler} does not support topology constraints; remove this one, or use kai-scheduler or default-scheduler with gangScheduling`,
  }));
}
