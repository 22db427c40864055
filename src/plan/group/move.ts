/** A group replica that has lost a node may have to leave its required domain to be whole again. */

import { formatDuration } from "../../api/kubernetes/duration.ts";
import { packOf } from "../../api/topology.ts";
import type { Patch } from "../actions/actions.ts";
import { type CliqueSummary, podsOf } from "../counts/clique.ts";
import type { PodGroup } from "../counts/podgroups.ts";
import type { Breach } from "../rollout/gang-termination.ts";
import { hasVolumeClaims } from "../spec/templates.ts";
import { type Restartable, restart } from "./restart.ts";

/** How long a node gets to come back, or an autoscaler to add one. */
const moveDelay = 120_000;
/** How long gang termination then waits for the gang scheduler to find room. */
const searchTime = 10_000;
/** How long it waits for a replica that was restarted alone to get its nodes. */
const placingTime = 300_000;

export interface MovePlan {
  /** With the offer to the gang scheduler, which decides whether it moves. */
  readonly podGroups: readonly PodGroup[];
  /** Gang termination would restart more, and so waits until then. */
  readonly sparedUntil: number;
  readonly wakeAt: number;
}

export function planMove(
  unit: Restartable,
  podGroups: readonly PodGroup[],
  state: { readonly breach: Breach | undefined; readonly placingSince: number | undefined },
  now: number,
): MovePlan {
  const { breach, placingSince } = state;
  const [first] = unit.members;
  if (!breach || !first?.view || !isMovable(unit, podGroups)) {
    const sparedUntil = placingSince === undefined ? 0 : placingSince + placingTime;
    return { podGroups, sparedUntil, wakeAt: now < sparedUntil ? sparedUntil : Infinity };
  }
  const { owner, terminationDelay } = first.context.replica.resolved;
  const delay = Math.min(moveDelay, terminationDelay);
  // A breach has a start only once it is stored.
  const dueAt = breach.dueAt === Infinity ? Infinity : breach.since + delay;
  // After a restart of the operator, both may be overdue.
  const sparedUntil = Math.max(dueAt, first.view.knownSince) + searchTime;
  if (now < dueAt) return { podGroups, sparedUntil, wakeAt: dueAt };

  const move = (): Patch | undefined => {
    const commit = restart(unit, first, 1, now);
    const reason = `${breach.name} has been below minAvailable for ${formatDuration(delay)}, and its domain has no room to repair it`;
    const message = `Moving all pods of ${unit.name}: ${reason}`;
    const event = { on: owner, type: "Normal", reason: "GroupReplicaMoved", message } as const;
    return commit && { ...commit, reason, event, subject: owner };
  };
  return {
    podGroups: podGroups.map((podGroup) => ({ ...podGroup, move })),
    sparedUntil,
    wakeAt: now < sparedUntil ? sparedUntil : Infinity,
  };
}

function isMovable({ members }: Restartable, podGroups: readonly PodGroup[]): boolean {
  const isConfined = ({ context: { replica, member, role } }: CliqueSummary): boolean =>
    replica.resolved.builtInPlacement &&
    [replica.resolved.set.spec.template, member?.group.template, role.template].some(
      (level) => packOf(level?.topologyConstraint)?.required,
    );
  // A pod on a dead node does not go, and no other may use its volumes until it has.
  const holdsVolumes = (member: CliqueSummary): boolean =>
    hasVolumeClaims(member.context.role.template) && lostPods(member) > 0;
  return (
    members.some(isConfined) &&
    members.some((it) => it.count.scheduled - lostPods(it) < it.minimum) &&
    !members.some(holdsVolumes) &&
    podGroups.every(({ gang, clique }) => clique.view && gang === podGroups[0]?.gang)
  );
}

function lostPods(member: CliqueSummary): number {
  return member.count.unhealthy > 0 ? podsOf(member).filter((pod) => pod.nodeLost).length : 0;
}
