/** The names of a set, its groups and its cliques, which together must fit in a hostname. */

import { limits } from "../../api/limits.ts";
import { componentName, memberName, podHostname, replicaName } from "../../api/names.ts";
import { hashOf } from "../../plan/spec/templates.ts";
import type { ManifestObject } from "../manifests/manifests.ts";
import type { Member } from "./members.ts";
import type { Notes } from "./notes.ts";
import { below } from "./origins.ts";
import type { Role } from "./role.ts";
import type { Workload } from "./workload.ts";

export interface NamedMember extends Member {
  readonly clique: string;
}

export interface NamedRole extends Role {
  readonly groupName: string;
  readonly members: readonly NamedMember[];
}

export interface NamedWorkload extends Workload {
  readonly setName: string;
  readonly roles: readonly NamedRole[];
}

/** `neighbours` are the other objects of its namespace, with the sets that were named before it. */
export function named(
  workload: Workload,
  neighbours: readonly ManifestObject[],
  notes: Notes,
): NamedWorkload {
  const { name, origin } = workload;
  const clash = clashOf(workload, neighbours);
  const wanted = clash ? `${name}-set` : name;
  const long = workload.roles.map(withLongNames);
  const roles = wanted.length <= roomBeside(long) ? long : workload.roles.map(withShortNames);
  const setName = shortened(wanted, roomBeside(roles));
  if (setName !== name) {
    const reason = clash ?? "this name leaves too little room in its pods' hostnames";
    const message = `the set is named ${setName}, because ${reason}; use that name in your scripts`;
    notes.warn(below(origin, "metadata", "name"), message);
  }
  return { ...workload, setName, roles };
}

/** A set makes a Service for each replica, and for a startup order a ServiceAccount. */
function clashOf(
  { name, kind, roles, slices }: Workload,
  neighbours: readonly ManifestObject[],
): string | undefined {
  const has = (wanted: string, itsName: string): boolean =>
    neighbours.some((it) => it.kind === wanted && it.metadata.name === itsName);
  const accounts = roles.flatMap(({ members }) =>
    members.map(({ template: { spec } }) => spec.serviceAccountName ?? spec.serviceAccount),
  );
  const ownServices = kind === "LeaderWorkerSet" && roles.some((it) => it.servicePerGroup);
  const service = Array.from({ length: Math.min(slices, 100) }, (_, index) =>
    replicaName(name, index),
  ).find((it) => ownServices || has("Service", it));
  if (has("PodCliqueSet", name)) return `another set is named ${name}`;
  if (service) return `the name of its Service, ${service}, is taken`;
  const accountTaken = accounts.includes(name) || has("ServiceAccount", name);
  return accountTaken && roles.some((it) => it.leaderFirst)
    ? `its startup order needs a ServiceAccount of its name, and ${name} is taken`
    : undefined;
}

function withLongNames(role: Role): NamedRole {
  const prefix = role.name ? `${role.name}-` : "";
  return withNames(role, role.name ?? "group", `${prefix}leader`, `${prefix}worker`);
}

function withShortNames(role: Role, index: number): NamedRole {
  if (!role.name) return withNames(role, "g", "l", "w");
  return withNames(role, shortened(role.name, 20), `l${index}`, `w${index}`);
}

function withNames(role: Role, groupName: string, leader: string, worker: string): NamedRole {
  const members = role.members.map((member) => {
    const suffix = member.subgroup === undefined ? "" : `-s${member.subgroup}`;
    return { ...member, clique: member.isLeader ? leader : worker + suffix };
  });
  return { ...role, groupName, members };
}

function roomBeside(roles: readonly NamedRole[]): number {
  const lengths = roles.flatMap(({ groupName, members }) =>
    members.map(({ clique }) => groupName.length + clique.length),
  );
  return limits.nameLength - lengths.reduce((a, b) => Math.max(a, b));
}

/** Names that differ only in their ends stay apart. */
function shortened(name: string, length: number): string {
  if (name.length <= length) return name;
  const digest = hashOf(name).slice(0, 5);
  return `${name.slice(0, length - 6).replace(/-+$/, "")}-${digest}`;
}

/** The scaling group of the first set replica, which is a LeaderWorkerSet's only one. */
export function groupObjectName({ setName }: NamedWorkload, { groupName }: NamedRole): string {
  return componentName(setName, 0, groupName);
}

/** The member and the index in it of the pod that LWS gave this worker index. */
export function podAtRank(
  { members }: NamedRole,
  rank: number,
): { clique: string; index: number } | undefined {
  let index = rank;
  for (const { clique, replicas } of members) {
    if (index < replicas) return { clique, index };
    index -= replicas;
  }
  return undefined;
}

/** `<hostname>.<subdomain>` of a pod in the first set replica. */
export function addressOf(
  workload: NamedWorkload,
  role: NamedRole,
  group: number,
  rank: number,
): string | undefined {
  const pod = podAtRank(role, rank);
  if (!pod) return undefined;
  const clique = memberName(groupObjectName(workload, role), group, pod.clique);
  return `${podHostname(clique, pod.index)}.${replicaName(workload.setName, 0)}`;
}
