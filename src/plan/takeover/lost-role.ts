/** Reads a role that no revision has off its objects: its PodClique, pods, claims, gang and autoscaler. */

import type { DefaultedGroup, DefaultedScaling } from "../../api/defaults.ts";
import type {
  CliqueTemplate,
  GangTopologyConstraint,
  ResourceSharing,
  TopologyConstraint,
  VolumeClaimTemplate,
} from "../../api/index.ts";
import { horizontalPodAutoscalers } from "../../api/kubernetes/index.ts";
import { Annotation } from "../../api/labels.ts";
import { replicaName, splitName, withoutPrefix } from "../../api/names.ts";
import { isNeededBy, sharingEntriesOf } from "../../api/sharing.ts";
import { pickKeys } from "../data/json.ts";
import { inheritedMetadata } from "../objects/clique.ts";
import { copiedKeys } from "../objects/metadata.ts";
import { templatePodSpec } from "../objects/pod-spec.ts";
import { hasRole, type SetShape } from "../snapshot/shape.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import {
  type CliqueNode,
  type GroupReplicaNode,
  type ReplicaNode,
  resourceKey,
} from "../snapshot/tree.ts";
import type { CliqueView, GangView, GroupView } from "../snapshot/views.ts";
import type { PodContent } from "../spec/templates.ts";

export interface RunningClique {
  /** Its role's, as is its group's. */
  readonly name: string;
  readonly view: CliqueView;
  readonly node: CliqueNode;
  /** Its group replica, or else its set replica. */
  readonly unit: GroupReplicaNode;
  readonly replica: ReplicaNode;
  readonly group: { readonly name: string; readonly view: GroupView } | undefined;
}

export function isIn(shape: SetShape, { name, group }: RunningClique): boolean {
  return hasRole(shape, { group: group?.name, clique: name });
}

export function podContentOf({
  view,
  group,
}: RunningClique): Pick<PodContent, "labels" | "annotations" | "podSpec"> {
  const replica = replicaName(view.set ?? "", view.address?.replica ?? 0);
  const podSpec = templatePodSpec(view.spec.podSpec, replica, group !== undefined);
  return { ...inheritedMetadata(view), podSpec };
}

export function cliqueSettingsOf(
  snapshot: Snapshot,
  clique: RunningClique,
): Partial<CliqueTemplate> {
  const { view } = clique;
  return {
    topologyConstraint: constraintIn(snapshot, clique, ({ spec }) =>
      spec.podgroups.find(({ name }) => name === view.name),
    ),
    resourceSharing: sharingOf(snapshot, "clique", [clique]),
    volumeClaimTemplates: volumesOf(clique),
  };
}

/** The claims of a volume that the role once had may have been retained, so its pods have a say. */
function volumesOf({ view, node }: RunningClique): VolumeClaimTemplate[] {
  const pod = node.live.values()[0]?.[0];
  const specs = new Map(
    node.volumeClaims
      .values()
      .flat()
      .map(({ name, body }) => [name.slice(0, name.lastIndexOf(`-${view.name}-`)), body.spec]),
  );
  return [...specs]
    .filter(([name]) => !pod || pod.claimedVolumes?.includes(name))
    .map(([name, spec]) => ({ metadata: { name }, spec: spec as VolumeClaimTemplate["spec"] }));
}

export function groupSettingsOf(
  snapshot: Snapshot,
  member: RunningClique,
  view: GroupView,
): Partial<DefaultedGroup> {
  const autoscaler = member.replica.owned.get(resourceKey(horizontalPodAutoscalers, view.name));
  const scaling = autoscaler?.body.spec as DefaultedScaling | undefined;
  const copied = copiedKeys(view, "annotation");
  return {
    annotations: pickKeys(view.annotations, (key) => copied.includes(key)),
    scaleConfig: scaling && {
      minReplicas: scaling.minReplicas,
      maxReplicas: scaling.maxReplicas,
      metrics: scaling.metrics,
    },
    topologyConstraint: constraintIn(snapshot, member, ({ spec }) =>
      spec.topologyConstraintGroupConfigs?.find(({ name }) => splitName(view.name, name)),
    ),
  };
}

/** From node label keys back to domains. */
function constraintIn(
  { environment }: Snapshot,
  { unit, replica }: RunningClique,
  partOf: (gang: GangView) => { topologyConstraint?: GangTopologyConstraint } | undefined,
): TopologyConstraint | undefined {
  for (const { gang } of [...unit.gangs.values(), ...replica.gangs.values()]) {
    const keys = gang && partOf(gang)?.topologyConstraint?.packConstraint;
    const topologyName = gang?.annotations[Annotation.topologyName];
    const levels = environment.bindings.get(topologyName ?? "")?.spec.levels;
    const [required, preferred] = [keys?.required, keys?.preferred].map(
      (key) => levels?.find((it) => it.key === key)?.domain,
    );
    if (required || preferred) return { topologyName, pack: { required, preferred } };
  }
  return undefined;
}

type Level = "set" | "group" | "clique";

/** `declared`, and what else the pods of these cliques share at that level. */
export function sharingOf(
  snapshot: Snapshot,
  level: Level,
  cliques: readonly RunningClique[],
  declared: readonly ResourceSharing[] = [],
): ResourceSharing[] | undefined {
  const entries = new Map(declared.map((it) => [it.name, it]));
  for (const clique of cliques) {
    for (const shared of sharedBy(snapshot, clique, level)) {
      const entry = entries.get(shared.name) ?? { ...shared, filter: {} };
      if (isNeededBy(entry, clique.name, clique.group?.name)) continue;
      const childCliqueNames = [...(entry.filter?.childCliqueNames ?? []), clique.name];
      const filter = level === "clique" ? undefined : { ...entry.filter, childCliqueNames };
      entries.set(entry.name, { ...entry, filter });
    }
  }
  return entries.size > 0 ? [...entries.values()] : undefined;
}

function sharedBy(
  { set, review }: Snapshot,
  { view, node, group }: RunningClique,
  level: Level,
): ResourceSharing[] {
  const pod = node.live.values()[0]?.[0];
  const { replica, groupReplica } = view.address ?? {};
  // The deepest comes first, since its name begins with those of the others.
  const owners = [
    { level: "clique", name: view.name, index: pod?.index },
    ...(group ? [{ level: "group", name: group.view.name, index: groupReplica }] : []),
    { level: "set", name: set.name, index: replica },
  ];
  const scopes = owners.flatMap(({ level, name, index }) => [
    { level, scope: "AllReplicas" as const, prefix: `${name}-all` },
    { level, scope: "PerReplica" as const, prefix: `${name}-${index}` },
  ]);
  const stated = view.spec.podSpec.resourceClaims?.map((it) => it.resourceClaimName) ?? [];
  return (pod?.claims?.shared ?? []).flatMap((claim) => {
    const found = scopes.find(({ prefix }) => withoutPrefix(prefix, claim));
    const name = found?.level === level && withoutPrefix(found.prefix, claim);
    if (!found || !name || stated.includes(claim)) return [];
    const namesake = sharingEntriesOf(review.set.spec.template).find((it) => it.name === name);
    return [{ name, namespace: namesake?.namespace, scope: found.scope }];
  });
}
