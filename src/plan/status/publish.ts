import type { LastError, Milestones } from "../../api/index.ts";
import type { Condition } from "../../api/kubernetes/index.ts";
import {
  doing,
  idle,
  type Outcome,
  type Patch,
  type PlannedEvent,
  wakingAt,
} from "../actions/actions.ts";
import { conditionOf } from "../data/conditions.ts";
import { mergePatch, sameJson } from "../data/json.ts";
import { clip } from "../data/text.ts";
import { type BaseView, isUpdating, type StatusView } from "../snapshot/views.ts";
import { longestFirstStatusDelay } from "../spec/resolve.ts";

/** The least time between two writes of a status that is still moving, and of any set's status. */
export const statusInterval = 1000;

export function writeStatus<S>(view: StatusView<S>, status: S, event?: PlannedEvent): Patch {
  return {
    verb: "patch",
    target: view,
    subresource: "status",
    reason: "its status has changed",
    event,
    patch: () => ({ status: mergePatch(view.status ?? {}, status) }),
  };
}

export interface PublishOptions {
  readonly now: number;
  /** It has come to rest, so nothing is gained by waiting. */
  readonly settled: boolean;
  /** Other work waits for it. */
  readonly urgent?: boolean;
  /** How long a first status may wait to settle. */
  readonly firstStatusDelay: number;
  readonly event?: PlannedEvent;
}

/** Writes a status only on change, and lets passing states pass. */
export function publish<S>(view: StatusView<S>, status: S, options: PublishOptions): Outcome {
  if (sameJson(view.status, status)) return idle;
  if (options.urgent) return doing([writeStatus(view, status, options.event)]);
  const due = view.statusSince + (view.status ? statusInterval : options.firstStatusDelay);
  if (!options.settled && options.now < due) return wakingAt(due);
  const write = writeStatus(view, status, options.event);
  return { ...idle, reports: [options.settled ? write : deferrable(view, write)] };
}

interface Recorded {
  readonly updateProgress?: { readonly updateEndedAt?: string };
  readonly milestones?: Milestones;
  readonly conditions?: readonly Condition[];
}

/** The next set replica waits for an update's end. And only this process may know of a place lost so soon. */
export function isUrgent(stored: Recorded | undefined, next: Recorded): boolean {
  const breached = trueSince(next.conditions ?? [], "MinAvailableBreached") !== undefined;
  const placed = next.milestones?.incarnation;
  const lostItsPlace =
    breached && placed !== undefined && placed !== stored?.milestones?.incarnation;
  return lostItsPlace || (isUpdating(stored) && !isUpdating(next));
}

/** Marks the write of a status that has not come to rest. Only a first one with no error may be put off. */
export function deferrable(
  view: StatusView<unknown>,
  write: Patch,
  begun = view.statusSince,
): Patch {
  if (view.status || view.notes?.failure) return write;
  return { canWaitUntil: begun + longestFirstStatusDelay, ...write };
}

export function lastErrorsOf(view: BaseView): LastError[] | undefined {
  return view.notes?.failure && [view.notes.failure];
}

export function allLostEvent(
  view: StatusView<{ readonly scheduledReplicas?: number }>,
  scheduled: number,
): PlannedEvent | undefined {
  if (scheduled > 0 || !view.status?.scheduledReplicas) return undefined;
  const message = "no replica is scheduled any more";
  return { on: view, type: "Warning", reason: "AllScheduledReplicasLost", message };
}

/** When the condition turned True, if it is True. */
export function trueSince(conditions: readonly Condition[], type: string): string | undefined {
  const condition = conditionOf({ conditions }, type);
  return condition?.status === "True" ? condition.lastTransitionTime : undefined;
}

export interface CliqueProgress {
  readonly updatedPodCliquesCount: number;
  readonly totalPodCliquesCount: number;
  readonly podCliquesUpdateProgress: string;
}

export function cliqueProgress(totals: {
  updatedCliques: number;
  cliques: number;
}): CliqueProgress {
  return {
    updatedPodCliquesCount: totals.updatedCliques,
    totalPodCliquesCount: totals.cliques,
    podCliquesUpdateProgress: `${totals.updatedCliques}/${totals.cliques}`,
  };
}

/** Cuts the longest messages until the status fits, so that its size never depends on a fleet's. */
export function withinSizeLimit<S extends WithMessages>(status: S): S {
  const texts = [
    ...(status.conditions ?? []).map((it) => it.message),
    ...(status.lastErrors ?? []).map((it) => it.description),
  ];
  if (Buffer.byteLength(texts.join("")) <= surelyFits) return status;
  for (let length = 1024; ; length = Math.floor(length * 0.8)) {
    const clipped = {
      ...status,
      conditions: status.conditions?.map((it) => ({ ...it, message: clip(it.message, length) })),
      lastErrors: status.lastErrors?.map((it) => ({
        ...it,
        description: clip(it.description, length),
      })),
    };
    if (length < 16 || Buffer.byteLength(JSON.stringify(clipped)) <= sizeLimit) return clipped;
  }
}

interface WithMessages {
  readonly conditions?: readonly Condition[];
  readonly lastErrors?: readonly LastError[];
}

export const sizeLimit = 2000;
/** What is left for texts when every other field is at its largest. */
const surelyFits = 200;
