import { type PodGangSpec, podGangs } from "../../api/index.ts";
import type { StringMap } from "../../api/kubernetes/resource.ts";
import { Annotation, Component, Label, setLabels } from "../../api/labels.ts";
import { groupReplicaName } from "../../api/names.ts";
import { packs } from "../../api/topology.ts";
import {
  answersTo,
  fieldsToKeep,
  type GangDraft,
  type GangState,
  schedulerNameOf,
} from "../../backends/backend.ts";
import { mergePatch, pickKeys } from "../data/json.ts";
import { type OwnedResources, resourceKey } from "../snapshot/tree.ts";
import type { GangView } from "../snapshot/views.ts";
import { isScaled } from "../spec/context.ts";
import type { ResolvedSpec } from "../spec/resolve.ts";
import { translate, vanishedDomain } from "../spec/topology.ts";
import {
  type Constrained,
  cliqueConstraint,
  groupConstraint,
  setConstraint,
} from "./constraints.ts";
import type { DesiredObject } from "./ensure.ts";
import { presentIn, withCopied } from "./metadata.ts";

export interface GangEntry extends Constrained {
  readonly minimum: number;
}

/** The gang's spec, with every `podReferences` empty. */
export function bareGangSpec(
  resolved: ResolvedSpec,
  name: string,
  entries: readonly GangEntry[],
): PodGangSpec {
  const { topology, set } = resolved;
  const { template } = set.spec;
  const scaled = entries.find(({ context }) => isScaled(context) && context.homeGang === name);
  const ofGroup = scaled && groupConstraint(scaled);
  const constraint = packs(ofGroup) ? ofGroup : setConstraint(resolved, entries);
  const configs = scaled || !topology.enabled ? [] : groupConfigs(resolved, entries);
  return {
    podgroups: entries.map((entry) => ({
      name: entry.context.name,
      minReplicas: entry.minimum,
      podReferences: [],
      topologyConstraint: translate(topology, cliqueConstraint(entry)),
    })),
    priorityClassName: template.priorityClassName || undefined,
    topologyConstraint: translate(topology, constraint),
    topologyConstraintGroupConfigs: configs.length > 0 ? configs : undefined,
  };
}

type GroupConfig = NonNullable<PodGangSpec["topologyConstraintGroupConfigs"]>[number];

function groupConfigs({ topology }: ResolvedSpec, entries: readonly GangEntry[]): GroupConfig[] {
  const configs = new Map<string, GroupConfig>();
  for (const entry of entries) {
    const { context } = entry;
    const constraint = groupConstraint(entry);
    if (!context.member || !packs(constraint)) continue;
    const name = groupReplicaName(context.member.groupName, context.member.index);
    const podGroupNames = [...(configs.get(name)?.podGroupNames ?? []), context.name];
    configs.set(name, { name, podGroupNames, topologyConstraint: translate(topology, constraint) });
  }
  return [...configs.values()];
}

/** A domain that some of these cliques require, and that the binding no longer has. */
export function vanishedLevel(
  resolved: ResolvedSpec,
  entries: readonly GangEntry[],
): string | undefined {
  if (!resolved.topology.enabled || !resolved.gangsEnforced) return undefined;
  return [
    ...entries.map(cliqueConstraint),
    ...entries.map(groupConstraint),
    setConstraint(resolved, entries),
  ]
    .map((constraint) => vanishedDomain(resolved.topology, constraint))
    .find((domain) => domain !== undefined);
}

function mirrored(map: StringMap | undefined): StringMap {
  return pickKeys(map, (key) => !key.startsWith("grove.io/") && !key.startsWith("coppice.dev/"));
}

export interface GangOptions {
  readonly name: string;
  readonly bareSpec: PodGangSpec;
  /** `bareSpec` with its pods' names, which is costly for a large gang. */
  spec(): PodGangSpec;
  readonly annotations?: StringMap;
}

export function desiredGang(
  resolved: ResolvedSpec,
  options: GangOptions,
  view?: GangView,
): DesiredObject {
  const { name, bareSpec, spec } = options;
  const { labels, annotations } = resolved.set.metadata;
  const constrained = [
    bareSpec,
    ...bareSpec.podgroups,
    ...(bareSpec.topologyConstraintGroupConfigs ?? []),
  ].some((holder) => holder.topologyConstraint);
  const own = {
    labels: {
      [Label.component]: Component.gang,
      ...setLabels(resolved.name),
      [Label.schedulerName]: schedulerNameOf(resolved.backend),
    },
    annotations: {
      [Annotation.topologyName]: (constrained && resolved.topology.name) || null,
      ...options.annotations,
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
    owner: resolved.owner,
    ...withCopied({ labels: mirrored(labels), annotations: mirrored(annotations) }, own, view),
    costlyFields: () => ({ spec: mergePatch(stored(), spec()) }),
    reason: "its pods are scheduled together",
    eventPrefixes: ["PodGangCreateOrUpdate", "PodGangCreateOrUpdate"],
  };
}

/** The object through which the set's scheduler, if it has one, learns of the gang. */
export function schedulerObjects(
  { backend, set, topology, staleGangEviction, kaiPriorities, owner: setView }: ResolvedSpec,
  gang: DesiredObject,
  { bareSpec }: GangOptions,
  owner: GangView,
  stored: OwnedResources,
  podGroups: { readonly bound: GangState["bound"]; readonly podSets: GangDraft["podSets"] },
): DesiredObject[] {
  if (!backend.gangObjects) return [];
  const { resource } = backend.gangObjects;
  const { name } = gang;
  const present = (map: DesiredObject["annotations"]): StringMap =>
    presentIn({ ...map, [Annotation.copiedKeys]: null });
  const draft = {
    name,
    labels: present(gang.labels),
    annotations: present(gang.annotations),
    spec: bareSpec,
    podSets: podGroups.podSets,
  };
  const external = topology.binding?.spec.schedulerTopologyBindings?.find((entry) =>
    answersTo(backend, entry.schedulerName),
  );
  const view = stored.get(resourceKey(resource, name));
  const state = {
    bound: podGroups.bound,
    storedSpec: view?.body.spec,
    storedAnnotations: view?.annotations,
    eviction: staleGangEviction,
    priorities: kaiPriorities,
  };
  const built = backend.gangObjects.build(
    draft,
    set,
    external?.topologyReference ?? topology.name,
    state,
  );
  if (!built) return [];
  const { labels, annotations, spec } = fieldsToKeep(built, view?.annotations);
  const event = built.warning && { on: setView, type: "Warning" as const, ...built.warning };
  const reason = `${backend.gangObjects.scheduler ?? backend.name} schedules the gang`;
  return [{ resource, name, owner, labels, annotations, fields: { spec }, reason, event }];
}
