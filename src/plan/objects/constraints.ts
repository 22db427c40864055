/** The topology constraints of a gang's parts: each packs as the revision that it runs says. */
import type { TopologyConstraint } from "../../api/index.ts";
import { constraintsOf } from "../../api/topology.ts";
import { sameJson } from "../data/json.ts";
import type { CliqueContext } from "../spec/context.ts";
import type { ResolvedSpec } from "../spec/resolve.ts";
import type { PodTemplate } from "../spec/templates.ts";

export interface Constrained {
  readonly context: CliqueContext;
  /** What it makes pods from, if that is not the latest. */
  readonly template?: PodTemplate;
}

type Level = "set" | "group" | "clique";

function runsOtherPack(
  { context: { role, replica }, template }: Constrained,
  level: Level,
): boolean {
  if (!template || template === role.latest) return false;
  const { topology, set } = replica.resolved;
  // Without a binding left to read it by, a constraint that was removed ends at once.
  if (!topology.name && constraintsOf(set.spec.template).length === 0) return false;
  return !sameJson(template.surroundings[level], role.latest.surroundings[level]);
}

function inForce(
  latest: TopologyConstraint | undefined,
  part: Constrained | undefined,
  level: Level,
): TopologyConstraint | undefined {
  if (!part?.template || !runsOtherPack(part, level)) return latest;
  const pack = part.template.surroundings[level];
  return { spreadAcross: latest?.spreadAcross, ...((pack.required || pack.preferred) && { pack }) };
}

export function cliqueConstraint(part: Constrained): TopologyConstraint | undefined {
  return inForce(part.context.role.template.topologyConstraint, part, "clique");
}

export function groupConstraint(part: Constrained): TopologyConstraint | undefined {
  const { member } = part.context;
  return member && inForce(member.group.template.topologyConstraint, part, "group");
}

export function setConstraint(
  { set }: ResolvedSpec,
  parts: readonly Constrained[],
): TopologyConstraint | undefined {
  const behind = parts.find((part) => runsOtherPack(part, "set"));
  return inForce(set.spec.template.topologyConstraint, behind, "set");
}
