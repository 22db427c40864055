import type { TopologyConstraint } from "../../api/index.ts";
import { idle, type Outcome } from "../actions/actions.ts";
import type { Constraint, GangRequest, PodGroupRequest } from "../actions/gang-request.ts";
import { type PodGroup, podsIn } from "../counts/podgroups.ts";
import { podSpecOf } from "../objects/clique.ts";
import { cliqueConstraint, groupConstraint, setConstraint } from "../objects/constraints.ts";
import { hasVolumeClaims } from "../objects/volume-claim.ts";
import type { GangView } from "../snapshot/views.ts";
import { type ReplicaContext, restartOf } from "../spec/context.ts";
import { levelsOf, spreadKey, type Topology, translate } from "../spec/topology.ts";

/** Offers a gang to the gang scheduler, for as long as any of its pods lacks a node. */
export function requestPlacement(
  { resolved }: ReplicaContext,
  gang: GangView,
  podGroups: readonly PodGroup[],
  state: { readonly scaled: boolean; readonly releasable: boolean },
): Outcome {
  const isPlaced = ({ count, expected, move }: PodGroup): boolean =>
    !move && count.scheduled >= Math.max(expected, count.pods);
  if (podGroups.every(isPlaced)) return idle;
  const { topology } = resolved;
  const request: GangRequest = {
    gang,
    tier: state.scaled ? "scaled" : "base",
    releasable: state.releasable,
    restarted: podGroups.some(({ clique }) => clique.context.incarnation.recycles > 0),
    awaitsOldPods: podGroups.some(({ clique }) => restartOf(clique.context).awaitsOldPods),
    constraint: inLabelKeys(
      topology,
      setConstraint(
        resolved,
        podGroups.map((it) => it.clique),
      ),
    ),
    levels: levelsOf(topology),
    groups: podGroups.map((podGroup) => requestOf(podGroup, topology)),
  };
  return { ...idle, requests: [request] };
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
    constraint: inLabelKeys(topology, cliqueConstraint(podGroup.clique)),
    groupConstraint: inLabelKeys(topology, groupConstraint(podGroup.clique)),
    minimum: podGroup.minimum,
    expected: podGroup.expected,
    podSpec: podSpecOf(context, template).podSpec,
    pods: () => podsIn(podGroup),
    move: view && podGroup.move && { clique: view, restart: podGroup.move },
    predecessors:
      view && hasVolumeClaims(template)
        ? { clique: view, pods: node.terminating.values().flat() }
        : undefined,
  };
}

function inLabelKeys(
  topology: Topology,
  constraint: TopologyConstraint | undefined,
): Constraint | undefined {
  if (!constraint) return undefined;
  const { required, preferred } = translate(topology, constraint)?.packConstraint ?? {};
  return { required, preferred, spread: spreadKey(topology, constraint) };
}
