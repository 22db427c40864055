import type { TopologyConstraint } from "../../api/index.ts";
import { idle, type Outcome } from "../actions/actions.ts";
import type { Constraint, GangRequest, PodGroupRequest, Survey } from "../actions/gang-request.ts";
import { findPodsIn, hasPod, type PodGroup, podsIn } from "../counts/podgroups.ts";
import { podSpecOf } from "../objects/clique.ts";
import { cliqueConstraint, groupConstraint, setConstraint } from "../objects/constraints.ts";
import type { GangView, PodView } from "../snapshot/views.ts";
import { type ReplicaContext, restartOf } from "../spec/context.ts";
import type { ResolvedSpec, Role } from "../spec/resolve.ts";
import type { PackLevel } from "../spec/surroundings.ts";
import { hasVolumeClaims } from "../spec/templates.ts";
import { levelsOf, spreadKey, type Topology, translate } from "../spec/topology.ts";
import type { Admission } from "./admission.ts";

/** Offers a gang to the gang scheduler, for as long as any of its pods lacks a node. */
export function requestPlacement(
  { resolved }: ReplicaContext,
  gang: GangView,
  podGroups: readonly PodGroup[],
  admission: Admission,
  state: Readonly<Record<"scaled" | "releasable" | "listsLater" | "surveys", boolean>>,
): Outcome {
  const isPlaced = ({ count, expected, move }: PodGroup): boolean =>
    !move && count.scheduled >= Math.max(expected, count.pods);
  if (!state.surveys && podGroups.every(isPlaced)) return idle;
  const { topology, set, roles } = resolved;
  const cliques = podGroups.map((it) => it.clique);
  const constraint =
    incoming(topology, set.spec.template.topologyConstraint, [...roles.values()], "set") ??
    inLabelKeys(topology, setConstraint(resolved, cliques));
  // With no quota and no pod past the gate, it matters only to a base gang that chooses its domain.
  const isDown = podGroups.every(({ count }) => count.pods === count.gated);
  const follows = state.scaled && constraint?.required;
  if (!state.surveys && admission.minimum && isDown && !follows) return idle;
  const request: GangRequest = {
    gang,
    tier: state.scaled ? "scaled" : "base",
    releasable: state.releasable,
    listsLater: state.listsLater,
    restarted: podGroups.some(({ clique }) => clique.context.incarnation.recycles > 0),
    awaitsOldPods: podGroups.some(({ clique }) => restartOf(clique.context).awaitsOldPods),
    early: admission.early,
    constraint,
    survey: state.surveys ? surveyOf(resolved) : undefined,
    latestPodSpec: (role) => roles.get(role)?.latest.podSpec,
    levels: levelsOf(topology),
    groups: podGroups.map((podGroup) => withQuota(requestOf(podGroup, topology), admission)),
  };
  return { ...idle, requests: [request] };
}

function withQuota(group: PodGroupRequest, { without }: Admission): PodGroupRequest {
  if (without.size === 0) return group;
  const hasQuota = ({ uid }: PodView): boolean => !without.has(uid);
  const all = group.pending();
  const pending = all.filter(hasQuota);
  const withoutQuota = all.length - pending.length;
  return {
    ...group,
    expected: group.expected - withoutQuota,
    withoutQuota,
    pods: () => group.pods().filter(hasQuota),
    pending: () => pending,
  };
}

function surveyOf({ topology, standalone, latest }: ResolvedSpec): Survey {
  const cliques = standalone.map((role): [string, Constraint | undefined] => [
    role.name,
    incoming(topology, role.template.topologyConstraint, [role], "clique"),
  ]);
  return { generationHash: latest.generationHash, cliques: new Map(cliques) };
}

function requestOf(podGroup: PodGroup, topology: Topology): PodGroupRequest {
  const { context, template, view, node } = podGroup.clique;
  const { replica, role, member } = context;
  return {
    name: context.name,
    address: {
      replica: replica.index,
      group: member?.group.template.name,
      groupReplica: member?.index,
      clique: role.name,
    },
    constraint:
      (member
        ? undefined
        : incoming(topology, role.template.topologyConstraint, [role], "clique")) ??
      inLabelKeys(topology, cliqueConstraint(podGroup.clique)),
    groupConstraint: inLabelKeys(topology, groupConstraint(podGroup.clique)),
    minimum: podGroup.minimum,
    expected: podGroup.expected,
    withoutQuota: 0,
    podSpec: podSpecOf(context, template).podSpec,
    hash: template.hash,
    pods: () => podsIn(podGroup),
    pending: () => [...findPodsIn(podGroup, (it) => it.scheduled < it.pods)],
    bound: podGroup.count.scheduled,
    digest: podGroup.count.digest,
    has: (uid, index) => hasPod(podGroup, uid, index),
    move: view && podGroup.move && { clique: view, restart: podGroup.move },
    predecessors:
      view && hasVolumeClaims(template)
        ? { clique: view, pods: node.terminating.values().flat() }
        : undefined,
  };
}

/** The template's constraint, if it requires a domain that pods of some revision on record did not. */
function incoming(
  topology: Topology,
  constraint: TopologyConstraint | undefined,
  roles: readonly Role[],
  level: PackLevel,
): Constraint | undefined {
  const latest = inLabelKeys(topology, constraint);
  if (!latest?.required) return undefined;
  const former = roles
    .flatMap(({ byHash }) => [...byHash])
    .flatMap(([hash, { surroundings }]): [string, Constraint][] => {
      const packed = inLabelKeys(topology, { pack: surroundings[level] });
      const differs = packed && packed.required !== latest.required;
      return differs ? [[hash, { ...packed, spread: latest.spread }]] : [];
    });
  return former.length > 0 ? { ...latest, former: Object.fromEntries(former) } : undefined;
}

function inLabelKeys(
  topology: Topology,
  constraint: TopologyConstraint | undefined,
): Constraint | undefined {
  if (!constraint) return undefined;
  const { required, preferred } = translate(topology, constraint)?.packConstraint ?? {};
  return { required, preferred, spread: spreadKey(topology, constraint) };
}
