/**
 * The one planner of standalone cliques and scaling groups. They differ only in their units: pods,
 * or group replicas.
 */

import type { Milestones, RollingUpdate } from "../../api/index.ts";
import type { Condition } from "../../api/kubernetes/index.ts";
import { combine, type Outcome, type Patch, wakingAt } from "../actions/actions.ts";
import { schedulingTime } from "../counts/clique.ts";
import type { PodGroup } from "../counts/podgroups.ts";
import type { Totals } from "../counts/totals.ts";
import type { ConditionState } from "../data/conditions.ts";
import { none, type Rope } from "../data/rope.ts";
import { incarnationAnnotations } from "../objects/clique.ts";
import {
  type CliqueView,
  type GroupView,
  type Incarnation,
  isUpdating,
} from "../snapshot/views.ts";
import type { ReplicaContext } from "../spec/context.ts";
import type { MissingClaim } from "../spec/missing-claims.ts";
import { writeStatus } from "../status/publish.ts";
import { type Budget, budgetOf, surgeOf } from "./budget.ts";
import type { Component } from "./component.ts";
import { type Breach, eligibleBreach } from "./gang-termination.ts";
import {
  describeMinReady,
  nextProgress,
  openProgress,
  type Progress,
  reportUpdate,
} from "./progress.ts";

/** What a standalone clique or a scaling group tells its set replica. */
export interface ComponentPlan {
  readonly outcome: Outcome;
  readonly totals: Totals;
  /** Its parts of the gangs that the set replica keeps: all but the scaled ones. */
  readonly podGroups: Rope<PodGroup>;
  /** It has its minimum ready, or may have once what was orphaned is adopted. */
  readonly mayBeReady: boolean;
  /** Undefined until the object exists. */
  readonly live: LiveComponent | undefined;
}

export interface LiveComponent extends Component {
  /** It has its minimum ready. */
  readonly ready: boolean;
  /** Its progress deadline has passed. */
  readonly stalled: boolean;
  /** When its update last advanced, while its deadline runs. */
  readonly progressedAt: string | undefined;
  /** Its stored status still says "all updated", and that is no longer so. */
  readonly looksUpdated: boolean;
  readonly breach: Breach | undefined;
  /** The write that raises its set replica's incarnation. */
  restart(incarnation: Incarnation): Patch;
}

interface ComponentStatus {
  readonly updatedReplicas: number;
  readonly conditions?: readonly Condition[];
  readonly milestones?: Milestones;
  readonly waking?: boolean;
}

/** A PodClique or a PodCliqueScalingGroup that exists. */
export interface ComponentSource<Status> {
  readonly view: CliqueView | GroupView;
  /** Its entry in the template. */
  readonly template: { readonly name: string; readonly rollingUpdate?: RollingUpdate };
  readonly desired: number;
  readonly minimum: number;
  /** A claim or a ComputeDomain that its units share, and that no new one can have. */
  readonly missingClaim: MissingClaim | undefined;
  planUnits(rollout: RolloutState): Units<Status>;
}

/** What the update asks of the units. */
export interface RolloutState {
  readonly updating: boolean;
  readonly budget: Budget;
  /** How long a unit must be Ready to be available, in milliseconds. */
  readonly minReady: number;
  /**
   * How many units to run, given how many regular ones are updated or held, and how much surge exists.
   * With `awaitsHeld`, a held one may be short of `minReady`, so that surge stays.
   */
  target(settled: number, surge: number, awaitsHeld: boolean): number;
}

/** A component's units, counted. Surge is included. */
export interface Units<Status>
  extends Omit<ComponentPlan, "live">,
    Pick<
      Component,
      | "heldUnits"
      | "outdated"
      | "outdatedUnits"
      | "expendableUnits"
      | "candidates"
      | "revisions"
      | "latest"
    > {
  readonly target: number;
  readonly ready: number;
  /** Ready, and not being taken down by a write of ours. */
  readonly serving: number;
  readonly available: number;
  /** Current and available; `regular` leaves the surge out. */
  readonly updated: { readonly all: number; readonly regular: number };
  /** Available, and not about to go with the surge. */
  readonly lasting: number;
  /** Held units, and outdated ones that are neither expendable nor being taken down by a write of ours. */
  readonly untouched: number;
  /** Of those, the ones that are not Ready. */
  readonly unready: number;
  readonly scheduled: number;
  readonly unschedulable: number;
  /** When its last pod was created, and when this operator first saw one. */
  readonly lastCreatedAt: number;
  readonly lastArrivedAt: number;
  /** What the first unit of the target revision that is not ready waits for. */
  readonly waitingFor: string | undefined;
  /** Exactly the units that it should have exist. */
  readonly complete: boolean;
  /** Pods that are to go are still live, in units that were scaled away or are restarting. */
  readonly retiring: boolean;
  /** A breach in its status may restart its set replica. */
  readonly breachCounts: boolean;
  status(progress: Progress | undefined, condition: ConditionState): Status;
  publish(status: Status): Outcome;
  /** What must be stored before so many more units go, or because none does. */
  release?(count: number, status: Status): Status | undefined;
}

export function planComponent<Status extends ComponentStatus>(
  replica: ReplicaContext,
  source: ComponentSource<Status>,
  now: number,
): ComponentPlan {
  const { resolved, held } = replica;
  const { view, desired, minimum, missingClaim } = source;
  const updating = resolved.strategy !== "OnDelete" && isUpdating(view.status);
  const budget = budgetOf(source.template.rollingUpdate, resolved, source);
  const units = source.planUnits({
    updating,
    budget,
    minReady: updating ? budget.minReady : 0,
    target: (settled, surge, awaitsHeld) => {
      if (!updating) return desired;
      const kept = awaitsHeld ? Math.min(surge, budget.maxSurge) : 0;
      return desired + Math.max(kept, surgeOf(budget, desired - settled, surge, held));
    },
  });
  const { totals, podGroups, mayBeReady, heldUnits, outdated, available, target } = units;

  const { regular: updatedUnits } = units.updated;
  const inFlight = target - units.untouched - units.updated.all;
  const state = {
    held,
    outdated: outdated || units.retiring,
    done: !outdated && updatedUnits + heldUnits >= desired && target === desired && units.complete,
    waiting: outdated && available >= target,
    updatedUnits,
  };
  const belowMinReady = available < units.serving ? describeMinReady(view.name) : undefined;
  const waitingFor = explained(
    units.waitingFor ?? totals.waitingFor ?? belowMinReady,
    view,
    units,
    inFlight,
    budget,
  );
  const report = (progress: Progress | undefined) => {
    const resting = outdated ? 0 : heldUnits;
    const update = reportUpdate(progress, budget, replica, { waitingFor, resting, ...state }, now);
    return { status: units.status(progress, update.condition), ...update };
  };
  const write = (status: Status): Patch => writeStatus<unknown>(view, status);
  const next = nextProgress(resolved, view.status, state, now);
  // A further edit outdates the units that the one before has replaced.
  const replacedEarlier = units.lastCreatedAt >= Date.parse(next?.firstStartedAt ?? "");
  // Left open behind a partition, it would surge out of turn once that is lowered.
  const untouched = units.untouched >= target && outdated && !replacedEarlier;
  const progress = updating && replica.partitioned && untouched ? undefined : next;
  const { status, stalled, wakeAt } = report(progress);

  const scheduled = Math.min(desired, units.scheduled);
  // With all its units replaced, it gives up on room once the scheduler has had time to find some.
  const replaced = !state.outdated && units.untouched + units.expendableUnits <= heldUnits;
  const givesUpAt =
    updating && replaced && available < target ? units.lastArrivedAt + schedulingTime : Infinity;
  const lacksOnlyRoom = (excused: number): boolean => {
    const nothingStarts = available + units.unschedulable >= target;
    const surgeMayGo = units.lasting + excused + budget.maxUnavailable >= desired;
    return nothingStarts && surgeMayGo && available + excused >= desired;
  };
  return {
    outcome: combine([
      units.publish(status),
      units.outcome,
      wakingAt(Math.min(wakeAt, now < givesUpAt ? givesUpAt : Infinity)),
    ]),
    totals,
    podGroups,
    mayBeReady,
    live: {
      grouped: view.type === "group",
      name: view.name,
      role: source.template.name,
      desired,
      minimum,
      budget,
      available,
      inFlight,
      scheduled,
      unschedulable: Math.min(desired - scheduled, units.unschedulable),
      excused: 0,
      ready: units.ready >= minimum,
      serving: units.serving >= minimum && !view.notes?.disrupted,
      heldUnits,
      outdated,
      outdatedUnits: units.outdatedUnits,
      expendableUnits: units.expendableUnits,
      retainsTooFew: updating && units.release?.(0, status) !== undefined,
      candidates: units.candidates,
      revisions: units.revisions,
      latest: units.latest,
      missingClaim,
      updating,
      begun: updating && (units.outdatedUnits + heldUnits < desired || replacedEarlier),
      stalled,
      progressedAt: updating ? progress?.lastProgressedAt : undefined,
      waitingFor,
      looksUpdated:
        (view.status?.updatedReplicas ?? 0) >= desired &&
        (outdated || heldUnits > 0) &&
        status.updatedReplicas < desired,
      breach:
        units.breachCounts && !status.waking
          ? eligibleBreach(resolved, view, status, replica.incarnation)
          : undefined,
      begin: () => write(report(openProgress(resolved, state, now)).status),
      replace: (chosen) => {
        const released = units.release?.(chosen.length, status);
        return released ? [write(released)] : chosen.map((unit) => unit.replace());
      },
      endWithout: (excused) => {
        if (now < givesUpAt || (excused !== "all" && !lacksOnlyRoom(excused))) return none;
        const ended = nextProgress(resolved, view.status, { ...state, done: true }, now);
        return [write(report(ended).status)];
      },
      restart: (incarnation) => raiseIncarnation(view, incarnation),
    },
  };
}

/** Says so if units that are not Ready are kept, since that may look like neglect. */
function explained(
  waitingFor: string | undefined,
  { type }: CliqueView | GroupView,
  { unready }: Pick<Units<unknown>, "unready">,
  inFlight: number,
  { maxUnavailable, maxSurge }: Budget,
): string | undefined {
  const limit = maxUnavailable + maxSurge;
  if (!waitingFor || unready === 0 || inFlight < limit) return waitingFor;
  const kind = type === "group" ? "replica" : "pod";
  const kept = unready === 1 ? `1 old ${kind} is` : `${unready} old ${kind}s are`;
  return `${waitingFor}; ${kept} not Ready but kept, as maxUnavailable and maxSurge allow ${limit} in flight`;
}

export function raiseIncarnation(view: CliqueView | GroupView, incarnation: Incarnation): Patch {
  const metadata = { annotations: incarnationAnnotations(incarnation) };
  return { verb: "patch", target: view, reason: "", patch: () => ({ metadata }) };
}
