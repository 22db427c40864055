/** Which roles a replica is meant to have while its set changes shape, by the revisions on record. */
import type {
  CliqueTemplate,
  GroupTemplate,
  PodClique,
  PodCliqueScalingGroup,
  RollingUpdate,
  SetTemplate,
} from "../../../src/api/index.ts";
import { controllerRevisions } from "../../../src/api/kubernetes/index.ts";
import { Annotation, Label } from "../../../src/api/labels.ts";
import { decodeRecord, type RevisionRecord } from "../../../src/plan/snapshot/record.ts";
import type { Stored } from "../model/kinds.ts";
import { annotationOf } from "../world/damaged-metadata.ts";
import type { ClusterView } from "../world/knowledge.ts";
import { controllerUid } from "../world/world.ts";

const decoded = new WeakMap<object, RevisionRecord | undefined>();

/** Newest first. */
export function recordsOf(view: ClusterView, set: Stored): RevisionRecord[] {
  return view
    .all(controllerRevisions)
    .filter((it) => controllerUid(it) === set.metadata.uid)
    .sort((a, b) => Number(b.revision) - Number(a.revision))
    .flatMap((it) => {
      if (!decoded.has(it)) decoded.set(it, decodeRecord(it.data));
      return decoded.get(it) ?? [];
    });
}

/** A clique and a group of one name are different roles. */
export function roleKey(role: CliqueTemplate | GroupTemplate): string {
  return "cliqueNames" in role ? `group ${role.name}` : role.name;
}

export function roleKeys({ cliques, podCliqueScalingGroups: groups = [] }: SetTemplate) {
  const members = groups.flatMap((it) => it.cliqueNames);
  return [...cliques.filter(({ name }) => !members.includes(name)), ...groups].map(roleKey);
}

/** The components of the layout that these objects name in that annotation. */
export function namedBy(
  key: string,
  objects: readonly Stored[],
  records: readonly RevisionRecord[],
): string[] | undefined {
  const unmarked = key === Annotation.layout ? "first" : undefined;
  const names = objects.map((it) => it.metadata.annotations?.[key] ?? unmarked);
  const record = records.find(({ layout = "first" }) => names.includes(layout));
  return record && roleKeys(record.template);
}

export function runLatestLayout(
  objects: readonly Stored[],
  [latest]: readonly RevisionRecord[],
): boolean {
  return objects.every((it) => it.metadata.annotations?.[Annotation.layout] === latest?.layout);
}

/** The members of the revision that the clique which restarted last was made from. */
export function membersRunBy(
  cliques: readonly Stored<PodClique>[],
  group: string,
  records: readonly RevisionRecord[],
): readonly string[] | undefined {
  const incarnation = (it: Stored) => Number(annotationOf(it, Annotation.incarnation) ?? 0);
  const [lead] = cliques.toSorted((a, b) => incarnation(b) - incarnation(a));
  const hash = lead?.metadata.labels?.[Label.templateHash];
  const record = records.find((it) => hash && it.cliqueHashes[lead.spec.roleName] === hash);
  return record?.template.podCliqueScalingGroups?.find(({ name }) => name === group)?.cliqueNames;
}

/** A role that has left the template is described by its own object. */
export function cliqueTemplateOf(
  { metadata, spec }: Stored<PodClique>,
  records: readonly RevisionRecord[],
): CliqueTemplate {
  const { rollingUpdate } =
    records.flatMap((it) => it.template.cliques).find((it) => it.name === spec.roleName) ?? {};
  return {
    name: spec.roleName,
    annotations: metadata.annotations,
    rollingUpdate: surgeOf(rollingUpdate),
    spec,
  };
}

export function groupTemplateOf(
  name: string,
  { spec }: Stored<PodCliqueScalingGroup>,
  records: readonly RevisionRecord[],
): GroupTemplate {
  const { restartPolicy, maxGroupRestarts, rollingUpdate } =
    records
      .flatMap((it) => it.template.podCliqueScalingGroups ?? [])
      .find((it) => it.name === name) ?? {};
  return { name, restartPolicy, maxGroupRestarts, rollingUpdate: surgeOf(rollingUpdate), ...spec };
}

/** An update that was open on a role when it was removed keeps its units in flight. */
function surgeOf({ maxSurge, maxUnavailable }: RollingUpdate = {}): RollingUpdate {
  return { maxSurge, maxUnavailable };
}
