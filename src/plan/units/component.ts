/**
 * The one planner of standalone cliques and scaling groups. They differ only in their units: pods,
 * or group replicas.
 */
import type { Milestones, RollingUpdate } from "../../api/index.ts";
import type { Condition } from "../../api/kubernetes/index.ts";
import { combine, type Outcome, type Patch, wakingAt } from "../actions.ts";
import type { Rope } from "../data/rope.ts";
import { incarnationAnnotations } from "../objects/clique.ts";
import type { ReplicaSite } from "../objects/site.ts";
import { type Breach, eligibleBreach } from "../recovery.ts";
import { type Budget, budgetOf, surgeOf } from "../rollout/budget.ts";
import type { Component } from "../rollout/component.ts";
import {
  isUpdating,
  maturingIn,
  nextProgress,
  openProgress,
  type Progress,
  reportUpdate,
} from "../rollout/progress.ts";
import type { CliqueView, GroupView, Incarnation } from "../snapshot/views.ts";
import type { Verdict } from "../status/conditions.ts";
import { writeStatus } from "../status/publish.ts";
import type { Share } from "./shares.ts";
import type { Tally } from "./tally.ts";

/** What a standalone clique or a scaling group tells its set replica. */
export interface ComponentPlan {
  readonly outcome: Outcome;
  readonly tally: Tally;
  /** Its parts of the gangs that the set replica keeps: all but the scaled ones. */
  readonly shares: Rope<Share>;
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
  /** Says so if a unit is Ready, but not yet for its `minReadySeconds`. */
  readonly maturing: string | undefined;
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
}

/** A PodClique or a PodCliqueScalingGroup that exists. */
export interface Subject<Status> {
  readonly view: CliqueView | GroupView;
  readonly rollingUpdate: RollingUpdate | undefined;
  readonly desired: number;
  readonly minimum: number;
  planUnits(pace: Pace): Units<Status>;
}

/** What the update asks of the units. */
export interface Pace {
  readonly updating: boolean;
  readonly budget: Budget;
  /** How long a unit must be Ready to be available, in milliseconds. */
  readonly minReady: number;
  /** How many units to run, given how many regular ones are updated and how much surge exists. */
  target(updated: number, surge: number): number;
}

/** A component's units, counted. Surge is included. */
export interface Units<Status>
  extends Omit<ComponentPlan, "live">,
    Pick<Component, "outdated" | "outdatedUnits" | "broken" | "sound" | "vintages" | "latest"> {
  readonly target: number;
  readonly ready: number;
  /** Ready, and not being taken down by a write of ours. */
  readonly serving: number;
  readonly available: number;
  /** Current and available. */
  readonly updated: number;
  /** Exactly the units that it should have exist. */
  readonly complete: boolean;
  /** Outdated pods are live in units that were scaled away. */
  readonly retiring: boolean;
  /** A breach in its status may restart its set replica. */
  readonly breachCounts: boolean;
  status(progress: Progress | undefined, verdict: Verdict): Status;
  publish(status: Status): Outcome;
}

export function planComponent<Status extends ComponentStatus>(
  replica: ReplicaSite,
  subject: Subject<Status>,
  now: number,
): ComponentPlan {
  const { blueprint, held } = replica;
  const { view, desired, minimum } = subject;
  const updating = blueprint.strategy !== "OnDelete" && isUpdating(view.status);
  const budget = budgetOf(subject.rollingUpdate, blueprint, subject);
  const units = subject.planUnits({
    updating,
    budget,
    minReady: updating ? budget.minReady : 0,
    target: (updated, surge) =>
      desired + (updating ? surgeOf(budget, desired - updated, surge, held) : 0),
  });
  const { tally, shares, mayBeReady, outdated, available, target } = units;

  const standing = {
    held,
    outdated: outdated || units.retiring,
    done: !outdated && units.updated >= desired && target === desired && units.complete,
    updatedUnits: units.updated,
  };
  const maturing = available < units.serving ? maturingIn(view.name) : undefined;
  const report = (progress: Progress | undefined) => {
    const update = reportUpdate(progress, budget, replica, tally.delay ?? maturing, now);
    return { ...update, status: units.status(progress, update.verdict) };
  };
  const { status, stalled, wakeAt } = report(nextProgress(blueprint, view.status, standing, now));
  return {
    outcome: combine([units.outcome, units.publish(status), wakingAt(wakeAt)]),
    tally,
    shares,
    mayBeReady,
    live: {
      grouped: view.type === "group",
      name: view.name,
      desired,
      minimum,
      budget,
      available,
      ready: units.ready >= minimum,
      serving: units.serving >= minimum && !view.notes?.disrupted,
      outdated,
      outdatedUnits: units.outdatedUnits,
      updating,
      stalled,
      maturing,
      looksUpdated:
        (view.status?.updatedReplicas ?? 0) >= desired &&
        outdated &&
        status.updatedReplicas < desired,
      breach: units.breachCounts
        ? eligibleBreach(blueprint, view, status, replica.incarnation)
        : undefined,
      broken: units.broken,
      sound: units.sound,
      vintages: units.vintages,
      latest: units.latest,
      begin: () =>
        writeStatus<unknown>(view, report(openProgress(blueprint, standing, now)).status),
      restart: (incarnation) => raiseIncarnation(view, incarnation),
    },
  };
}

export function raiseIncarnation(view: CliqueView | GroupView, incarnation: Incarnation): Patch {
  const metadata = { annotations: incarnationAnnotations(incarnation) };
  return { verb: "patch", target: view, reason: "", patch: () => ({ metadata }) };
}
