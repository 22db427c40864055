import { type PodGangSpec, podGangs } from "../../api/index.ts";
import type { StringMap } from "../../api/kubernetes/resource.ts";
import { Annotation, Component, Label, setLabels } from "../../api/labels.ts";
import { groupReplicaName } from "../../api/names.ts";
import { fieldsToKeep } from "../../backends/backend.ts";
import { mergePatch, pickKeys } from "../data/json.ts";
import { type Companions, companionKey } from "../snapshot/tree.ts";
import type { GangView } from "../snapshot/views.ts";
import { type CliqueSite, isScaled } from "../spec/context.ts";
import type { Blueprint } from "../spec/resolve.ts";
import { translate, vanishedDomain } from "../spec/topology.ts";
import type { Wanted } from "./ensure.ts";
import { presentIn, withCopied } from "./metadata.ts";

export interface GangEntry {
  readonly site: CliqueSite;
  readonly minimum: number;
}

/** The gang's spec, with every `podReferences` empty. */
export function gangShape(
  blueprint: Blueprint,
  name: string,
  entries: readonly GangEntry[],
): PodGangSpec {
  const { topology, set } = blueprint;
  const { template } = set.spec;
  const scaled = entries.find(({ site }) => isScaled(site) && site.homeGang === name)?.site.member;
  const constraint = scaled?.group.template.topologyConstraint ?? template.topologyConstraint;
  const configs = scaled || !topology.enabled ? [] : groupConfigs(blueprint, entries);
  return {
    podgroups: entries.map(({ site, minimum }) => ({
      name: site.name,
      minReplicas: minimum,
      podReferences: [],
      topologyConstraint: translate(topology, site.role.template.topologyConstraint),
    })),
    priorityClassName: template.priorityClassName || undefined,
    topologyConstraint: translate(topology, constraint),
    topologyConstraintGroupConfigs: configs.length > 0 ? configs : undefined,
  };
}

type GroupConfig = NonNullable<PodGangSpec["topologyConstraintGroupConfigs"]>[number];

function groupConfigs({ topology }: Blueprint, entries: readonly GangEntry[]): GroupConfig[] {
  const configs = new Map<string, GroupConfig>();
  for (const { site } of entries) {
    const constraint = site.member?.group.template.topologyConstraint;
    if (!site.member || !constraint) continue;
    const name = groupReplicaName(site.member.groupName, site.member.index);
    const podGroupNames = [...(configs.get(name)?.podGroupNames ?? []), site.name];
    configs.set(name, { name, podGroupNames, topologyConstraint: translate(topology, constraint) });
  }
  return [...configs.values()];
}

/** A domain that some of these cliques require, and that the binding no longer has. */
export function vanishedLevel(
  blueprint: Blueprint,
  entries: readonly GangEntry[],
): string | undefined {
  if (!blueprint.topology.enabled || !blueprint.enforced) return undefined;
  return entries
    .flatMap(({ site }) => [site.role.template, site.member?.group.template])
    .map((holder) => holder?.topologyConstraint)
    .concat(blueprint.set.spec.template.topologyConstraint)
    .map((constraint) => vanishedDomain(blueprint.topology, constraint))
    .find((domain) => domain !== undefined);
}

function mirrored(map: StringMap | undefined): StringMap {
  return pickKeys(map, (key) => !key.startsWith("grove.io/") && !key.startsWith("coppice.dev/"));
}

export interface GangOrder {
  readonly name: string;
  readonly shape: PodGangSpec;
  /** The shape with its pods' names, which is costly for a large gang. */
  spec(): PodGangSpec;
  readonly annotations?: StringMap;
}

export function wantedGang(blueprint: Blueprint, order: GangOrder, view?: GangView): Wanted {
  const { name, shape, spec } = order;
  const { labels, annotations } = blueprint.set.metadata;
  const constrained = [
    shape,
    ...shape.podgroups,
    ...(shape.topologyConstraintGroupConfigs ?? []),
  ].some((holder) => holder.topologyConstraint);
  const own = {
    labels: {
      ...setLabels(blueprint.name),
      [Label.component]: Component.gang,
      [Label.schedulerName]: blueprint.backend.name,
    },
    annotations: {
      ...order.annotations,
      [Annotation.topologyName]: (constrained && blueprint.topology.name) || null,
    },
  };
  // The view has no references, so the podgroups are always written whole.
  const stored = (): object => ({
    ...view?.spec,
    podgroups: undefined,
    reuseReservationRef: undefined,
  });
  return {
    resource: podGangs,
    name,
    owner: blueprint.owner,
    ...withCopied({ labels: mirrored(labels), annotations: mirrored(annotations) }, own, view),
    costlyFields: () => ({ spec: mergePatch(stored(), spec()) }),
    reason: "its pods are scheduled together",
    activities: ["PodGangCreateOrUpdate", "PodGangCreateOrUpdate"],
  };
}

/** The object through which the set's scheduler, if it has one, learns of the gang. */
export function schedulerObjects(
  { backend, set, topology, staleGangEviction }: Blueprint,
  gang: Wanted,
  { shape }: GangOrder,
  owner: GangView,
  stored: Companions,
  bound: ReadonlyMap<string, number>,
): Wanted[] {
  if (!backend.gangObjects) return [];
  const { resource } = backend.gangObjects;
  const { name } = gang;
  const present = (map: Wanted["annotations"]): StringMap =>
    presentIn({ ...map, [Annotation.copiedKeys]: null });
  const draft = {
    name,
    labels: present(gang.labels),
    annotations: present(gang.annotations),
    spec: shape,
  };
  const external = topology.binding?.spec.schedulerTopologyBindings?.find(
    (entry) => entry.schedulerName === backend.name,
  );
  const view = stored.get(companionKey(resource, name));
  const state = { bound, storedSpec: view?.body.spec, eviction: staleGangEviction };
  const { labels, annotations, spec } = fieldsToKeep(
    backend.gangObjects.build(draft, set, external?.topologyReference ?? topology.name, state),
    view?.annotations,
  );
  const reason = `${backend.name} schedules the gang`;
  return [{ resource, name, owner, labels, annotations, fields: { spec }, reason }];
}
