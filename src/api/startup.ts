import type { DefaultedClique, DefaultedSet, DefaultedTemplate } from "./defaults.ts";

/** The cliques of the template that this one starts after. */
export function dependenciesOf(set: DefaultedSet, clique: DefaultedClique): readonly string[] {
  return dependenciesIn(set.spec.template, clique);
}

export function dependenciesIn(
  { cliques, cliqueStartupType }: DefaultedTemplate,
  clique: DefaultedClique,
): readonly string[] {
  switch (cliqueStartupType) {
    case "CliqueStartupTypeAnyOrder":
      return [];
    case "CliqueStartupTypeExplicit":
      return clique.spec.startsAfter ?? [];
    case "CliqueStartupTypeInOrder": {
      const before = cliques[cliques.indexOf(clique) - 1];
      return before ? [before.name] : [];
    }
  }
}
