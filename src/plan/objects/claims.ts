import type { DefaultedSet } from "../../api/defaults.ts";
import { computeDomains, type ResourceSharing } from "../../api/index.ts";
import { type ResourceClaimTemplateSpec, resourceClaims } from "../../api/kubernetes/index.ts";
import type { StringMap } from "../../api/kubernetes/resource.ts";
import { Component, childLabels, Finalizer, Label, setLabels } from "../../api/labels.ts";
import { claimName, computeDomainName } from "../../api/names.ts";
import type { Blueprint } from "../blueprint/blueprint.ts";
import { isObject } from "../data/json.ts";
import type { Surroundings } from "../snapshot/snapshot.ts";
import { type Companions, companionKey } from "../snapshot/tree.ts";
import type { BaseView } from "../snapshot/views.ts";
import { discardCompanions, type Kept, keepCompanions, type Wanted } from "./keep.ts";
import { isBookkeeping } from "./metadata.ts";
import type { CliqueSite } from "./site.ts";

/** What one `resourceSharing` entry's claims are copied from, or why they can't be. */
export interface ClaimSource {
  readonly spec: ResourceClaimTemplateSpec | undefined;
  readonly problem?: string;
}

function sourceKey({ namespace = "", name }: ResourceSharing): string {
  return `${namespace}/${name}`;
}

export function claimSourcesOf(
  set: DefaultedSet,
  surroundings: Surroundings,
  authorChecked: boolean,
): ReadonlyMap<string, ClaimSource> {
  const { template } = set.spec;
  const holders = [template, ...(template.podCliqueScalingGroups ?? []), ...template.cliques];
  const entries = holders.flatMap((it): readonly ResourceSharing[] => it.resourceSharing ?? []);
  return new Map(
    entries.map((entry) => [sourceKey(entry), sourceOf(entry, set, surroundings, authorChecked)]),
  );
}

function sourceOf(
  entry: ResourceSharing,
  set: DefaultedSet,
  around: Surroundings,
  authorChecked: boolean,
): ClaimSource {
  if (!around.serves(resourceClaims)) {
    const problem = `resourceSharing needs ${resourceClaims.apiVersion} (Kubernetes 1.34 or later)`;
    return { spec: undefined, problem };
  }
  const inline = set.spec.template.resourceClaimTemplates?.find((it) => it.name === entry.name);
  if (inline && !entry.namespace) return { spec: inline.templateSpec };
  const namespace = entry.namespace || (set.metadata.namespace ?? "");
  const named = `the ResourceClaimTemplate ${namespace}/${entry.name}`;
  if (namespace !== set.metadata.namespace && !authorChecked) {
    const problem = `${named} is in another namespace, and no webhook checked that the set's author may read it; create the set anew with the webhooks on`;
    return { spec: undefined, problem };
  }
  const spec = around.claimTemplate(namespace, entry.name);
  return spec ? { spec } : { spec, problem: `${named} does not exist` };
}

/** The claims that one set, group or clique object declares. */
export interface ClaimHolder {
  readonly owner: BaseView;
  readonly entries: readonly ResourceSharing[] | undefined;
  readonly labels: StringMap;
  readonly indexLabel: string;
}

export const setClaims = ({ owner, set }: Blueprint): ClaimHolder => ({
  owner,
  entries: set.spec.template.resourceSharing,
  labels: {},
  indexLabel: Label.replicaIndex,
});

/** With `"all"`, the holder's `AllReplicas` claims; with an index, its `PerReplica` ones. */
export function wantedClaims(
  blueprint: Blueprint,
  { owner, entries = [], labels, indexLabel }: ClaimHolder,
  index: number | "all",
): Wanted[] {
  return entries
    .filter((entry) => (entry.scope === "AllReplicas") === (index === "all"))
    .map((entry): Wanted => {
      const template = blueprint.claims.get(sourceKey(entry))?.spec;
      const own = {
        ...setLabels(blueprint.name),
        [Label.component]: Component.claim,
        ...labels,
        ...(index !== "all" && { [indexLabel]: String(index) }),
      };
      return {
        resource: resourceClaims,
        name: claimName(owner.name, index, entry.name),
        owner,
        labels: own,
        initial: template && { spec: template.spec },
        initialMetadata: template && {
          labels: stringsOf(template.metadata?.labels),
          annotations: stringsOf(template.metadata?.annotations),
        },
        adoptable: true,
        reason: `${owner.name} shares ${entry.name}`,
      };
    });
}

function stringsOf(map: unknown): StringMap {
  const entries = Object.entries(isObject(map) ? map : {});
  return Object.fromEntries(
    entries.flatMap(([key, value]) => (isBookkeeping(key) ? [] : [[key, String(value)]])),
  );
}

const nothingToKeep: Kept = { work: [], complete: true };

/** Like `keepCompanions`, but a claim whose template is missing is left waiting. */
export function keepAll(wanted: readonly Wanted[], stored: Companions): Kept {
  const possible = wanted.filter(
    (it) =>
      it.resource !== resourceClaims ||
      it.initial ||
      stored.has(companionKey(it.resource, it.name)),
  );
  const { work, complete } = keepCompanions(possible, stored);
  return { work, complete: complete && possible.length === wanted.length };
}

/** Keeps these of `owner`'s companions, and deletes the others. */
export function keepExactly(wanted: readonly Wanted[], stored: Companions, owner: BaseView): Kept {
  if (wanted.length === 0 && stored.size === 0) return nothingToKeep;
  const { work, complete } = keepAll(wanted, stored);
  return { work: [...work, ...discardCompanions(wanted, stored, owner)], complete };
}

/** The shared claims of one pod, in the order in which it lists them. */
export function claimsOfPod(site: CliqueSite, podIndex: number): string[] {
  const { replica, role, member } = site;
  const admits = ({ filter }: ResourceSharing): boolean =>
    !filter ||
    (filter.childCliqueNames ?? []).includes(role.name) ||
    (member !== undefined && (filter.childScalingGroupNames ?? []).includes(member.group.name));
  const level = (
    owner: string,
    index: number,
    entries: readonly ResourceSharing[] = [],
  ): string[] =>
    (["AllReplicas", "PerReplica"] as const).flatMap((scope) =>
      entries
        .filter((entry) => entry.scope === scope && admits(entry))
        .map((entry) => claimName(owner, scope === "AllReplicas" ? "all" : index, entry.name)),
    );
  const { name, set } = replica.blueprint;
  return [
    ...level(name, replica.index, set.spec.template.resourceSharing),
    ...(member ? level(member.groupName, member.index, member.group.template.resourceSharing) : []),
    ...level(site.name, podIndex, role.template.resourceSharing),
  ];
}

export function wantedDomains(blueprint: Blueprint, replica: number): Wanted[] {
  const groups = new Set([...blueprint.roles.values()].flatMap((role) => role.mnnvlGroup ?? []));
  return [...groups].map((group): Wanted => {
    const name = computeDomainName(blueprint.name, replica, group);
    return {
      resource: computeDomains,
      name,
      owner: blueprint.owner,
      labels: {
        ...childLabels(blueprint.name, Component.computeDomain, name),
        [Label.replicaIndex]: String(replica),
        [Label.mnnvlGroup]: group,
      },
      finalizers: [Finalizer.computeDomain],
      initial: { spec: { numNodes: 0, channel: { resourceClaimTemplate: { name } } } },
      reason: `GPU cliques are in the MNNVL group ${group}`,
      activities: ["ComputeDomainCreate", "ComputeDomainCreate"],
    };
  });
}
