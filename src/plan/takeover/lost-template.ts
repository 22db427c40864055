/** The template of a rebuilt revision. What no object tells is as in the set's, so that no kept role rolls for it. */

import {
  byName,
  type DefaultedClique,
  type DefaultedGroup,
  type DefaultedTemplate,
} from "../../api/defaults.ts";
import { Annotation, wholeNumber } from "../../api/labels.ts";
import type { RevisionRecord } from "../snapshot/record.ts";
import type { SetShape } from "../snapshot/shape.ts";
import { declaredSize } from "../snapshot/sizes.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import { cliquesIn } from "../snapshot/tree.ts";
import {
  cliqueSettingsOf,
  groupSettingsOf,
  isIn,
  podContentOf,
  type RunningClique,
  sharingOf,
} from "./lost-role.ts";
import { holdsContent } from "./revision.ts";

/** A standalone clique, or the members of one replica of a group. */
export type Unit = readonly [RunningClique, ...RunningClique[]];

export function recordedClique(
  { name, view }: RunningClique,
  records: readonly RevisionRecord[],
): DefaultedClique | undefined {
  const record = records.find(({ cliqueHashes }) => cliqueHashes[name] === view.hash);
  return byName(record?.template.cliques).get(name);
}

/** `units` has one for each role, and `shape` the roles that are known without them. */
export function templateOf(
  snapshot: Snapshot,
  units: readonly Unit[],
  shape: SetShape,
  records: readonly RevisionRecord[],
): DefaultedTemplate {
  const { template } = snapshot.review.set.spec;
  const cliques = units.flat();
  const names = cliques.map(({ name }) => name);
  const removed = cliques.filter((it) => !isIn(shape, it));
  const gang = [...(cliques[0]?.replica.gangs.values() ?? [])].find((it) => it.gang)?.gang;
  return {
    ...template,
    cliqueStartupType: "CliqueStartupTypeExplicit",
    priorityClassName: gang ? gang.spec.priorityClassName : template.priorityClassName,
    cliques: cliques.map((it) => cliqueOf(snapshot, it, names, records)),
    podCliqueScalingGroups: units.flatMap((it) => groupOf(snapshot, it, removed) ?? []),
    resourceSharing: sharingOf(snapshot, "set", removed, template.resourceSharing),
  };
}

function cliqueOf(
  snapshot: Snapshot,
  clique: RunningClique,
  roles: readonly string[],
  records: readonly RevisionRecord[],
): DefaultedClique {
  const { set } = snapshot.review;
  const { name, view, replica } = clique;
  const known = recordedClique(clique, records) ?? byName(set.spec.template.cliques).get(name);
  const { labels, annotations, podSpec } =
    known && holdsContent(set, known, view)
      ? { ...known, podSpec: known.spec.podSpec }
      : podContentOf(clique);
  const { roleName = "", replicas = 1, minAvailable = 1, autoScalingConfig: scaling } = view.spec;
  const awaited = [...cliquesIn(replica)].flatMap(({ clique: it }) =>
    it && view.spec.startsAfter?.includes(it.name) ? [it.address?.clique] : [],
  );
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
      startsAfter: roles.filter((it) => awaited.includes(it)),
      podSpec,
    },
  };
}

function groupOf(
  snapshot: Snapshot,
  members: Unit,
  removed: readonly RunningClique[],
): DefaultedGroup | undefined {
  const [first] = members;
  if (!first.group) return undefined;
  const { name, view } = first.group;
  const known = byName(snapshot.review.set.spec.template.podCliqueScalingGroups).get(name);
  const placeOf = (member: RunningClique): number =>
    wholeNumber(member.view.annotations[Annotation.groupPodIndexOffset]) ??
    view.spec.cliqueNames.indexOf(member.name);
  const leaving = members.filter((it) => !known || removed.includes(it));
  return {
    ...(known ?? groupSettingsOf(snapshot, first, view)),
    name,
    cliqueNames: members.toSorted((a, b) => placeOf(a) - placeOf(b)).map((it) => it.name),
    replicas: declaredSize(view) ?? view.spec.replicas ?? 1,
    minAvailable: view.spec.minAvailable ?? 1,
    resourceSharing: sharingOf(snapshot, "group", leaving, known?.resourceSharing),
  };
}
