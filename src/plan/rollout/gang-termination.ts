import type { Milestones } from "../../api/index.ts";
import { formatDuration } from "../../api/kubernetes/duration.ts";
import type { Condition } from "../../api/kubernetes/index.ts";
import type { Patch, TerminationScope } from "../actions/actions.ts";
import { endOfSecond, timestamp } from "../data/text.ts";
import type { CliqueView, GroupView, Incarnation } from "../snapshot/views.ts";
import type { ResolvedSpec } from "../spec/resolve.ts";
import { trueSince } from "../status/publish.ts";

/** Each termination in close succession doubles the delay before the next, up to this factor. */
const longestBackoff = 32;

/** A gang that lasts this long after a termination starts again from the plain delay. */
const forgivenAfter = 10 * 60_000;

export function hasMilestones(stored: Milestones | undefined, incarnation: Incarnation): boolean {
  return stored !== undefined && stored.incarnation >= incarnation.value;
}

/** Records that an incarnation once reached its minimum: what was never scheduled is left to wait. */
export function nextMilestones(
  stored: Milestones | undefined,
  incarnation: Incarnation,
  reached: { readonly idle: boolean; readonly scheduled: boolean; readonly ready: boolean },
  now: number,
): Milestones | undefined {
  if (reached.idle) return undefined;
  const past = hasMilestones(stored, incarnation) ? stored : undefined;
  if (!past && !reached.scheduled) return undefined;
  return {
    incarnation: incarnation.value,
    scheduledAt: past?.scheduledAt ?? timestamp(now),
    readyAt: past?.readyAt ?? (reached.ready ? timestamp(now) : undefined),
  };
}

/** It is idle, or has not had its minimum ready since. `bornIdle` stands in for a first status. */
export function isWaking(
  stored: { readonly waking?: boolean } | undefined,
  bornIdle: boolean,
  reached: { readonly idle: boolean; readonly ready: boolean },
): true | undefined {
  return reached.idle || ((stored ? stored.waking : bornIdle) && !reached.ready) || undefined;
}

export interface Breach {
  readonly name: string;
  readonly since: number;
  readonly dueAt: number;
  /** Terminations that came shortly before it. */
  readonly recycles: number;
}

/** The breach that a status shows, if it is one that leads to gang termination. */
export function eligibleBreach(
  resolved: ResolvedSpec,
  view: CliqueView | GroupView,
  status: { readonly conditions?: readonly Condition[]; readonly milestones?: Milestones },
  incarnation: Incarnation,
): Breach | undefined {
  const breachedAt = trueSince(status.conditions ?? [], "MinAvailableBreached");
  if (!breachedAt || !status.milestones || resolved.frozen) return undefined;
  const since = Math.max(endOfSecond(breachedAt), endOfSecond(status.milestones.scheduledAt));
  const startedAt = Math.max(incarnation.value, endOfSecond(status.milestones.scheduledAt));
  const recovered = status.milestones.readyAt !== undefined && since - startedAt > forgivenAfter;
  const recycles = recovered ? 0 : incarnation.recycles;
  const delay = resolved.terminationDelay * Math.min(2 ** recycles, longestBackoff);
  // Until it is stored, its start would move with every fresh plan.
  const stored = trueSince(view.status?.conditions ?? [], "MinAvailableBreached");
  const dueAt = stored ? since + delay : Infinity;
  return { name: `${view.resource.kind} ${view.name}`, since, dueAt, recycles };
}

export function earliest(breaches: readonly (Breach | undefined)[]): Breach | undefined {
  return breaches.reduce(
    (first, it) => (it && (!first || it.dueAt < first.dueAt) ? it : first),
    undefined,
  );
}

export function highestOf(incarnations: readonly (Incarnation | undefined)[]): Incarnation {
  const first: Incarnation = { value: 0, recycles: 0 };
  return incarnations.reduce<Incarnation>(
    (top, it) => (it && it.value > top.value ? it : top),
    first,
  );
}

/** The highest that binds a whole replica. */
export function highestShared(incarnations: readonly (Incarnation | undefined)[]): Incarnation {
  return highestOf(incarnations.filter((it) => !it?.alone));
}

/** Higher than any that a pod or a clique of the unit carries, whatever the clock says. */
export function raise(highest: number, recycles: number, now: number): Incarnation {
  return { value: Math.max(Math.floor(now), highest + 1), recycles };
}

const eventPrefixes: Readonly<Record<TerminationScope, string>> = {
  "set-replica": "PodCliqueSetReplicaDelete",
  "group-replica": "PodCliqueScalingGroupReplicaDelete",
  clique: "PodCliqueRestart",
};

/** Dresses the write that raises an incarnation as the gang termination that it is. */
export function asTermination(
  commit: Patch,
  resolved: ResolvedSpec,
  breach: Breach,
  scope: { readonly level: TerminationScope; readonly name: string },
): Patch {
  const delay = formatDuration(breach.dueAt - breach.since);
  const reason = `${breach.name} has been below minAvailable for ${delay}`;
  const eventPrefix = eventPrefixes[scope.level];
  return {
    ...commit,
    reason,
    disrupts: true,
    recycles: scope.level,
    subject: resolved.owner,
    eventPrefix,
    quiet: true,
    event: {
      on: resolved.owner,
      type: "Normal",
      reason: `${eventPrefix}Successful`,
      message: `Restarting all pods of ${scope.name}: ${reason}`,
    },
  };
}
