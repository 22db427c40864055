/** How often a replica has restarted. The write that restarts it also counts, so none is counted twice. */
import { isObject, parseOrUndefined } from "../../api/json.ts";
import { Annotation } from "../../api/labels.ts";
import type { Patch } from "../actions/actions.ts";
import type { LabelledView } from "../snapshot/views.ts";

export interface RestartHistory {
  /** The one that the last restart raised, which is also about its time. */
  readonly incarnation: number;
  /** What `count` is of. */
  readonly revision: string;
  readonly count: number;
  /** Restarts in close succession. */
  readonly streak: number;
}

const [firstBackoff, longestBackoff] = [10_000, 300_000];

/** An update takes a unit out of turn after 10 minutes down, and each restart begins those anew. */
const longestBackoffIfOutdated = 15 * 60_000;

/** A replica that lasts this long starts again from the first back-off. */
const streakEndsAfter = 10 * 60_000;

/** The newest that any of a replica's objects holds. Its counts are 0 if they are of another revision. */
export function historyOf(views: readonly LabelledView[], revision?: string): RestartHistory {
  const [last] = views
    .flatMap((it) => storedIn(it) ?? [])
    .sort((a, b) => b.incarnation - a.incarnation);
  if (last && last.revision === (revision ?? last.revision)) return last;
  return { incarnation: last?.incarnation ?? 0, revision: revision ?? "", count: 0, streak: 0 };
}

function storedIn({ annotations }: LabelledView): RestartHistory | undefined {
  const value = parseOrUndefined(annotations[Annotation.restarts]);
  return isHistory(value) ? value : undefined;
}

function isHistory(value: unknown): value is RestartHistory {
  if (!isObject(value) || typeof value.revision !== "string") return false;
  return [value.incarnation, value.count, value.streak].every(Number.isSafeInteger);
}

/** When the next restart may come. */
export function backsOffUntil({ incarnation, streak }: RestartHistory, outdated: boolean): number {
  if (streak === 0) return 0;
  const doubled = firstBackoff * 2 ** (streak - 1);
  if (doubled < longestBackoff) return incarnation + doubled;
  return incarnation + (outdated ? longestBackoffIfOutdated : longestBackoff);
}

export function afterFailure(last: RestartHistory, incarnation: number): RestartHistory {
  const streak = incarnation - last.incarnation > streakEndsAfter ? 1 : last.streak + 1;
  return { ...last, incarnation, count: last.count + 1, streak };
}

export function afresh(last: RestartHistory, incarnation = last.incarnation): RestartHistory {
  return { ...last, incarnation, count: 0, streak: 0 };
}

export function historyAnnotation(history: RestartHistory): Record<string, string> {
  return { [Annotation.restarts]: JSON.stringify(history) };
}

/** Clears the counts of other revisions, or an undo would come back to a spent budget. */
export function forgetOtherRevisions(views: readonly LabelledView[], revision: string): Patch[] {
  return views.flatMap((target): Patch[] => {
    const stored = storedIn(target);
    if (!stored?.count || stored.revision === revision) return [];
    const metadata = { annotations: historyAnnotation(afresh(stored)) };
    const reason = "a new revision has a new restart budget";
    return [{ verb: "patch", target, reason, patch: () => ({ metadata }) }];
  });
}
