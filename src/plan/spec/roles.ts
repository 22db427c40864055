/** The cliques and groups of one revision, with the versions of them that may still be running. */
import type {
  DefaultedClique,
  DefaultedGroup,
  DefaultedSet,
  DefaultedTemplate,
} from "../../api/defaults.ts";
import { mnnvlGroupOf } from "../../api/mnnvl.ts";
import { dependenciesOf } from "../../api/startup.ts";
import { sumOf } from "../data/collections.ts";
import type { RevisionRecord } from "../snapshot/record.ts";
import type { GroupRole, Role } from "./resolve.ts";
import { mergedOrder } from "./startup-order.ts";
import { type CliqueRevision, memberSizes, recordedTemplate } from "./templates.ts";

export type ComponentRole = Role | GroupRole;

export function isGroup(role: ComponentRole): role is GroupRole {
  return "members" in role;
}

export interface Roles {
  readonly roles: ReadonlyMap<string, Role>;
  readonly standalone: readonly Role[];
  readonly groups: readonly GroupRole[];
}

/** A group as an earlier revision had it, if that had other members or packed them otherwise. */
export interface FormerGroup {
  readonly role: GroupRole;
  /** For each of its members. */
  readonly revisions: readonly CliqueRevision[];
}

/** What a set's roles are read against. */
export interface History {
  /** Newest first. */
  readonly records: readonly RevisionRecord[];
  readonly stable: RevisionRecord;
  editedAt(clique: string): number | undefined;
}

/** The hash of a member that its group no longer has. No pod is made with it. */
export const removedHash = "removed";

export function withTemplate(set: DefaultedSet, template: DefaultedTemplate): DefaultedSet {
  return { ...set, spec: { ...set.spec, template } };
}

/** `record` is that of the set's template. */
export function rolesOf(set: DefaultedSet, record: RevisionRecord, history: History): Roles {
  const { cliques, podCliqueScalingGroups: templates = [] } = set.spec.template;
  const awaited = awaitedIn([set, ...history.records.map((it) => withTemplate(set, it.template))]);
  const order = mergedOrder([set.spec.template, ...history.records.map((it) => it.template)]);
  const make = (of: DefaultedSet, clique: DefaultedClique, from: RevisionRecord): Role => ({
    ...roleOf(of, clique, from, history),
    dependencies: dependenciesOf(of, clique).filter((it) => order.get(clique.name)?.has(it)),
    awaited: awaited.has(clique.name),
  });
  const roles = new Map(cliques.map((it) => [it.name, make(set, it, record)]));
  const groups = templates.map((template): GroupRole => {
    const group = groupOf(
      template,
      template.cliqueNames.flatMap((name) => roles.get(name) ?? []),
    );
    const former = history.records.toReversed().flatMap((old): [string, FormerGroup][] => {
      const found = formerGroup(group, old, (it) => make(withTemplate(set, old.template), it, old));
      if (!found) return [];
      // A deleted namesake's record, or a rebuilt one, may give our hash to a clique with other peers.
      const clashes = (name: string): boolean =>
        old.cliqueHashes[name] === record.cliqueHashes[name];
      return found.role.members
        .filter(({ name }) => !clashes(name))
        .map(({ name }) => [versionKey(name, old.cliqueHashes[name]), found]);
    });
    return { ...group, former: new Map(former) };
  });
  const members = new Set(groups.flatMap((it) => it.members));
  return { roles, standalone: [...roles.values()].filter((it) => !members.has(it)), groups };
}

export function versionKey(clique: string, hash = ""): string {
  return `${clique} ${hash}`;
}

/** Undefined if that revision gives the group the template's members, packed alike. */
export function formerIn({ former }: GroupRole, record: RevisionRecord): FormerGroup | undefined {
  return Object.entries(record.cliqueHashes)
    .map(([clique, hash]) => former.get(versionKey(clique, hash)))
    .find((it) => it !== undefined);
}

/** What a revision says of a role, or the latest if it does not have it. */
export function revisionIn(
  record: RevisionRecord,
  { template, latest, byHash }: Pick<Role, "template" | "latest" | "byHash">,
): CliqueRevision {
  return {
    template: byHash.get(record.cliqueHashes[template.name] ?? "") ?? latest,
    size: memberSizes(record.template)[template.name] ?? template.spec,
  };
}

export function podsOf(roles: readonly Role[]): number {
  return sumOf(roles, (role) => role.template.spec.replicas);
}

function awaitedIn(sets: readonly DefaultedSet[]): Set<string> {
  return new Set(
    sets.flatMap((set) => set.spec.template.cliques.flatMap((it) => dependenciesOf(set, it))),
  );
}

function groupOf(template: DefaultedGroup, members: readonly Role[]): GroupRole {
  const { name } = template;
  return { name, template, members, pods: podsOf(members), former: new Map() };
}

function formerGroup(
  group: GroupRole,
  record: RevisionRecord,
  recordedRole: (clique: DefaultedClique) => Role,
): FormerGroup | undefined {
  const { cliques, podCliqueScalingGroups } = record.template;
  const { cliqueNames: names = [], resourceSharing } =
    podCliqueScalingGroups?.find(({ name }) => name === group.name) ?? {};
  const surroundings = group.members[0]?.latest.surroundings;
  const key = recordedTemplate(record, names[0] ?? "")?.surroundings.key;
  if (!surroundings || key === undefined || key === surroundings.key) return undefined;
  const recorded = names.flatMap((name) =>
    cliques.filter((it) => it.name === name).map(recordedRole),
  );
  const members = recorded.map((old): Role => {
    const kept = group.members.find(({ name }) => name === old.name);
    if (kept) return { ...kept, dependencies: old.dependencies };
    return { ...old, latest: { ...old.latest, hash: removedHash, surroundings } };
  });
  return {
    role: groupOf({ ...group.template, cliqueNames: names, resourceSharing }, members),
    revisions: recorded.map((it) => ({ template: it.latest, size: it.template.spec })),
  };
}

function roleOf(
  set: DefaultedSet,
  clique: DefaultedClique,
  record: RevisionRecord,
  { records, stable, editedAt }: History,
): Omit<Role, "awaited" | "dependencies"> {
  const { name } = clique;
  const latest = recordedTemplate(record, name);
  if (!latest) throw new Error(`revision ${record.generationHash} lacks the clique ${name}`);
  const versions = [...records.flatMap((it) => recordedTemplate(it, name) ?? []), latest];
  const byHash = new Map(versions.map((version) => [version.hash, version]));
  const specIn = ({ template }: RevisionRecord): DefaultedClique["spec"] | undefined =>
    template.cliques.find((it) => it.name === name)?.spec;
  return {
    name,
    template: clique,
    latest,
    stable: revisionIn(stable, { template: clique, latest, byHash }),
    byHash,
    minimums: new Set(records.flatMap((it) => specIn(it)?.minAvailable ?? [])),
    editedAt: editedAt(name),
    mnnvlGroup: mnnvlGroupOf(set, clique),
  };
}
