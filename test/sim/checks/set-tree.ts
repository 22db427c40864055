/** The checks' own reading of a cluster. It shares nothing with the planner but names and labels. */

import {
  type CliqueTemplate,
  type GroupTemplate,
  type PodClique,
  type PodCliqueScalingGroup,
  type PodCliqueSet,
  podCliqueScalingGroups,
  podCliqueSets,
  podCliques,
} from "../../../src/api/index.ts";
import { type Pod, pods } from "../../../src/api/kubernetes/index.ts";
import { Annotation, Label } from "../../../src/api/labels.ts";
import { componentName, memberName } from "../../../src/api/names.ts";
import { isPlaceholder } from "../../support/placeholders.ts";
import type { Stored } from "../model/kinds.ts";
import { labelOf } from "../world/damaged-metadata.ts";
import type { ClusterView } from "../world/knowledge.ts";
import { foreignHostname } from "../world/webhooks.ts";
import { controllerUid } from "../world/world.ts";
import { baseOf, heldBy, withGaps } from "./held-indices.ts";
import {
  cliqueTemplateOf,
  groupTemplateOf,
  membersRunBy,
  namedBy,
  recordsOf,
  roleKey,
  roleKeys,
  runLatestLayout,
} from "./layouts.ts";

/** Of a standalone clique or a group, while its set changes shape. */
interface Passing {
  /** The template no longer has it. */
  readonly removed?: boolean;
  /** It is new to its replica, and starts in a gang of its own. */
  readonly joining?: boolean;
}

export interface Clique extends Passing {
  readonly name: string;
  readonly template: CliqueTemplate;
  /** Absent while it is missing or terminating. */
  readonly object: Stored<PodClique> | undefined;
  readonly replicas: number;
  readonly minimum: number;
  /** It is a member that was last given another size than the template's. */
  readonly resized: boolean;
  /** Of a member: the cliques that its group replica is losing, which may carry the order to restart. */
  readonly formerPeers?: readonly Stored<PodClique>[];
  /** Of a member: a clique that its group replica runs is absent, be it one that the template has lost. */
  readonly lacksPeer?: boolean;
  /** Of a member: its group replica runs other members than the template's. */
  readonly regrouped?: boolean;
  /** Only the live ones. */
  readonly pods: readonly Stored<Pod>[];
}

/** One replica of a group. */
export type Unit = readonly Clique[];

export interface Group extends Passing {
  readonly name: string;
  readonly template: GroupTemplate;
  readonly object: Stored<PodCliqueScalingGroup> | undefined;
  readonly replicas: number;
  readonly minimum: number;
  /** Of its first `replicas` units. */
  readonly indices: readonly number[];
  readonly base: readonly Unit[];
  /** By rank. Those from `replicas` on are a surge, or are being scaled away. */
  readonly units: readonly Unit[];
}

export interface Replica {
  readonly index: number;
  /** How many replicas have a lower index. */
  readonly rank: number;
  /** It has the roles and the startup order of the newest revision. */
  readonly hasLatestLayout: boolean;
  /** A role that has left the template is gone in its turn, so it depends on the new ones. */
  readonly hasLostOldRole: boolean;
  readonly standalone: readonly Clique[];
  readonly groups: readonly Group[];
}

export interface SetTree {
  readonly set: Stored<PodCliqueSet>;
  readonly replicas: readonly Replica[];
}

/** Where a clique stands in its set. */
export interface Place {
  readonly tree: SetTree;
  readonly replica: Replica;
  readonly clique: Clique;
  readonly group?: Group;
  readonly unit?: Unit;
}

export function isLive({ metadata, status }: Stored<Pod>): boolean {
  return !metadata.deletionTimestamp && status?.phase !== "Failed";
}

/** Finds an owner's children among these objects, but for the terminating ones. */
function byOwner<T extends Stored>(objects: readonly T[]): (owner: Stored | undefined) => T[] {
  const children = new Map<string | undefined, T[]>();
  for (const object of objects) {
    const uid = controllerUid(object);
    if (!uid || object.metadata.deletionTimestamp) continue;
    if (!children.get(uid)?.push(object)) children.set(uid, [object]);
  }
  return (owner) => children.get(owner?.metadata.uid) ?? [];
}

/** Nothing, if the set is missing or terminating. */
export function readSetTree(view: ClusterView, name: string | undefined): SetTree | undefined {
  const set = view.all(podCliqueSets).find(({ metadata }) => metadata.name === name);
  if (set === undefined || set.metadata.deletionTimestamp) return undefined;
  const cliquesOf = byOwner(view.all(podCliques));
  const groupsOf = byOwner(view.all(podCliqueScalingGroups));
  // A pod under another hostname can't fill its index, and can't be mended.
  const podsOf = byOwner(
    view
      .all(pods)
      .filter((it) => isLive(it) && !isPlaceholder(it) && it.spec.hostname !== foreignHostname),
  );
  const { cliques: roles, podCliqueScalingGroups: groups = [] } = set.spec.template;

  const records = recordsOf(view, set);
  const named = <T extends Stored>(name: string, objects: readonly T[]) =>
    objects.find(({ metadata }) => metadata.name === name);

  function cliqueOf(name: string, template: CliqueTemplate, owner: Stored | undefined): Clique {
    const object = named(name, cliquesOf(owner));
    const replicas = object?.spec.replicas ?? template.spec.replicas ?? 1;
    const given = object?.metadata.annotations?.[Annotation.templateReplicas];
    const resized =
      owner !== set && given !== undefined && Number(given) !== template.spec.replicas;
    // A new minimum waits for a hold to end, and a higher one to be met.
    const [stored, wanted = 1] = [object?.spec.minAvailable, template.spec.minAvailable];
    const { paused, partition } = set?.spec.updateStrategy ?? {};
    const mayWait = resized || paused || partition;
    const minimum = Math.min(replicas, stored ?? wanted, mayWait && stored ? stored : wanted);
    return {
      name,
      template,
      object,
      replicas,
      minimum,
      resized,
      pods: podsOf(object),
    };
  }

  function groupOf(name: string, template: GroupTemplate, removed = false): Group {
    const object = named(name, groupsOf(set));
    const held = heldBy(object, object?.spec.replicas ?? template.replicas ?? 1);
    const replicas = held.length;
    const cliquesAt = (index: number) =>
      cliquesOf(object).filter(
        ({ metadata, spec }) => metadata.name === memberName(name, index, spec.roleName),
      );
    const membersAt = (index: number): Clique[] => {
      const existing = cliquesAt(index);
      const names = membersRunBy(existing, template.name, records) ?? template.cliqueNames;
      const formerPeers = existing.filter(({ spec }) => !names.includes(spec.roleName));
      const lacksPeer = names.some((it) => !existing.some(({ spec }) => spec.roleName === it));
      const regrouped = names.toSorted().join() !== template.cliqueNames.toSorted().join();
      return names.flatMap((member) => {
        const found = existing.find(({ spec }) => spec.roleName === member);
        const role =
          !removed &&
          template.cliqueNames.includes(member) &&
          roles.find((it) => it.name === member);
        const described = role || (found && cliqueTemplateOf(found, records));
        if (!described) return [];
        const clique = cliqueOf(memberName(name, index, member), described, object);
        const resized = clique.resized || !template.cliqueNames.includes(member);
        return Object.assign(clique, { resized, formerPeers, lacksPeer, regrouped });
      });
    };
    const indices = cliquesOf(object).flatMap(({ metadata }) => {
      const index = Number(metadata.labels?.[Label.groupReplicaIndex]);
      const isMember = cliquesAt(index).length > 0;
      return isMember ? [index] : [];
    });
    const ranked = withGaps(held, replicas + Math.max(0, ...indices) + 1);
    const count = Math.max(replicas, ...indices.map((index) => ranked.indexOf(index) + 1));
    const units = ranked.slice(0, count).map(membersAt);
    const minimum = Math.min(replicas, (object?.spec ?? template).minAvailable ?? 1);
    const base = baseOf(object, held, minimum).map((index) => units[held.indexOf(index)] ?? []);
    return { name, template, object, replicas, minimum, indices: held, base, units };
  }

  const standalone = roles.filter(
    (role) => !groups.some((it) => it.cliqueNames.includes(role.name)),
  );
  const replicas = heldBy(set, set.spec.replicas ?? 0).map((index, rank) => {
    const nameOf = (part: { name: string }) => componentName(set.metadata.name, index, part.name);
    const prefix = nameOf({ name: "" });
    const own = <T extends Stored>(objects: readonly T[]) =>
      objects.filter(({ metadata }) => metadata.name.startsWith(prefix));
    const roleOf = ({ metadata }: Stored) => metadata.name.slice(prefix.length);
    const objects = [...own(cliquesOf(set)), ...own(groupsOf(set))];
    const running = namedBy(Annotation.layout, objects, records);
    const previous = namedBy(Annotation.previousLayout, objects, records);
    const passing = <T extends Component>(declared: readonly T[], removed: readonly T[]): T[] =>
      [
        ...declared.filter((it) => it.object ?? running?.includes(roleKey(it.template)) !== false),
        ...removed,
      ].map((it) =>
        Object.assign(it, {
          removed: removed.includes(it),
          joining: previous?.includes(roleKey(it.template)) === false,
        }),
      );
    const others = <T extends Stored>(found: readonly T[], declared: readonly { name: string }[]) =>
      own(found).filter((it) => !declared.some(({ name }) => name === roleOf(it)));
    const present = [
      ...roleKeys(set.spec.template),
      ...objects
        .filter(({ metadata }) => !metadata.deletionTimestamp)
        .map((it) => roleKey({ ...it.spec, name: roleOf(it) })),
    ];
    return {
      index,
      rank,
      hasLatestLayout: runLatestLayout(objects, records),
      hasLostOldRole: previous?.some((role) => !present.includes(role)) ?? false,
      standalone: passing(
        standalone.map((role) => cliqueOf(nameOf(role), role, set)),
        others(cliquesOf(set), standalone).map((it) =>
          cliqueOf(it.metadata.name, cliqueTemplateOf(it, records), set),
        ),
      ),
      groups: passing(
        groups.map((group) => groupOf(nameOf(group), group)),
        others(groupsOf(set), groups).map((it) =>
          groupOf(it.metadata.name, groupTemplateOf(roleOf(it), it, records), true),
        ),
      ),
    };
  });
  return { set, replicas };
}

export function placesIn(tree: SetTree | undefined): Place[] {
  if (tree === undefined) return [];
  const places: Place[] = [];
  for (const replica of tree.replicas) {
    for (const clique of replica.standalone) places.push({ tree, replica, clique });
    for (const group of replica.groups)
      for (const unit of group.units)
        for (const clique of unit) places.push({ tree, replica, clique, group, unit });
  }
  return places;
}

/** Whether the clique belongs to a group replica beyond the group's `replicas`. */
export function isExtra({ group, unit }: Place): boolean {
  return group !== undefined && unit !== undefined && group.units.indexOf(unit) >= group.replicas;
}

/** The cliques whose minimum makes up a replica's base gang. */
export function baseCliques(replica: Replica, joining = false): Clique[] {
  return componentsOf(replica)
    .filter((it) => Boolean(it.joining) === joining)
    .flatMap((it) => ("units" in it ? it.base.flat() : it));
}

/** A standalone clique or a group. */
export type Component = Clique | Group;

export function componentsOf({ standalone, groups }: Replica): Component[] {
  return [...standalone, ...groups];
}

export function setNameOf(object: Stored): string | undefined {
  return object.kind === podCliqueSets.kind ? object.metadata.name : labelOf(object, Label.partOf);
}
