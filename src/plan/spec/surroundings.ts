/** What a pod is made from besides its own clique: its group's members, and the domains that it is packed into. */
import {
  byName,
  type DefaultedClique,
  type DefaultedTemplate,
  groupOf,
} from "../../api/defaults.ts";
import { type Pack, packOf } from "../../api/topology.ts";

export interface Surroundings {
  readonly set: Pack;
  readonly group: Pack;
  readonly clique: Pack;
  /** Equal for equal surroundings. The members of a group share it, so they change together. */
  readonly key: string;
}

export function surroundingsOf(template: DefaultedTemplate, clique: DefaultedClique): Surroundings {
  const holder = groupOf(template, clique);
  const [set, group] = [packOf(template.topologyConstraint), packOf(holder?.topologyConstraint)];
  const cliques = byName(template.cliques);
  const peers = (holder?.cliqueNames ?? [clique.name]).map((name) => [
    name,
    packOf(cliques.get(name)?.topologyConstraint),
  ]);
  const key = JSON.stringify([set, holder?.name, group, peers]);
  return { set, group, clique: packOf(clique.topologyConstraint), key };
}

/** The levels whose pods are more than one unit of an update. */
export const packLevels = ["set", "clique"] as const;
export type PackLevel = (typeof packLevels)[number];

/** Whether `latest` requires a domain at this level that pods made for `running` may not share. */
export function requiresMore(
  latest: Surroundings,
  running: Surroundings | undefined,
  level: PackLevel,
): boolean {
  const { required } = latest[level];
  return required !== undefined && running !== undefined && running[level].required !== required;
}
