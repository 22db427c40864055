import type { DefaultedSet } from "../../api/defaults.ts";
import { lastAppliedAnnotation } from "../../api/labels.ts";
import { pickKeys } from "../../plan/data/json.ts";
import { type Change, changesBetween } from "../report/changes.ts";

/** The edits that are no part of any pod's template. */
export function otherChanges(before: DefaultedSet, after: DefaultedSet): Change[] {
  return changesBetween(restOf(before), restOf(after));
}

function restOf({ metadata, spec }: DefaultedSet): object {
  const cliques = spec.template.cliques.map((clique) => ({
    ...clique,
    labels: undefined,
    annotations: undefined,
    spec: { ...clique.spec, podSpec: undefined },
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
