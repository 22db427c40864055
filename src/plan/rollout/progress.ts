import type { ConditionState } from "../data/conditions.ts";
import { endOfSecond, timestamp } from "../data/text.ts";
import { isUpdating } from "../snapshot/views.ts";
import type { ReplicaContext } from "../spec/context.ts";
import type { ResolvedSpec } from "../spec/resolve.ts";
import type { Budget } from "./budget.ts";

/** The part of `updateProgress` that cliques and groups share. */
export interface Progress {
  readonly podCliqueSetGenerationHash: string;
  readonly updateStartedAt: string;
  readonly updateEndedAt?: string;
  readonly firstStartedAt?: string;
  /** Absent while its deadline does not run. */
  readonly lastProgressedAt?: string;
  readonly updatedUnits?: number;
}

interface Tracked {
  readonly currentPodCliqueSetGenerationHash?: string;
  readonly updateProgress?: Partial<Progress>;
}

export interface UpdateState {
  readonly held: boolean;
  readonly outdated: boolean;
  /** Nothing is outdated, every unit is available, and no surge is left. */
  readonly done: boolean;
  /** All its units are available, so it waits for something other than itself. */
  readonly waiting: boolean;
  /** Units that are current and available. */
  readonly updatedUnits: number;
}

export function openProgress(
  { generationHash }: ResolvedSpec,
  state: UpdateState,
  now: number,
): Progress {
  const time = timestamp(now);
  return {
    podCliqueSetGenerationHash: generationHash,
    updateStartedAt: time,
    lastProgressedAt: time,
    updatedUnits: state.updatedUnits,
  };
}

/** Carries a record forward. It says whose turn it is, but "done" always comes from live pods. */
export function nextProgress(
  resolved: ResolvedSpec,
  status: Tracked | undefined,
  state: UpdateState,
  now: number,
): Progress | undefined {
  const { generationHash, strategy, frozen } = resolved;
  const time = timestamp(now);
  const stored = status?.updateProgress;
  const last = stored && {
    podCliqueSetGenerationHash: stored.podCliqueSetGenerationHash ?? "",
    updateStartedAt: stored.updateStartedAt ?? time,
    updateEndedAt: stored.updateEndedAt,
    firstStartedAt: stored.firstStartedAt,
  };
  const targetsLatest = last?.podCliqueSetGenerationHash === generationHash;

  if (!last || !isUpdating(status)) {
    const published = status?.currentPodCliqueSetGenerationHash;
    const edited = published === undefined ? state.outdated : published !== generationHash;
    const needsNoTurn = strategy === "OnDelete" || !state.outdated;
    if (frozen || !edited || targetsLatest || !needsNoTurn) return last;
    return {
      podCliqueSetGenerationHash: generationHash,
      updateStartedAt: time,
      updateEndedAt: time,
    };
  }

  const record = targetsLatest
    ? last
    : {
        podCliqueSetGenerationHash: generationHash,
        updateStartedAt: time,
        firstStartedAt: last.firstStartedAt ?? last.updateStartedAt,
      };
  // A frozen set runs on an earlier template, so reaching it ends nothing.
  if ((state.done && !frozen) || strategy === "OnDelete") return { ...record, updateEndedAt: time };
  const { lastProgressedAt, updatedUnits = 0 } = stored ?? {};
  const rests = state.waiting && !(lastProgressedAt && now < restsFrom(lastProgressedAt));
  if (state.held || rests) {
    return {
      ...record,
      updatedUnits: Math.max(targetsLatest ? updatedUnits : 0, state.updatedUnits),
    };
  }
  const advanced = !targetsLatest || !lastProgressedAt || state.updatedUnits > updatedUnits;
  if (!advanced) return { ...record, lastProgressedAt, updatedUnits };
  return { ...record, lastProgressedAt: time, updatedUnits: state.updatedUnits };
}

/** The short wait between two units is not worth a write. */
function restsFrom(lastProgressedAt: string): number {
  return endOfSecond(lastProgressedAt) + 10_000;
}

export interface UpdateReport {
  /** The `UpdateInProgress` condition. */
  readonly condition: ConditionState;
  readonly stalled: boolean;
  readonly wakeAt: number;
}

interface Standstill extends Pick<UpdateState, "waiting"> {
  readonly waitingFor: string | undefined;
  /** How many units its partition holds back, once no other is outdated. */
  readonly resting: number;
}

export const noActiveUpdate: ConditionState = ["False", "NoActiveUpdate", ""];

export function describeMinReady(component: string): string {
  return `part of ${component} has not been Ready for minReadySeconds yet`;
}

export function reportUpdate(
  progress: Progress | undefined,
  budget: Budget,
  { progressedAt = "", held }: Pick<ReplicaContext, "progressedAt" | "held">,
  { waiting, waitingFor, resting }: Standstill,
  now: number,
): UpdateReport {
  const calm = { stalled: false, wakeAt: Infinity };
  if (!progress || progress.updateEndedAt) {
    const message = `rollingUpdate.partition keeps ${resting} on the old template`;
    return { condition: resting > 0 ? ["False", "Partitioned", message] : noActiveUpdate, ...calm };
  }
  if (held) {
    return {
      ...calm,
      condition: ["False", "Paused", "the set's pause or partition holds it back"],
    };
  }
  if (!progress.lastProgressedAt) {
    return { ...calm, condition: ["True", "Progressing", "it waits for the rest of its set"] };
  }
  const message = waitingFor ?? "";
  if (waiting) {
    const wakeAt = restsFrom(progress.lastProgressedAt);
    return { stalled: false, wakeAt, condition: ["True", "Progressing", message] };
  }
  const since = progressedAt > progress.lastProgressedAt ? progressedAt : progress.lastProgressedAt;
  const deadline = endOfSecond(since) + budget.deadline;
  if (now < deadline)
    return { stalled: false, wakeAt: deadline, condition: ["True", "Progressing", message] };
  const late = message || "no unit was updated in time";
  return {
    stalled: true,
    wakeAt: Infinity,
    condition: ["Unknown", "ProgressDeadlineExceeded", late],
  };
}
