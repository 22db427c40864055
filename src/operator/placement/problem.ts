import type { GangTopologyConstraint, TopologyLevel } from "../../api/index.ts";
import { repelledKeys } from "../../placement/matching.ts";
import { type Level, levelsOf, type Member, type Unit } from "../../placement/unit.ts";
import { sameJson } from "../../plan/data/json.ts";
import type { Gang } from "./gang.ts";
import type { Membership } from "./occupant.ts";
import type { GroupStanding } from "./standing.ts";

/** Which pods of each podgroup a unit is about. */
export interface Selection {
  pods(group: GroupStanding): readonly Member[];
  later?(group: GroupStanding): readonly Member[];
  /** The nodes of placed pods, given the keys of a set replica or of cliques. */
  peers(keys: readonly string[]): readonly string[];
}

const knownLevels = new WeakMap<readonly TopologyLevel[], readonly Level[]>();

export function topologyOf({ request }: Gang): readonly Level[] {
  const levels = knownLevels.get(request.levels) ?? levelsOf(request.levels);
  knownLevels.set(request.levels, levels);
  return levels;
}

/** A gang's constraints as nested units: set replica, gang, group replicas, cliques. */
export function unitOf(gang: Gang, selection: Selection): Unit {
  const { gang: view, replicaConstraint } = gang.request;
  const { topologyConstraint, topologyConstraintGroupConfigs = [], podgroups } = view.spec;
  const levels = topologyOf(gang);
  const levelAt = (key: string | undefined): Level | undefined =>
    key
      ? (levels.find((level) => level.key === key) ?? levelsOf([{ domain: key, key }])[0])
      : undefined;
  const packing = (
    constraint: GangTopologyConstraint | undefined,
    keys: readonly string[],
  ): Packing => {
    const { required, preferred } = constraint?.packConstraint ?? {};
    if (!required && !preferred) return {};
    return {
      required: levelAt(required),
      preferred: levelAt(preferred),
      peers: selection.peers(keys),
    };
  };

  const cliques = new Map(
    gang.standing.map((group, index) => {
      const unit: Unit = {
        name: membershipIn(group)?.role ?? group.request.name,
        ...packing(podgroups[index]?.topologyConstraint, [group.clique]),
        pods: selection.pods(group),
        later: selection.later?.(group) ?? [],
      };
      return [group.request.name, { group, unit }];
    }),
  );
  /** Takes these cliques out of `cliques`, into a unit of their own. */
  const gather = (
    names: readonly string[],
    constraint: GangTopologyConstraint | undefined,
  ): Unit => {
    const parts = names.flatMap((name) => cliques.get(name) ?? []);
    for (const name of names) cliques.delete(name);
    const group = parts.map((part) => membershipIn(part.group)?.group).find(Boolean);
    const keys = parts.map((part) => part.group.clique);
    return {
      name: group ? `a replica of ${group}` : "the gang",
      ...packing(constraint, keys),
      parts: parts.map((part) => part.unit),
    };
  };

  const groups = topologyConstraintGroupConfigs.map((config) =>
    gather(config.podGroupNames, config.topologyConstraint),
  );
  // A scaled gang's own constraint is its group's. A base gang's is the set's over again.
  const own = sameJson(topologyConstraint, replicaConstraint) ? undefined : topologyConstraint;
  const whole = gather([...cliques.keys()], own);
  const unit = { ...whole, parts: [...groups, ...(whole.parts ?? [])] };
  if (!replicaConstraint) return unit;
  return { name: "the set replica", ...packing(replicaConstraint, [gang.replica]), parts: [unit] };
}

type Packing = Pick<Unit, "required" | "preferred" | "peers">;

function membershipIn({ unplaced, placed }: GroupStanding): Membership | undefined {
  return (unplaced[0] ?? placed[0])?.occupant.member;
}

/** Equal for units that fit, or fail to, alike. */
export function signatureOf(unit: Unit, labelKeys: readonly string[]): string {
  const pods = (unit.pods ?? []).map(({ shape, namespace, labels }) =>
    labelKeys.length + shape.repels.length === 0
      ? shape.id
      : [
          shape.id,
          namespace,
          ...[...labelKeys, ...repelledKeys({ shape, namespace, labels })].map(
            (key) => labels[key],
          ),
        ],
  );
  const parts = (unit.parts ?? []).map((part) => signatureOf(part, labelKeys));
  return `${unit.name};${unit.required?.id};${unit.required ? unit.peers : ""};${pods}(${parts})`;
}
