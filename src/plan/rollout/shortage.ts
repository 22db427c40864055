/**
 * Units that had no room when an update began don't count against it. Which units those are keeps
 * changing, as the room that one leaves goes to another. So the set's status stores how many did
 * have room, and the update keeps that many.
 */
import type { PodCliqueSetStatus } from "../../api/index.ts";
import type { Component } from "./component.ts";

interface Demand {
  readonly desired: number;
  readonly scheduled: number;
  /** Of the others, those that lack room, as against being on their way. */
  readonly unschedulable: number;
}

/** Of any number of set replicas, and of the units of each role in them. */
export interface Demands {
  readonly replicas: Demand;
  readonly roles: ReadonlyMap<string, Demand>;
  /** Some set replica, clique or group is yet to be created, and so is not counted. */
  readonly partial: boolean;
}

const noDemand: Demand = { desired: 0, scheduled: 0, unschedulable: 0 };

/** Keeps the set's status small. The units of further roles count against the update. */
const mostRoles = 8;

/** Only the `essential` components say whether the replica itself has room. */
export function demandsOf(
  components: readonly Component[],
  essential: readonly Component[],
  partial: boolean,
): Demands {
  return {
    partial,
    replicas: {
      desired: 1,
      scheduled: Number(essential.every((it) => it.scheduled >= it.minimum)),
      unschedulable: Number(
        essential.some((it) => it.scheduled < it.minimum && it.unschedulable > 0),
      ),
    },
    // Copies, since a component would keep its whole plan alive.
    roles: new Map(components.map((it) => [it.role, add(noDemand, it)])),
  };
}

export function addDemands(parts: readonly Demands[]): Demands {
  const roles = new Map<string, Demand>();
  for (const part of parts) {
    for (const [role, demand] of part.roles) roles.set(role, add(roles.get(role), demand));
  }
  const replicas = parts.reduce((sum, part) => add(sum, part.replicas), noDemand);
  return { replicas, roles, partial: parts.some((part) => part.partial) };
}

function add(a: Demand = noDemand, b: Demand): Demand {
  return {
    desired: a.desired + b.desired,
    scheduled: a.scheduled + b.scheduled,
    unschedulable: a.unschedulable + b.unschedulable,
  };
}

/** How many have had room at once since the update began. */
export type Room = Pick<
  NonNullable<PodCliqueSetStatus["updateProgress"]>,
  "replicasWithRoom" | "unitsWithRoom"
>;

export function roomAtStart({ replicas, roles }: Demands): Room {
  const shortFirst = [...roles].sort(([, a], [, b]) => b.unschedulable - a.unschedulable);
  return {
    replicasWithRoom: replicas.scheduled,
    unitsWithRoom: Object.fromEntries(
      shortFirst.slice(0, mostRoles).map(([role, it]) => [role, it.scheduled]),
    ),
  };
}

/** Room that has been found counts from then on, and room that was scaled away does not. */
export function roomSince(start: Room, { replicas, roles, partial }: Demands): Room {
  const since = (had: number, demand: Demand | undefined): number =>
    demand ? Math.min(partial ? Infinity : demand.desired, Math.max(had, demand.scheduled)) : had;
  const { replicasWithRoom, unitsWithRoom } = start;
  if (replicasWithRoom === undefined) return {};
  return {
    replicasWithRoom: since(replicasWithRoom, replicas),
    unitsWithRoom: Object.fromEntries(
      Object.entries(unitsWithRoom ?? {}).map(([role, had]) => [role, since(had, roles.get(role))]),
    ),
  };
}

export interface Shortage {
  readonly demands: Demands;
  readonly room: Room;
}

/** How many of those that lack room now had some when the update began. */
function lostSince({ desired, unschedulable }: Demand = noDemand, room = desired): number {
  return Math.max(0, unschedulable - (desired - room));
}

/**
 * Whatever room a role has lost counts against each of its components. Units that are on their way
 * in the others may find none, so they don't make up for it yet.
 */
export function excuse(component: Component, { demands, room }: Shortage): Component {
  const { role, unschedulable } = component;
  const all = demands.roles.get(role) ?? noDemand;
  const had = new Map(Object.entries(room.unitsWithRoom ?? {})).get(role);
  const atRisk = all.unschedulable + onTheirWay(all) - onTheirWay(component);
  const excused = unschedulable - lostSince({ ...all, unschedulable: atRisk }, had);
  return excused > 0 ? { ...component, excused } : component;
}

function onTheirWay({ desired, scheduled, unschedulable }: Demand): number {
  return desired - scheduled - unschedulable;
}

export function excusedReplicas({ demands: { replicas }, room }: Shortage): number {
  return replicas.unschedulable - lostSince(replicas, room.replicasWithRoom);
}

/** The replica is one of those excused, so even its pods that have room may never be Ready. */
export function isExcusedReplica(components: readonly Component[], shortage: Shortage): boolean {
  const lacksMinimum = components.some((it) => it.scheduled < it.minimum && it.excused > 0);
  return lacksMinimum && excusedReplicas(shortage) === shortage.demands.replicas.unschedulable;
}
