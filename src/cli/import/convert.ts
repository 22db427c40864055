/** Objects in, objects and problems out. */
import {
  type ClusterTopologyBinding,
  clusterTopologyBindings,
  type PodCliqueSet,
  podCliqueSets,
} from "../../api/index.ts";
import { canonicalJson, isObject, valueAt } from "../../api/json.ts";
import { replicaName } from "../../api/names.ts";
import type { ManifestObject } from "../manifests/manifests.ts";
import { shapeFaults } from "../validate/check.ts";
import type { Problem } from "../validate/problems.ts";
import { checkResult } from "./check.ts";
import { noteLeftovers } from "./leftovers.ts";
import { addressOf, type NamedWorkload, named } from "./naming.ts";
import { Notes } from "./notes.ts";
import { at, below, type Source } from "./origins.ts";
import { noteController, withoutOwned } from "./owners.ts";
import { domainsOf } from "./placement.ts";
import { authored, mended } from "./references.ts";
import { roleScalers } from "./schemas.ts";
import type { Scope } from "./selectors.ts";
import { buildSet } from "./set.ts";
import { bindingFor } from "./topology.ts";
import { isWorkload, readWorkload } from "./workload.ts";

export interface Conversion {
  /** In the order of the input. None if a workload could not be read. */
  readonly objects: readonly object[];
  readonly problems: readonly Problem[];
  /** The objects that leave the old pods for the new when they are applied, as `Kind name`. */
  readonly switching: readonly string[];
}

export function convert(input: readonly Source[]): Conversion {
  const notes = new Notes();
  const sources = withoutOwned(input, notes);
  const workloads = readAll(sources, input, notes);
  if (!workloads) return { objects: [], problems: notes.problems, switching: [] };

  const bindings = input
    .map(({ object }) => object)
    .filter((it) => it.kind === clusterTopologyBindings.kind && shapeFaults(it).length === 0)
    .map((it) => it as unknown as ClusterTopologyBinding);
  const switching: string[] = [];
  const scopes = new Map<string | undefined, Scope>();
  const objects = sources.flatMap((source): object[] => {
    const workload = workloads.find(({ origin }) => origin.source === source);
    const reach = reachOf(source.object);
    const scope = scopes.get(reach) ?? scopeOf(reach, workloads, sources);
    scopes.set(reach, scope);
    if (workload) return imported(workload, scope, bindings, notes);
    if (isConsumedScaler(source, scope, notes)) return [];
    const own = new Notes();
    const before = authored(source);
    const after = mended(before, scope, own);
    noteLeftovers(after, { ...scope, isSet: false }, own);
    const changed = canonicalJson(after) !== canonicalJson(before);
    if (source.bystander && !changed && !own.failed) return [];
    if (changed) {
      switching.push(`${source.object.kind} ${source.object.metadata.name}`);
      noteController(source, notes);
    }
    for (const problem of own.problems) notes.add(problem);
    return [after];
  });
  return { objects, problems: notes.problems, switching };
}

/** An object without a namespace may be applied to any. */
function areNeighbours(a: string | undefined, b: string | undefined): boolean {
  return !a || !b || a === b;
}

function readAll(
  sources: readonly Source[],
  input: readonly Source[],
  notes: Notes,
): NamedWorkload[] | undefined {
  const all = sources.filter(({ object }) => isWorkload(object));
  const workloads: NamedWorkload[] = [];
  const sets: ManifestObject[] = [];
  for (const source of all) {
    const { kind, metadata } = source.object;
    const { name, namespace } = metadata;
    if (
      workloads.some((it) => it.kind === kind && it.name === name && it.namespace === namespace)
    ) {
      notes.fail({ source, path: [] }, `the ${kind} ${name} is in the input twice; give it once`);
      continue;
    }
    const near = ({ metadata: it }: ManifestObject): boolean =>
      areNeighbours(it.namespace, namespace);
    const count = (scaler: string): number | undefined => {
      const found = input.find(
        ({ object: it }) => it.kind === roleScalers.kind && it.metadata.name === scaler && near(it),
      );
      const replicas = valueAt(found?.object, ["spec", "replicas"]);
      return typeof replicas === "number" ? replicas : undefined;
    };
    const workload = readWorkload(source, count, notes);
    if (!workload) continue;
    const others = [...input.map(({ object }) => object), ...sets].filter(near);
    const result = named(workload, others, notes);
    const { apiVersion, kind: setKind } = podCliqueSets;
    sets.push({ apiVersion, kind: setKind, metadata: { name: result.setName, namespace } });
    workloads.push(result);
  }
  return workloads.length === all.length ? workloads : undefined;
}

/** The namespace whose pods an object selects. Undefined for any. */
function reachOf({ metadata, spec }: ManifestObject): string | undefined {
  const reachesOut = /"(namespaceSelector|namespaces)":/.test(JSON.stringify(spec) ?? "");
  return reachesOut ? undefined : metadata.namespace;
}

function scopeOf(
  reach: string | undefined,
  workloads: readonly NamedWorkload[],
  sources: readonly Source[],
): Scope {
  const reaches = (namespace: string | undefined): boolean => areNeighbours(namespace, reach);
  const near = sources.map((it) => it.object).filter((it) => reaches(it.metadata.namespace));
  return {
    workloads: workloads.filter((it) => reaches(it.namespace)),
    services: new Set(near.filter((it) => it.kind === "Service").map((it) => it.metadata.name)),
    otherPods: near.flatMap((it) => {
      const labels = valueAt(it, ["spec", "template", "metadata", "labels"]);
      return isObject(labels) ? { owner: `${it.kind} ${it.metadata.name}`, labels } : [];
    }),
  };
}

/** The set, after its binding if that is new. A new one joins `bindings`. */
function imported(
  workload: NamedWorkload,
  scope: Scope,
  bindings: ClusterTopologyBinding[],
  notes: Notes,
): (PodCliqueSet | ClusterTopologyBinding)[] {
  const [domain, ...more] = domainsOf(workload);
  const binding = domain && bindingFor([domain, ...more], bindings);
  const made = binding && !bindings.includes(binding) ? [binding] : [];
  for (const it of made) {
    const message = `needs a ClusterTopologyBinding, so ${it.metadata.name} is added, which an administrator must apply; to use one of your own, give it with -f`;
    notes.warn(at(it), message);
    bindings.push(it);
  }
  const set = buildSet({ workload, binding, scope, notes });
  for (const object of [...made, set]) checkResult(object, bindings, notes);
  noteLeftovers(set, { ...scope, isSet: true }, notes);
  noteHostnames(workload, notes);
  noteController(workload.origin.source, notes);
  return [...made, set];
}

/** What programs and clients assume of names can't be seen in a manifest. */
function noteHostnames(workload: NamedWorkload, notes: Notes): void {
  const [role] = workload.roles;
  if (!role) return;
  const examples = [0, 1].flatMap((rank) => addressOf(workload, role, 0, rank) ?? []);
  notes.warn(
    below(workload.origin, "metadata", "name"),
    `the headless Service becomes ${replicaName(workload.setName, 0)}, with hosts such as ${examples.join(" and ")}; change any client or program that spells out the old names`,
  );
}

function isConsumedScaler(source: Source, { workloads }: Scope, notes: Notes): boolean {
  const { kind, metadata } = source.object;
  const consumed = workloads.some(({ roles }) =>
    roles.some(
      ({ scaleTarget }) => scaleTarget.kind === kind && scaleTarget.name === metadata.name,
    ),
  );
  if (consumed && !source.bystander) {
    notes.warn(
      { source, path: [] },
      `this ${kind} is left out; scale the role's group in its place`,
    );
  }
  return consumed;
}
