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

export interface Clique {
  readonly name: string;
  readonly template: CliqueTemplate;
  /** Absent while it is missing or terminating. */
  readonly object: Stored<PodClique> | undefined;
  readonly replicas: number;
  readonly minimum: number;
  /** It is a member that was last given another size than the template's. */
  readonly resized: boolean;
  /** Only the live ones. */
  readonly pods: readonly Stored<Pod>[];
}

/** One replica of a group. */
export type Unit = readonly Clique[];

export interface Group {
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

/** Nothing, if the set is missing or terminating. */
export function readSetTree(view: ClusterView, name: string | undefined): SetTree | undefined {
  const set = view.all(podCliqueSets).find(({ metadata }) => metadata.name === name);
  if (set === undefined || set.metadata.deletionTimestamp) return undefined;
  const [allCliques, allGroups] = [view.all(podCliques), view.all(podCliqueScalingGroups)];
  // A pod under another hostname can't fill its index, and can't be mended.
  const livePods = view
    .all(pods)
    .filter((it) => isLive(it) && !isPlaceholder(it) && it.spec.hostname !== foreignHostname);
  const { cliques: roles, podCliqueScalingGroups: groups = [] } = set.spec.template;

  const childrenOf = <T extends Stored>(owner: Stored | undefined, objects: readonly T[]) =>
    objects.filter(
      (it) =>
        owner?.metadata.uid &&
        controllerUid(it) === owner.metadata.uid &&
        !it.metadata.deletionTimestamp,
    );
  const named = <T extends Stored>(name: string, objects: readonly T[]) =>
    objects.find(({ metadata }) => metadata.name === name);

  function cliqueOf(name: string, template: CliqueTemplate, owner: Stored | undefined): Clique {
    const object = named(name, childrenOf(owner, allCliques));
    const replicas = object?.spec.replicas ?? template.spec.replicas ?? 1;
    const given = object?.metadata.annotations?.[Annotation.templateReplicas];
    const resized =
      owner !== set && given !== undefined && Number(given) !== template.spec.replicas;
    const minimum = Math.min(replicas, (resized ? object : template)?.spec.minAvailable ?? 1);
    return {
      name,
      template,
      object,
      replicas,
      minimum,
      resized,
      pods: childrenOf(object, livePods),
    };
  }

  function groupOf(name: string, template: GroupTemplate): Group {
    const object = named(name, childrenOf(set, allGroups));
    const held = heldBy(object, object?.spec.replicas ?? template.replicas ?? 1);
    const replicas = held.length;
    const members = roles.filter((role) => template.cliqueNames.includes(role.name));
    // A group adopted from a set of another shape may hold cliques of roles that this one lacks.
    const indices = childrenOf(object, allCliques).flatMap(({ metadata }) => {
      const index = Number(metadata.labels?.[Label.groupReplicaIndex]);
      const isMember = members.some((role) => metadata.name === memberName(name, index, role.name));
      return isMember ? [index] : [];
    });
    const ranked = withGaps(held, replicas + Math.max(0, ...indices) + 1);
    const count = Math.max(replicas, ...indices.map((index) => ranked.indexOf(index) + 1));
    const units = ranked
      .slice(0, count)
      .map((index) =>
        members.map((role) => cliqueOf(memberName(name, index, role.name), role, object)),
      );
    const minimum = Math.min(replicas, (object?.spec ?? template).minAvailable ?? 1);
    const base = baseOf(object, held, minimum).map((index) => units[held.indexOf(index)] ?? []);
    return { name, template, object, replicas, minimum, indices: held, base, units };
  }

  const standalone = roles.filter(
    (role) => !groups.some((it) => it.cliqueNames.includes(role.name)),
  );
  const replicas = heldBy(set, set.spec.replicas ?? 0).map((index, rank) => {
    const nameOf = (part: { name: string }) => componentName(set.metadata.name, index, part.name);
    return {
      index,
      rank,
      standalone: standalone.map((role) => cliqueOf(nameOf(role), role, set)),
      groups: groups.map((group) => groupOf(nameOf(group), group)),
    };
  });
  return { set, replicas };
}

export function placesIn(tree: SetTree | undefined): Place[] {
  return (tree?.replicas ?? []).flatMap((replica) => {
    const within = { tree: tree as SetTree, replica };
    return [
      ...replica.standalone.map((clique) => ({ ...within, clique })),
      ...replica.groups.flatMap((group) =>
        group.units.flatMap((unit) => unit.map((clique) => ({ ...within, clique, group, unit }))),
      ),
    ];
  });
}

/** Whether the clique belongs to a group replica beyond the group's `replicas`. */
export function isExtra({ group, unit }: Place): boolean {
  return group !== undefined && unit !== undefined && group.units.indexOf(unit) >= group.replicas;
}

/** The cliques whose minimum makes up a replica's base gang. */
export function baseCliques({ standalone, groups }: Replica): Clique[] {
  return [...standalone, ...groups.flatMap((group) => group.base.flat())];
}

/** A standalone clique or a group. */
export type Component = Clique | Group;

export function componentsOf({ standalone, groups }: Replica): Component[] {
  return [...standalone, ...groups];
}

export function setNameOf(object: Stored): string | undefined {
  return object.kind === podCliqueSets.kind ? object.metadata.name : labelOf(object, Label.partOf);
}
