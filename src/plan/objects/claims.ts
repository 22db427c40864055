import type { DefaultedSet } from "../../api/defaults.ts";
import { computeDomains, type ResourceSharing } from "../../api/index.ts";
import { type ResourceClaimTemplateSpec, resourceClaims } from "../../api/kubernetes/index.ts";
import type { StringMap } from "../../api/kubernetes/resource.ts";
import { Component, childLabels, Finalizer, Label, setLabels } from "../../api/labels.ts";
import { claimName, computeDomainName } from "../../api/names.ts";
import { combine, idle, type Outcome } from "../actions/actions.ts";
import { batched, batchedByKind } from "../actions/batches.ts";
import { isObject } from "../data/json.ts";
import type { Surroundings } from "../snapshot/snapshot.ts";
import { type Companions, companionKey } from "../snapshot/tree.ts";
import type { BaseView } from "../snapshot/views.ts";
import type { CliqueSite } from "../spec/context.ts";
import { isNeededBy, type Lack, lackOf } from "../spec/missing-claims.ts";
import type { Blueprint } from "../spec/resolve.ts";
import { discardCompanions, keep, type Wanted } from "./ensure.ts";
import { isBookkeeping } from "./metadata.ts";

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

export const cliqueClaims = ({ name, role }: CliqueSite, owner: BaseView): ClaimHolder => ({
  owner,
  entries: role.template.resourceSharing,
  labels: { [Label.clique]: name },
  indexLabel: Label.podIndex,
});

/** `"all"` stands for a holder's `AllReplicas` claims, and an index for its `PerReplica` ones. */
type Scope = number | "all";

interface Claim extends Pick<Wanted, "resource" | "name"> {
  readonly entry: ResourceSharing;
  readonly index: Scope;
}

export function claimsAt({ owner, entries = [] }: ClaimHolder, index: Scope): Claim[] {
  return entries
    .filter((entry) => (entry.scope === "AllReplicas") === (index === "all"))
    .map((entry) => claimOf(owner, entry, index));
}

function claimOf(owner: BaseView, entry: ResourceSharing, index: Scope): Claim {
  return { resource: resourceClaims, name: claimName(owner.name, index, entry.name), entry, index };
}

function wantedClaim(
  blueprint: Blueprint,
  { owner, labels, indexLabel }: ClaimHolder,
  { resource, name, entry, index }: Claim,
): Wanted {
  const template = blueprint.claims.get(sourceKey(entry))?.spec;
  return {
    resource,
    name,
    owner,
    labels: {
      ...setLabels(blueprint.name),
      [Label.component]: Component.claim,
      ...labels,
      ...(index !== "all" && { [indexLabel]: String(index) }),
    },
    initial: template && { spec: template.spec },
    initialMetadata: template && {
      labels: stringsOf(template.metadata?.labels),
      annotations: stringsOf(template.metadata?.annotations),
    },
    adoptable: true,
    reason: `${owner.name} shares ${entry.name}`,
  };
}

function stringsOf(map: unknown): StringMap {
  const entries = Object.entries(isObject(map) ? map : {});
  return Object.fromEntries(
    entries.flatMap(([key, value]) => (isBookkeeping(key) ? [] : [[key, String(value)]])),
  );
}

export function lackingClaims(holder: ClaimHolder, index: Scope, stored: Companions): Lack[] {
  return claimsAt(holder, index).flatMap(({ resource, name, entry: { filter } }) =>
    lackOf({ resource, name, filter }, holder.owner, stored),
  );
}

/** A claim whose template is missing is left waiting. The others are worked out on demand. */
function create(
  blueprint: Blueprint,
  holder: ClaimHolder,
  entry: ResourceSharing,
  indices: readonly Scope[],
): Outcome {
  if (blueprint.frozen || !blueprint.claims.get(sourceKey(entry))?.spec) return idle;
  return batched(`create ${resourceClaims.kind} ${sourceKey(entry)}`, [
    function* () {
      for (const index of indices) {
        const claim = claimOf(holder.owner, entry, index);
        yield keep(wantedClaim(blueprint, holder, claim), undefined, false);
      }
    },
  ]);
}

/** For indices that have no claim yet. */
export function createClaims(
  blueprint: Blueprint,
  holder: ClaimHolder,
  indices: readonly number[],
): Outcome {
  const entries = holder.entries?.filter(({ scope }) => scope === "PerReplica") ?? [];
  return combine(entries.map((entry) => create(blueprint, holder, entry, indices)));
}

export function keepClaims(
  blueprint: Blueprint,
  holder: ClaimHolder,
  index: Scope,
  stored: Companions,
): Outcome {
  if (blueprint.frozen) return idle;
  return combine(
    claimsAt(holder, index).map((claim) => {
      const view = stored.get(companionKey(claim.resource, claim.name));
      if (!view) return create(blueprint, holder, claim.entry, [index]);
      const work = keep(wantedClaim(blueprint, holder, claim), view, true);
      return batchedByKind(work, sourceKey(claim.entry));
    }),
  );
}

/** Keeps the holder's claims, and deletes its others in `stored`. */
export function keepOnlyClaims(
  blueprint: Blueprint,
  holder: ClaimHolder,
  index: Scope,
  stored: Companions,
): Outcome {
  if (!holder.entries && stored.size === 0) return idle;
  return combine([
    keepClaims(blueprint, holder, index, stored),
    discardClaims(blueprint, holder, claimsAt(holder, index), stored),
  ]);
}

export function discardClaims(
  { frozen }: Blueprint,
  { owner }: ClaimHolder,
  spared: readonly Claim[],
  stored: Companions,
): Outcome {
  return frozen ? idle : batchedByKind(discardCompanions(spared, stored, owner));
}

/** The shared claims of one pod, in the order in which it lists them. */
export function claimsOfPod(site: CliqueSite, podIndex: number): string[] {
  const { replica, role, member } = site;
  const admits = (entry: ResourceSharing): boolean =>
    isNeededBy(entry, role.name, member?.group.name);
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

export function lackingDomains(blueprint: Blueprint, replica: number, stored: Companions): Lack[] {
  return [...blueprint.roles.values()].flatMap(({ name: clique, mnnvlGroup }) => {
    if (!mnnvlGroup) return [];
    const name = computeDomainName(blueprint.name, replica, mnnvlGroup);
    const filter = { childCliqueNames: [clique] };
    return lackOf({ resource: computeDomains, name, filter }, blueprint.owner, stored);
  });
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
