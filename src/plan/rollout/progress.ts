import type { Verdict } from "../data/conditions.ts";
import { endOfSecond, timestamp } from "../data/text.ts";
import type { ReplicaSite } from "../spec/context.ts";
import type { Blueprint } from "../spec/resolve.ts";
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

export function isUpdating(
  status: { readonly updateProgress?: { readonly updateEndedAt?: string } } | undefined,
): boolean {
  return status?.updateProgress !== undefined && status.updateProgress.updateEndedAt === undefined;
}

export interface Standing {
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
  { generationHash }: Blueprint,
  standing: Standing,
  now: number,
): Progress {
  const time = timestamp(now);
  return {
    podCliqueSetGenerationHash: generationHash,
    updateStartedAt: time,
    lastProgressedAt: time,
    updatedUnits: standing.updatedUnits,
  };
}

/** Carries a record forward. It says whose turn it is, but "done" always comes from live pods. */
export function nextProgress(
  blueprint: Blueprint,
  status: Tracked | undefined,
  standing: Standing,
  now: number,
): Progress | undefined {
  const { generationHash, strategy, frozen } = blueprint;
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
    const edited = published === undefined ? standing.outdated : published !== generationHash;
    const needsNoTurn = strategy === "OnDelete" || !standing.outdated;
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
  // A frozen blueprint is of an earlier template, so reaching it ends nothing.
  if ((standing.done && !frozen) || strategy === "OnDelete")
    return { ...record, updateEndedAt: time };
  const { lastProgressedAt, updatedUnits = 0 } = stored ?? {};
  const rests = standing.waiting && !(lastProgressedAt && now < restsFrom(lastProgressedAt));
  if (standing.held || rests) {
    return {
      ...record,
      updatedUnits: Math.max(targetsLatest ? updatedUnits : 0, standing.updatedUnits),
    };
  }
  const advanced = !targetsLatest || !lastProgressedAt || standing.updatedUnits > updatedUnits;
  if (!advanced) return { ...record, lastProgressedAt, updatedUnits };
  return { ...record, lastProgressedAt: time, updatedUnits: standing.updatedUnits };
}

/** The short wait between two units is not worth a write. */
function restsFrom(lastProgressedAt: string): number {
  return endOfSecond(lastProgressedAt) + 10_000;
}

export interface UpdateReport {
  /** The `UpdateInProgress` condition. */
  readonly verdict: Verdict;
  readonly stalled: boolean;
  readonly wakeAt: number;
}

export const noActiveUpdate: Verdict = ["False", "NoActiveUpdate", ""];

export function maturingIn(component: string): string {
  return `part of ${component} has not been Ready for minReadySeconds yet`;
}

export function reportUpdate(
  progress: Progress | undefined,
  budget: Budget,
  { progressedAt = "", held }: Pick<ReplicaSite, "progressedAt" | "held">,
  { waiting, delay }: { readonly waiting: boolean; readonly delay: string | undefined },
  now: number,
): UpdateReport {
  const calm = { stalled: false, wakeAt: Infinity };
  if (!progress || progress.updateEndedAt) return { ...calm, verdict: noActiveUpdate };
  if (held) {
    return { ...calm, verdict: ["False", "Paused", "the set's pause or partition holds it back"] };
  }
  if (!progress.lastProgressedAt) {
    return { ...calm, verdict: ["True", "Progressing", "it waits for the rest of its set"] };
  }
  const message = delay ?? "";
  if (waiting) {
    const wakeAt = restsFrom(progress.lastProgressedAt);
    return { stalled: false, wakeAt, verdict: ["True", "Progressing", message] };
  }
  const since = progressedAt > progress.lastProgressedAt ? progressedAt : progress.lastProgressedAt;
  const deadline = endOfSecond(since) + budget.deadline;
  if (now < deadline)
    return { stalled: false, wakeAt: deadline, verdict: ["True", "Progressing", message] };
  const late = message || "no unit was updated in time";
  return {
    stalled: true,
    wakeAt: Infinity,
    verdict: ["Unknown", "ProgressDeadlineExceeded", late],
  };
}
