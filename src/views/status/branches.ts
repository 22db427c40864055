/** A report as a uniform tree, in which parts that are alike can be told by their `likeness`. */
import { distinct } from "../collections.ts";
import { isFault } from "./pod-state.ts";
import type { CliqueReport, GroupReport, PodReport, ReplicaReport } from "./report.ts";
import { missingPods } from "./walk.ts";

export const Health = { sound: 0, passing: 1, sick: 2 } as const;
export type Health = (typeof Health)[keyof typeof Health];

export interface Branch {
  readonly kind: "replica" | "role" | "pod" | "gap";
  readonly name: string;
  readonly index: number;
  readonly ready: number;
  readonly desired: number;
  readonly state: string;
  /** For a pod: its node, or what is wrong with it. */
  readonly note?: string;
  readonly health: Health;
  readonly revisions: readonly number[];
  readonly gangs: readonly string[];
  readonly children: readonly Branch[];
  readonly likeness: string;
}

export function replicaBranch(replica: ReplicaReport): Branch {
  const children = [...replica.cliques.map(cliqueBranch), ...replica.groups.map(groupBranch)];
  return partBranch(replica, { kind: "replica", name: "", index: replica.index }, children);
}

function groupBranch(group: GroupReport): Branch {
  const children = group.replicas.map(replicaBranch);
  return partBranch(group, { kind: "role", name: group.template, index: 0 }, children);
}

function cliqueBranch(clique: CliqueReport): Branch {
  const missing = missingPods(clique);
  const children = [...clique.pods.map(podBranch), ...(missing > 0 ? [gapBranch(missing)] : [])];
  return partBranch(clique, { kind: "role", name: clique.template, index: 0 }, children);
}

function partBranch(
  part: CliqueReport | GroupReport | ReplicaReport,
  identity: Pick<Branch, "kind" | "name" | "index">,
  all: readonly Branch[],
): Branch {
  const children = part.exists ? all : [];
  const state = stateOf(part);
  const worst = children.reduce<Health>(
    (health, child) => Math.max(health, child.health) as Health,
    part.exists ? Health.sound : Health.passing,
  );
  const kinds = distinct(children.map((child) => child.likeness)).sort();
  return {
    ...identity,
    ready: part.readyPods,
    desired: part.desiredPods,
    state,
    health: worst,
    revisions: distinct(children.flatMap((child) => child.revisions)),
    gangs: distinct(children.flatMap((child) => child.gangs)),
    children,
    likeness: `${identity.name} ${state} (${kinds})`,
  };
}

function stateOf(part: CliqueReport | GroupReport | ReplicaReport): string {
  if (!part.exists) return "Not created";
  if (!part.available) return "Unavailable";
  if (part.desiredPods === 0) return "Idle";
  return part.readyPods < part.desiredPods ? "Degraded" : "Ready";
}

function podBranch(pod: PodReport): Branch {
  const ready = pod.state === "Ready";
  return {
    kind: "pod",
    name: pod.name,
    index: pod.index,
    ready: Number(ready),
    desired: 1,
    state: pod.state,
    note: pod.detail ?? (pod.node && `on ${pod.node}`),
    health: ready ? Health.sound : isFault(pod.state) ? Health.sick : Health.passing,
    revisions: pod.revision === undefined ? [] : [pod.revision],
    gangs: [pod.gang],
    children: [],
    likeness: `${pod.state} ${pod.revision}`,
  };
}

function gapBranch(pods: number): Branch {
  const empty = { name: "", index: 0, ready: 0, revisions: [], gangs: [], children: [] };
  const state = "Not created";
  return { ...empty, kind: "gap", desired: pods, state, health: Health.passing, likeness: state };
}
