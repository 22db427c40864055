import { type DefaultedSet, membersOf } from "../../api/defaults.ts";
import { lastAppliedAnnotation } from "../../api/labels.ts";
import { pickKeys } from "../../plan/data/json.ts";
import { type Change, changesBetween } from "../../views/changes.ts";

/** The edits that are no part of a revision. */
export function otherChanges(before: DefaultedSet, after: DefaultedSet): Change[] {
  return changesBetween(restOf(before), restOf(after));
}

function restOf({ metadata, spec }: DefaultedSet): object {
  const members = membersOf(spec.template);
  const sizeless = { replicas: undefined, minAvailable: undefined };
  const cliques = spec.template.cliques.map((clique) => ({
    ...clique,
    labels: undefined,
    annotations: undefined,
    spec: { ...clique.spec, podSpec: undefined, ...(members.includes(clique) && sizeless) },
  }));
  const annotations = pickKeys(metadata.annotations, (key) => key !== lastAppliedAnnotation);
  return {
    metadata: { labels: metadata.labels ?? {}, annotations },
    spec: {
      ...spec,
      updateStrategy: { type: "RollingRecreate", ...spec.updateStrategy },
      template: { ...spec.template, priorityClassName: undefined, cliques },
    },
  };
}
