/** The roles to show for a replica: those of the revision that it runs, which may not be the template's. */
import { type DefaultedGroup, type DefaultedTemplate, standaloneIn } from "../../api/defaults.ts";
import { Annotation } from "../../api/labels.ts";
import { distinct } from "../../plan/data/collections.ts";
import type { RevisionRecord } from "../../plan/snapshot/record.ts";
import type { GroupReplicaNode, ReplicaNode } from "../../plan/snapshot/tree.ts";
import { layoutName, layoutOf } from "../../plan/spec/layouts.ts";

export interface ReplicaRoles {
  readonly standalone: readonly string[];
  readonly groups: readonly DefaultedGroup[];
  /** New roles, which the replica can do without while it has all its old ones. */
  readonly optional: readonly string[];
}

function componentsIn(template: DefaultedTemplate): string[] {
  const groups = template.podCliqueScalingGroups ?? [];
  return [...standaloneIn(template), ...groups.map(({ name }) => name)];
}

/** `records` are newest first. */
export function rolesOfReplica(
  template: DefaultedTemplate,
  records: readonly RevisionRecord[],
  node: ReplicaNode | undefined,
): ReplicaRoles {
  const views = [
    ...[...(node?.cliques.values() ?? [])].flatMap((it) => it.clique ?? []),
    ...[...(node?.groups.values() ?? [])].flatMap((it) => it.group ?? []),
  ];
  const recordOf = (layouts: readonly (string | undefined)[]): RevisionRecord | undefined =>
    records.find((it) => layouts.includes(layoutName(it)));
  const running = recordOf(views.map(layoutOf));
  const wanted = running && running !== records[0] ? running.template : template;
  const templates = [template, ...records.map((it) => it.template)];
  const standalone = distinct(templates.flatMap(standaloneIn)).filter(
    (name) => standaloneIn(wanted).includes(name) || node?.cliques.get(name)?.clique,
  );
  const groups = templates
    .flatMap((it) => it.podCliqueScalingGroups ?? [])
    .filter((group, at, all) => all.findIndex(({ name }) => name === group.name) === at)
    .filter(
      ({ name }) =>
        wanted.podCliqueScalingGroups?.some((it) => it.name === name) ||
        node?.groups.get(name)?.group,
    );
  const names = [...standalone, ...groups.map(({ name }) => name)];
  const previous = recordOf(views.map((it) => it.annotations[Annotation.previousLayout]));
  const old = previous ? componentsIn(previous.template) : names;
  const intact = old.every((name) => names.includes(name));
  return { standalone, groups, optional: intact ? names.filter((it) => !old.includes(it)) : [] };
}

export function membersOfReplica(
  group: DefaultedGroup,
  records: readonly RevisionRecord[],
  cliques: GroupReplicaNode["cliques"] | undefined,
): readonly string[] {
  const running = records.find(({ cliqueHashes }) =>
    [...(cliques ?? [])].some(([name, { clique }]) => clique && clique.hash === cliqueHashes[name]),
  );
  const groups = running?.template.podCliqueScalingGroups;
  return (groups?.find(({ name }) => name === group.name) ?? group).cliqueNames;
}
