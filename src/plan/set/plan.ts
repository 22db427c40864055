import type { PodCliqueSetStatus } from "../../api/index.ts";
import { type Action, combine, doing, idle, type Outcome, wakingAt } from "../actions/actions.ts";
import { batchSize, offerBatches } from "../actions/batches.ts";
import { addTotals, missingTotals } from "../counts/totals.ts";
import type { PlanCache } from "../data/cache.ts";
import { sumOf } from "../data/collections.ts";
import { conditionOf } from "../data/conditions.ts";
import { sameJson } from "../data/json.ts";
import { none, type Rope } from "../data/rope.ts";
import { ensureClaims, findMissingClaims, setClaims } from "../objects/claims.ts";
import { holdOn } from "../replica/context.ts";
import { essentialRoles, replicaLayout } from "../replica/layout.ts";
import { mergeReplicas, planReplica, type Replicas, retireReplica } from "../replica/plan.ts";
import { takeTurns } from "../rollout/turns.ts";
import { type RankedReplica, rankSetReplica } from "../scale/order.ts";
import { recordSetIndices } from "../scale/record.ts";
import { type Held, heldInSet } from "../snapshot/held-indices.ts";
import { lastRecord } from "../snapshot/review.ts";
import { countOf } from "../snapshot/sizes.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import { emptyReplica, type ReplicaNode } from "../snapshot/tree.ts";
import type { SetView } from "../snapshot/views.ts";
import { keyOfMissing, type MissingClaim } from "../spec/missing-claims.ts";
import { type ResolvedSpec, resolveSpec } from "../spec/resolve.ts";
import { deferrable, statusInterval, withinSizeLimit, writeStatus } from "../status/publish.ts";
import { blockedEvent } from "./blocked-condition.ts";
import { pruneHistory, type Recording, recordTemplate } from "./revisions.ts";
import { layoutsBehind, planSharedResources } from "./shared-resources.ts";
import { refusedStatus, setStatus, startingStatus } from "./status.ts";
import { deadlineOf, type SetSummary, updateStart } from "./update-status.ts";
import { ownVolumeClaims } from "./volume-ownership.ts";

/** Everything that one set needs next, from its snapshot alone. The cache only saves time. */
export function planSet(snapshot: Snapshot, cache: PlanCache, now: number): Outcome {
  const { set, review, revisions } = snapshot;
  // Under an owner that is being deleted, the user's propagation policy decides.
  if (set.terminating) return idle;

  const valid = review.faults.length === 0;
  const recording = valid ? recordingOf(snapshot, cache) : undefined;
  const record = recording?.latest?.record;
  if (record) {
    const plan = planResolved(
      snapshot,
      resolveSpec(snapshot, cache, review.set, record, false),
      now,
    );
    return combine([doing(recording.work), plan]);
  }
  const last = lastRecord(set, revisions);
  // An edit can overtake a first status, which alone says what an update starts from.
  const overtaken = valid && last && !set.status?.currentRevision && !set.notes?.failure;
  const recordingWork = overtaken
    ? publishSet(snapshot, startingStatus(set, last), now)
    : doing(recording?.work ?? none);
  if (valid && !set.notes?.failure) return recordingWork;

  if (!last || !review.recorded) {
    return combine([recordingWork, publishSet(snapshot, refusedStatus(snapshot, now), now)]);
  }
  const frozen = resolveSpec(snapshot, cache, review.recorded, last, true);
  return combine([recordingWork, planResolved(snapshot, frozen, now)]);
}

function recordingOf(snapshot: Snapshot, cache: PlanCache): Recording {
  const { review, revisions } = snapshot;
  const record = (): Recording => recordTemplate(snapshot, cache);
  return cache.memo("recording", review, [revisions], record, ({ isRebuild }) => !isRebuild);
}

/** Plans every replica that exists, and finds whose turn it is. */
export function summariseSet(
  { tree, set }: Snapshot,
  resolved: ResolvedSpec,
  now: number,
): SetSummary & {
  readonly held: Held;
  readonly missingClaims: readonly MissingClaim[];
  readonly recordedFrom: number;
} {
  const { frozen } = resolved;
  const { replicas: asked, updateStrategy } = resolved.set.spec;
  const held = heldInSet(set, resolved.shape, tree.replicas, asked, resolved.cache);
  const { indices } = held;
  // Until a scale-in has stored its choice, the set keeps its size.
  const desired = frozen ? asked : indices.size;
  const missingClaims = findMissingClaims(setClaims(resolved), "all", tree.owned);
  const existing = resolved.cache.fold<ReplicaNode, Replicas>(tree.replicas, {
    name: "replicas",
    inputs: [resolved, indices.text, keyOfMissing(missingClaims)],
    now,
    leaf: (node, index) =>
      indices.has(index) || frozen
        ? planReplica(resolved, indices, index, node, missingClaims, now)
        : retireReplica(resolved, node, now),
    merge: mergeReplicas,
  });
  const missing = frozen ? 0 : desired - existing.counts.present;
  const replicas = missing > 0 ? withMissing(existing, resolved, missing) : existing;

  const { room, recordedFrom } = updateStart(set.status, resolved, replicas);
  // A scale-in may keep the very replica that an update would take now.
  const choosing = desired > asked && !set.notes?.failure;
  const turns = takeTurns(replicas.queue, {
    maxUnavailable: Math.max(1, countOf(updateStrategy?.maxUnavailable, desired, Math.floor) ?? 1),
    unavailable: desired - replicas.counts.serving,
    serving: replicas.counts.serving,
    shortage: { demands: replicas.demands, room },
    recorded: now >= recordedFrom && !choosing,
    holders: new Set(set.status?.updateProgress?.currentlyUpdating?.map((it) => it.replicaIndex)),
  });
  return { resolved, held, indices, replicas, turns, room, missingClaims, recordedFrom };
}

function planResolved(snapshot: Snapshot, resolved: ResolvedSpec, now: number): Outcome {
  const { tree, set } = snapshot;
  const { frozen } = resolved;
  const desired = resolved.set.spec.replicas;
  const summary = summariseSet(snapshot, resolved, now);
  const { indices, replicas, turns, missingClaims } = summary;
  const rank = (index: number): RankedReplica => {
    const node = tree.replicas.get(index) ?? emptyReplica;
    const layout = replicaLayout(resolved, node, holdOn(resolved, indices, index).held);
    return rankSetReplica(resolved, essentialRoles(layout), index, node);
  };
  const record = frozen ? none : recordSetIndices(set, resolved, summary.held, rank);
  const claims = ensureClaims(resolved, setClaims(resolved), "all", tree.owned);
  const creations: Rope<Action> = [
    function* () {
      let offered = 0;
      for (const index of tree.replicas.vacanciesAmong(indices.resized(desired))) {
        if (offered++ >= batchSize) return;
        yield planReplica(resolved, indices, index, emptyReplica, missingClaims, now).outcome.work;
      }
    },
  ];

  const status = setStatus(snapshot, summary, now);
  // Clients take "generation observed, children updated" for "done", so the children go first.
  const premature =
    (replicas.counts.lookUpdated > 0 && set.status?.observedGeneration !== set.generation) ||
    (!frozen && indices.size > desired);
  const interim = set.status && withinSizeLimit({ ...set.status, lastErrors: status.lastErrors });
  const timers = [summary.recordedFrom, deadlineOf(summary, status.updateProgress)];
  return combine([
    doing(record),
    publishSet(snapshot, (premature && interim) || status, now),
    planSharedResources(resolved, tree.owned, replicas),
    frozen ? idle : doing(turns.work),
    storeReplicaCount(set, desired),
    offerBatches(combine([claims, ownVolumeClaims(snapshot, resolved), replicas.outcome])),
    wakingAt(Math.min(...timers.filter((time) => now < time))),
    frozen || replicas.counts.present >= desired ? idle : doing(creations),
    frozen || replicas.counts.adopting > 0
      ? idle
      : doing(
          pruneHistory(snapshot, [
            ...replicas.totals.hashes,
            ...layoutsBehind(resolved, tree.owned),
          ]),
        ),
  ]);
}

function withMissing(existing: Replicas, resolved: ResolvedSpec, missing: number): Replicas {
  const cliques =
    resolved.standalone.length +
    sumOf(resolved.groups, (it) => it.members.length * it.template.replicas);
  const absent = missingTotals(missing * cliques, `${missing} replicas do not exist yet`);
  const demands = { ...existing.demands, partial: true };
  return { ...existing, demands, totals: addTotals([existing.totals, absent]) };
}

/** At most once a second, since each write can make a user's edit fail with a conflict. */
function publishSet(
  { set, revisions }: Snapshot,
  status: PodCliqueSetStatus,
  now: number,
): Outcome {
  if (sameJson(set.status, status)) return idle;
  // A first status waits a moment too, unless it already says how things end.
  const reason = conditionOf(status, "Ready")?.reason;
  const unsettled = reason === "ReplicasUnavailable" || reason === "PodGangsPending";
  const due = set.statusSince + (set.status || unsettled ? statusInterval : 0);
  if (now < due) return wakingAt(due);
  const write = writeStatus(set, status, blockedEvent(set, status));
  // A new set may have waited long for its turn, which begins with its first revision.
  const begun = Math.max(set.statusSince, revisions.at(-1)?.knownSince ?? 0);
  return doing([unsettled ? deferrable(set, write, begun) : write]);
}

/** Without the field, the API server fails every read of `/scale`, and so every autoscaler. */
function storeReplicaCount(set: SetView, replicas: number): Outcome {
  if (set.terminating || set.intent.spec.replicas !== undefined) return idle;
  const reason = "its /scale needs spec.replicas";
  return doing([{ verb: "patch", target: set, reason, patch: () => ({ spec: { replicas } }) }]);
}
