/** Which pods of a workload share a domain, and which keep others out of it. */
import type { PodAffinityTerm, PodSpec } from "../../api/kubernetes/index.ts";
import { Label } from "../../api/labels.ts";
import { newKey, newKeys, OldLabel } from "./labels.ts";
import type { Member } from "./members.ts";
import { at } from "./origins.ts";
import type { Role } from "./role.ts";
import type { Domain, Pack } from "./topology.ts";
import type { Workload } from "./workload.ts";

const Kueue = {
  required: "kueue.x-k8s.io/podset-required-topology",
  preferred: "kueue.x-k8s.io/podset-preferred-topology",
  together: "kueue.x-k8s.io/podset-group-name",
} as const;

export function isKueueTopology(key: string): boolean {
  return Object.values(Kueue).some((it) => it === key);
}

function kueuePack({ template }: Member): Pack {
  const { annotations = {} } = template.metadata ?? {};
  const domain = (name: string): Domain | undefined => {
    const key = annotations[name];
    return key ? { key, origin: at(annotations, name) } : undefined;
  };
  return { required: domain(Kueue.required), preferred: domain(Kueue.preferred) };
}

/** Whether Kueue placed a whole group in one domain, and not each template's pods by themselves. */
function kueuePacksGroup({ members }: Role): boolean {
  const podSets = members.map(
    ({ template }) => template.metadata?.annotations?.[Kueue.together] ?? template,
  );
  return new Set(podSets).size === 1;
}

export function groupPack(role: Role): Pack {
  const [leader] = role.members;
  const kueue = leader && kueuePacksGroup(role) ? kueuePack(leader) : {};
  return { ...kueue, required: role.domain ?? kueue.required };
}

export function memberPack(role: Role, member: Member): Pack {
  const kueue = kueuePacksGroup(role) && !role.domain ? {} : kueuePack(member);
  const ofSubgroup = member.subgroup === undefined ? undefined : role.subgroupDomain;
  return { ...kueue, required: ofSubgroup ?? kueue.required };
}

/** Widest first, as far as their use shows. */
export function domainsOf({ domain, roles }: Workload): Domain[] {
  const packs = [
    { required: domain },
    ...roles.map(groupPack),
    ...roles.flatMap((role) => role.members.map((member) => memberPack(role, member))),
  ];
  return packs.flatMap(({ required, preferred }: Pack) => [required ?? [], preferred ?? []].flat());
}

/** What `pack` can't say: that a domain is exclusive, and that a leader is in a subgroup's. */
export function withAffinity(
  spec: PodSpec,
  { domain: ofSlice }: Workload,
  { domain: ofGroup, subgroupDomain, members }: Role,
  { subgroup }: Member,
): PodSpec {
  const ofSubgroup = subgroup === undefined ? undefined : subgroupDomain;
  const sets = ofSlice?.apartFromOtherSets ? [Label.partOf] : [];
  const ownSet = ofSlice?.apartFromOtherSets ? [] : [Label.partOf];
  const apart = [
    ...apartFrom(ofSlice, OldLabel.setName, [...sets, Label.replicaIndex], ownSet),
    ...apartFrom(ofGroup, OldLabel.role, newKeys(OldLabel.groupKey)),
    ...apartFrom(ofSubgroup, OldLabel.subgroupIndex, newKeys(OldLabel.subgroupKey)),
  ];
  const spansCliques = members.filter((it) => it.subgroup === subgroup).length > 1;
  const together = ofSubgroup && spansCliques ? [withFirstSubgroup(ofSubgroup)] : [];
  return withTerms(withTerms(spec, "podAffinity", together), "podAntiAffinity", apart);
}

/**
 * Keeps a pod from every pod that has the label `among`, agrees with it on `within`, and differs in
 * one of `keys`. Each needs a term, as the mismatches of one term must all hold.
 */
function apartFrom(
  domain: Domain | undefined,
  among: string,
  keys: readonly string[],
  within: readonly string[] = [],
): PodAffinityTerm[] {
  if (!domain) return [];
  return keys.map((key) => ({
    topologyKey: domain.key,
    labelSelector: {
      matchExpressions: [{ key: newKey(among), operator: "Exists" }],
    },
    ...(within.length > 0 && { matchLabelKeys: within }),
    mismatchLabelKeys: [key],
  }));
}

function withFirstSubgroup({ key: topologyKey }: Domain): PodAffinityTerm {
  return {
    topologyKey,
    labelSelector: { matchLabels: { [newKey(OldLabel.subgroupIndex)]: "0" } },
    matchLabelKeys: newKeys(OldLabel.groupKey),
  };
}

function withTerms(
  spec: PodSpec,
  kind: "podAffinity" | "podAntiAffinity",
  terms: readonly PodAffinityTerm[],
): PodSpec {
  if (terms.length === 0) return spec;
  const own = spec.affinity?.[kind];
  const all = [...(own?.requiredDuringSchedulingIgnoredDuringExecution ?? []), ...terms];
  const rules = { ...own, requiredDuringSchedulingIgnoredDuringExecution: all };
  return { ...spec, affinity: { ...spec.affinity, [kind]: rules } };
}
