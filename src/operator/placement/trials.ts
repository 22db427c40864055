import type { Books } from "./books.ts";
import type { Gang, Trial } from "./gang.ts";
import { isShort, placedPods, type Standing } from "./standing.ts";
import { doubled, refusalBackoff, timing, trialBackoff } from "./timing.ts";

/**
 * Follows up on pins: it dooms the pods that kube-scheduler refuses, and all pods of a first
 * placement that stays incomplete. It returns when to look again.
 */
export function followUp(gang: Gang, books: Books): number {
  const now = books.clock.now();
  const placed = placedPods(gang.standing);
  const current = new Map(placed.map(({ occupant }) => [occupant.uid, occupant]));
  for (const uid of gang.doomed.keys()) {
    const pod = current.get(uid);
    if (!pod || (!pod.refusal && !gang.trial?.failed)) gang.doomed.delete(uid);
  }
  if (gang.pardonAt !== undefined && now >= gang.pardonAt) {
    gang.avoid.clear();
    gang.pardonAt = undefined;
  }
  return Math.min(
    gang.trial ? judgeTrial(gang, gang.trial, books) : Number.POSITIVE_INFINITY,
    doomRefused(gang, now),
    gang.pardonAt ?? Number.POSITIVE_INFINITY,
  );
}

/** With nowhere left to go, a gang tries the nodes that refused it again, after a backoff. */
export function planPardon(gang: Gang, books: Books): void {
  if (gang.avoid.size === 0 || gang.pardonAt !== undefined) return;
  gang.pardonAt = books.clock.now() + doubled(refusalBackoff, gang.refusals);
  books.stale.add(gang);
}

export function isBound(standing: Standing): boolean {
  return standing.every(
    ({ placed, request }) =>
      placed.filter(({ occupant }) => occupant.bound).length >= request.minimum,
  );
}

function judgeTrial(gang: Gang, trial: Trial, books: Books): number {
  const now = books.clock.now();
  const placed = placedPods(gang.standing);
  if (placed.length === 0 || (!trial.failed && isBound(gang.standing))) {
    gang.trial = undefined;
    markTrouble(gang, undefined);
    if (trial.failed) gang.restUntil = now + doubled(trialBackoff, gang.failedTrials++);
    return Number.POSITIVE_INFINITY;
  }
  if (!trial.pinning) return Number.POSITIVE_INFINITY;

  const troubled =
    isShort(gang.standing) ||
    placed.some(({ occupant }) => occupant.refusal || (occupant.gated && !gang.request.releasable));
  if (troubled && trial.troubledAt === undefined) {
    trial.troubledAt = now;
    markTrouble(gang, now);
  }
  const deadline = Math.min(
    trial.startedAt + timing.silence,
    troubled ? (trial.troubledAt ?? now) + timing.grace : Number.POSITIVE_INFINITY,
  );
  if (now < deadline && !trial.failed) return deadline;

  trial.failed = true;
  markTrouble(gang, trial.troubledAt ?? now);
  books.release(books.holdsOf(gang));
  const reason = "its gang's first placement stayed incomplete, so the gang gives back its nodes";
  for (const { occupant } of placed) {
    gang.doomed.set(occupant.uid, reason);
    books.disinherited.add(occupant.uid);
  }
  return Number.POSITIVE_INFINITY;
}

function markTrouble(gang: Gang, troubledAt: number | undefined): void {
  const { first } = gang.record;
  if (!first || (first.troubledAt === undefined) === (troubledAt === undefined)) return;
  gang.record = { ...gang.record, first: { ...first, troubledAt } };
  gang.recordText = undefined;
}

function doomRefused(gang: Gang, now: number): number {
  const patience = doubled(refusalBackoff, gang.refusals);
  const doomedBefore = gang.doomed.size;
  let next = Number.POSITIVE_INFINITY;
  for (const { clique, placed } of gang.standing) {
    for (const { uid, refusal, node } of placed.map((pod) => pod.occupant)) {
      if (!refusal || !node || gang.doomed.has(uid)) continue;
      gang.lastRefusal = `kube-scheduler refused ${node}: ${refusal.message}`;
      if (now < refusal.since + patience) {
        next = Math.min(next, refusal.since + patience);
        continue;
      }
      gang.doomed.set(uid, gang.lastRefusal);
      gang.avoid.set(clique, (gang.avoid.get(clique) ?? new Set<string>()).add(node));
    }
  }
  if (doomedBefore === 0 && gang.doomed.size > 0) gang.refusals++;
  return next;
}
