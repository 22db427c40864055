/**
 * Rebuilds a deleted revision that alone had a role which still runs. Without one, that role would
 * be dropped from every set replica at once, and not repaired where it is held.
 */

import {
  byName,
  type DefaultedClique,
  type DefaultedGroup,
  type DefaultedTemplate,
} from "../../api/defaults.ts";
import { Annotation, wholeNumber } from "../../api/labels.ts";
import { withoutPrefix } from "../../api/names.ts";
import { distinct } from "../data/collections.ts";
import type { RevisionRecord } from "../snapshot/record.ts";
import { firstScaledOf, hasRole, type SetShape, shapeAcross } from "../snapshot/shape.ts";
import { declaredSize } from "../snapshot/sizes.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import { cliquesIn, type GroupReplicaNode, type ReplicaNode } from "../snapshot/tree.ts";
import { childOf, type GroupView, type LabelledView } from "../snapshot/views.ts";
import { firstLayout, layoutName } from "../spec/layouts.ts";
import { removedHash } from "../spec/roles.ts";
import { hashOf } from "../spec/templates.ts";
import {
  cliqueSettingsOf,
  groupSettingsOf,
  podContentOf,
  type RunningClique,
  sharingOf,
} from "./lost-role.ts";
import { holdsContent } from "./revision.ts";

/** A standalone clique, or the members of one replica of a group. */
type Unit = readonly [RunningClique, ...RunningClique[]];

/** `latest` is the record of the set's template, stored or not. Undefined if no role lacks a record. */
export function rebuildRevision(
  snapshot: Snapshot,
  latest: RevisionRecord,
): RevisionRecord | undefined {
  const { set, tree, revisions } = snapshot;
  const records = revisions.flatMap(({ record }) => record ?? []);
  const shape = shapeAcross(set.name, [latest, ...records]);
  for (const replica of tree.replicas.values()) {
    const units = unitsIn(snapshot, replica);
    const lost = units.filter((unit) => isLost(unit, shape, records));
    const [first] = lost;
    if (!first) continue;
    const chosen = onePerRole([...lost, ...units]);
    const template = templateOf(snapshot, replica, chosen, shape, records);
    const cliqueHashes = Object.fromEntries(chosen.flat().map((it) => [it.name, it.view.hash]));
    const layout = layoutRunBy(first[0].group?.view ?? first[0].view);
    // Holds and routing labels go by the name that it had.
    const { currentRevision = "" } = set.status ?? {};
    const wasCurrent = !revisions.some(({ name }) => name === currentRevision);
    return {
      ...latest,
      generationHash:
        (wasCurrent && withoutPrefix(set.name, currentRevision)) ||
        hashOf(JSON.stringify([cliqueHashes, layout])),
      cliqueHashes,
      layout: layout === firstLayout ? undefined : layout,
      firstScaled: firstScaledOf(records, template),
      template,
    };
  }
  return undefined;
}

function unitsIn({ set }: Snapshot, replica: ReplicaNode): Unit[] {
  const running = (
    { cliques }: GroupReplicaNode,
    group?: RunningClique["group"],
  ): RunningClique[] =>
    [...cliques].flatMap(([name, node]) => {
      const view = childOf(group?.view ?? set, node.clique);
      return view && view.hash !== removedHash ? { name, view, node, replica, group } : [];
    });
  const groupReplicas = [...replica.groups].flatMap(([name, { group, replicas }]) => {
    const view = childOf(set, group);
    return view ? replicas.values().map((it) => running(it, { name, view })) : [];
  });
  return [...running(replica).map((it) => [it]), ...groupReplicas].flatMap(([first, ...rest]) =>
    first ? [[first, ...rest] as const] : [],
  );
}

/** A stray object, such as a copy that someone made, belongs to a layout or to peers that are on record. */
function isLost(unit: Unit, shape: SetShape, records: readonly RevisionRecord[]): boolean {
  const [{ group, view }] = unit;
  if (unit.every(({ name }) => hasRole(shape, { group: group?.name, clique: name }))) return false;
  return group && hasRole(shape, { group: group.name })
    ? !unit.some((clique) => recordedClique(clique, records))
    : !records.some((it) => layoutName(it) === layoutRunBy(group?.view ?? view));
}

function layoutRunBy({ annotations }: LabelledView): string {
  return annotations[Annotation.previousLayout] ?? annotations[Annotation.layout] ?? firstLayout;
}

/** A group has many replicas, and a clique that moves into or out of one runs in both places. */
function onePerRole(units: readonly Unit[]): Unit[] {
  const taken = new Set<string>();
  return units.filter((unit) => {
    const keys = unit.flatMap(({ name, group }) => [name, ...(group ? [`${group.name}/`] : [])]);
    if (keys.some((key) => taken.has(key))) return false;
    for (const key of keys) taken.add(key);
    return true;
  });
}

function recordedClique(
  { name, view }: RunningClique,
  records: readonly RevisionRecord[],
): DefaultedClique | undefined {
  const record = records.find(({ cliqueHashes }) => cliqueHashes[name] === view.hash);
  return byName(record?.template.cliques).get(name);
}

/** What the objects don't tell is as in the set's template, so that it rolls no role that is kept. */
function templateOf(
  snapshot: Snapshot,
  replica: ReplicaNode,
  units: readonly Unit[],
  shape: SetShape,
  records: readonly RevisionRecord[],
): DefaultedTemplate {
  const { set } = snapshot.review;
  const { template } = set.spec;
  const all = units.flat();
  const removed = all.filter((it) => !hasRole(shape, { group: it.group?.name, clique: it.name }));
  const roles = new Map([...cliquesIn(replica)].map(({ clique: it }) => [it?.name, it?.address]));

  const cliqueOf = (clique: RunningClique): DefaultedClique => {
    const { name, view } = clique;
    const known = recordedClique(clique, records) ?? byName(template.cliques).get(name);
    const { labels, annotations, podSpec } =
      known && holdsContent(set, known, view)
        ? { ...known, podSpec: known.spec.podSpec }
        : podContentOf(clique);
    const { roleName = "", replicas = 1, minAvailable = 1, autoScalingConfig: scaling } = view.spec;
    const awaited = distinct(view.spec.startsAfter ?? []).map((it) => roles.get(it)?.clique);
    return {
      ...(known ?? cliqueSettingsOf(snapshot, clique)),
      name,
      labels,
      annotations,
      spec: {
        roleName,
        replicas: declaredSize(view) ?? replicas,
        minAvailable,
        autoScalingConfig: scaling && { minReplicas: minAvailable, ...scaling },
        startsAfter: all.map((it) => it.name).filter((it) => awaited.includes(it)),
        podSpec,
      },
    };
  };
  const groupOf = (name: string, view: GroupView, members: Unit): DefaultedGroup => {
    const known = byName(template.podCliqueScalingGroups).get(name);
    const place = (member: RunningClique): number =>
      wholeNumber(member.view.annotations[Annotation.groupPodIndexOffset]) ??
      view.spec.cliqueNames.indexOf(member.name);
    const leaving = members.filter((it) => !known || removed.includes(it));
    return {
      ...(known ?? groupSettingsOf(snapshot, members[0], view)),
      name,
      cliqueNames: members.toSorted((a, b) => place(a) - place(b)).map((it) => it.name),
      replicas: declaredSize(view) ?? view.spec.replicas ?? 1,
      minAvailable: view.spec.minAvailable ?? 1,
      resourceSharing: sharingOf(snapshot, "group", leaving, known?.resourceSharing),
    };
  };
  const gang = [...replica.gangs.values()].find((it) => it.gang)?.gang;
  return {
    ...template,
    cliqueStartupType: "CliqueStartupTypeExplicit",
    priorityClassName: gang ? gang.spec.priorityClassName : template.priorityClassName,
    cliques: all.map(cliqueOf),
    podCliqueScalingGroups: units.flatMap((unit) => {
      const [{ group }] = unit;
      return group ? groupOf(group.name, group.view, unit) : [];
    }),
    resourceSharing: sharingOf(snapshot, "set", removed, template.resourceSharing),
  };
}
