import { clusterTopologyBindings, type PodCliqueSet, podCliqueSets } from "../../api/index.ts";
import { limitRanges, resourceClaimTemplates } from "../../api/kubernetes/index.ts";
import type { KubeObject, Resource } from "../../api/kubernetes/resource.ts";
import { managedSelector, selectorOf, setLabels } from "../../api/labels.ts";
import type { Settings } from "../../api/settings.ts";
import type { KubeApi } from "../../kube/api.ts";
import { type ViewedKind, viewedKinds } from "../../plan/kinds.ts";
import { projectSet } from "../../plan/snapshot/project.ts";
import { type Environment, type Snapshot, SnapshotBuilder } from "../../plan/snapshot/snapshot.ts";
import { ifReadable, type MissingRight } from "./rights.ts";
import { assumedSettings } from "./settings.ts";

export interface Listed {
  readonly kind: ViewedKind;
  readonly object: KubeObject;
}

export interface LoadedSet {
  readonly set: PodCliqueSet;
  /** All that was listed for it, the set first. */
  readonly objects: readonly Listed[];
  readonly snapshot: Snapshot;
  /** The rights for want of which kinds are absent from the snapshot. */
  readonly unread: readonly MissingRight[];
}

export interface LoadOptions {
  readonly settings?: Settings;
  /** The kinds to list, if not all that the planner reads. */
  readonly only?: readonly Resource[];
  /** Kinds that the user must be able to list, besides groups, cliques and pods. */
  readonly required?: readonly Resource[];
}

const alwaysRequired = new Set(["PodCliqueScalingGroup", "PodClique", "Pod"]);

export function isRequired(resource: Resource, { required = [] }: LoadOptions = {}): boolean {
  return alwaysRequired.has(resource.kind) || required.includes(resource);
}

/** The kinds that sets own. */
export function childKinds({ settings = assumedSettings, only }: LoadOptions): ViewedKind[] {
  return viewedKinds(settings).filter(
    ({ resource }) => resource !== podCliqueSets && (only?.includes(resource) ?? true),
  );
}

/** Selects what one set owns, or without a name, what any does. */
export function childSelector(set: string | undefined): string {
  return set === undefined ? managedSelector : selectorOf(setLabels(set));
}

/** Lists the objects of `sets`, with one request a kind, and files them as the operator would. */
export async function loadSets(
  api: KubeApi,
  sets: readonly PodCliqueSet[],
  options: LoadOptions = {},
): Promise<LoadedSet[]> {
  const [first] = sets;
  if (!first) return [];
  const { settings = assumedSettings, only } = options;
  const sameNamespace = sets.every((set) => set.metadata.namespace === first.metadata.namespace);
  const namespace = sameNamespace ? first.metadata.namespace : undefined;
  const labelSelector = childSelector(sets.length === 1 ? first.metadata.name : undefined);

  const unread: MissingRight[] = [];
  const listKind = async (kind: ViewedKind): Promise<Listed[]> => {
    const listing = api.list(kind.resource, { namespace, labelSelector });
    const objects = await (isRequired(kind.resource, options)
      ? listing
      : ifReadable(listing, (right) => unread.push(right)));
    return (objects ?? []).map((object) => ({ kind, object }));
  };
  const [surroundings, ...children] = await Promise.all([
    only ? emptySurroundings(settings) : loadSurroundings(api, namespace, settings, unread),
    ...childKinds(options).map(listKind),
  ]);
  return fileSets(sets, children.flat(), surroundings, unread);
}

export async function loadSet(
  api: KubeApi,
  set: PodCliqueSet,
  options?: LoadOptions,
): Promise<LoadedSet> {
  const [loaded] = await loadSets(api, [set], options);
  if (!loaded) throw new Error(`the set ${set.metadata.name} was lost while it was loaded`);
  return loaded;
}

export const setKind: ViewedKind = {
  resource: podCliqueSets,
  project: (object, previous, now) =>
    projectSet(object as PodCliqueSet, previous?.type === "set" ? previous : undefined, now),
};

export function fileSets(
  sets: readonly PodCliqueSet[],
  children: readonly Listed[],
  surroundings: Environment,
  unread: readonly MissingRight[] = [],
): LoadedSet[] {
  const now = Date.now();
  const bySet = new Map<string, { builder: SnapshotBuilder; objects: Listed[] }>();
  for (const entry of [...sets.map((object) => ({ kind: setKind, object })), ...children]) {
    const view = entry.kind.project(entry.object, undefined, now);
    const key = `${view.namespace}/${view.set}`;
    if (view.type === "set") bySet.set(key, { builder: new SnapshotBuilder(), objects: [] });
    bySet.get(key)?.builder.add(view);
    bySet.get(key)?.objects.push(entry);
  }
  return sets.flatMap((set) => {
    const filed = bySet.get(`${set.metadata.namespace}/${set.metadata.name}`);
    const snapshot = filed?.builder.snapshot(surroundings);
    return filed && snapshot ? [{ set, objects: filed.objects, snapshot, unread }] : [];
  });
}

/** The objects of one kind that were listed for a set. */
export function objectsOf<T extends KubeObject>(loaded: LoadedSet, resource: Resource<T>): T[] {
  return loaded.objects.flatMap(({ kind, object }) =>
    kind.resource === resource ? [object as T] : [],
  );
}

export function emptySurroundings(settings: Settings): Environment {
  return { settings, bindings: new Map(), claimTemplate: () => undefined, serves: () => true };
}

export async function loadSurroundings(
  api: KubeApi,
  namespace: string | undefined,
  settings: Settings,
  unread: MissingRight[] = [],
): Promise<Environment> {
  const note = (right: MissingRight): void => void unread.push(right);
  const optional = viewedKinds(settings).filter((kind) => kind.optional);
  const [bindings = [], templates = [], ranges = [], ...served] = await Promise.all([
    ifReadable(api.list(clusterTopologyBindings), note),
    ifReadable(api.list(resourceClaimTemplates, { namespace }), note),
    // They only size the init container of new pods, which no forecast across namespaces shows.
    namespace ? ifReadable(api.list(limitRanges, { namespace })) : undefined,
    ...optional.map(({ resource }) => api.serves(resource)),
  ]);
  const items = ranges.flatMap(({ spec }) => spec?.limits ?? []);
  return {
    settings,
    limitRanges: () => items,
    bindings: new Map(bindings.map((binding) => [binding.metadata.name, binding])),
    claimTemplate: (inNamespace, name) =>
      templates.find(({ metadata }) => metadata.namespace === inNamespace && metadata.name === name)
        ?.spec,
    serves: (resource) => served[optional.findIndex((kind) => kind.resource === resource)] ?? true,
  };
}
