import type {
  DefaultedClique,
  DefaultedGroup,
  DefaultedSet,
  DefaultedTemplate,
} from "../defaults.ts";
import type { ClusterTopologyBinding } from "../index.ts";
import type { Settings } from "../settings.ts";

export interface CheckContext {
  /** The set as it was before this edit. */
  readonly previous?: DefaultedSet | undefined;
  readonly settings: Settings;
  /** Given at admission only. Without it, no rule depends on the cluster or on feature switches. */
  readonly bindings?: ReadonlyMap<string, ClusterTopologyBinding> | undefined;
  /** `bindings` are only those in the user's files, so it is no fault if the set's is not there. */
  readonly mayHaveOtherBindings?: boolean;
  /** Grove ran this set already, so what it could run draws at most a warning. */
  readonly takenOver?: boolean | undefined;
}

export const templatePath = "spec.template";

export type GroupAt = DefaultedGroup & { readonly path: string };
export type CliqueAt = DefaultedClique & { readonly path: string; readonly group?: GroupAt };

/** A set whose parts know their paths, and whose cliques know their groups. */
export interface SetParts {
  readonly set: DefaultedSet;
  readonly template: DefaultedTemplate & { readonly path: string };
  readonly groups: readonly GroupAt[];
  readonly cliques: readonly CliqueAt[];
}

export function partsOf(set: DefaultedSet): SetParts {
  const { template } = set.spec;
  const groups = (template.podCliqueScalingGroups ?? []).map((group, index) => ({
    ...group,
    path: `${templatePath}.podCliqueScalingGroups[${index}]`,
  }));
  const cliques = template.cliques.map((clique, index) => ({
    ...clique,
    path: `${templatePath}.cliques[${index}]`,
    group: groups.find((group) => group.cliqueNames.includes(clique.name)),
  }));
  return { set, template: { ...template, path: templatePath }, groups, cliques };
}
