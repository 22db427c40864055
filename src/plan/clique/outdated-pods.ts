/** Sorts a standalone clique's outdated pods by how an update may take them. */

import type { CliqueSummary } from "../counts/clique.ts";
import { oldestPodsWhere, type PodTest } from "../counts/find-pods.ts";
import { none, type Rope } from "../data/rope.ts";
import { deletePod, replacePod } from "../objects/pod.ts";
import type { Budget } from "../rollout/budget.ts";
import { type Candidates, noCandidates, type Unit } from "../rollout/component.ts";
import { downSince, expendableFrom } from "../rollout/expendable.ts";
import { unitRevision } from "../rollout/unit-revisions.ts";
import type { CliqueView, PodView } from "../snapshot/views.ts";
import { dueIn } from "./partition.ts";
import { classify } from "./pod-order.ts";
import type { Retention } from "./retention.ts";
import { restartsWhole } from "./revision.ts";

export interface OutdatedPods {
  readonly candidates: Candidates;
  readonly counts: Readonly<Record<Exclude<keyof Candidates, "serving">, number>>;
  /** When the next of them has nothing to lose. */
  readonly wakeAt: number;
}

const noPods: OutdatedPods = {
  candidates: noCandidates,
  counts: { expendable: 0, unconfirmed: 0, unready: 0 },
  wakeAt: Infinity,
};

export interface UpdateTimes {
  readonly now: number;
  readonly editedAt: number;
  /** When the update began, if it has taken the clique below its minimum. */
  readonly brokenAt: number | undefined;
}

/** Total: an outdated pod that is live is always a candidate. */
export function candidateKindOf(pod: PodView, times: UpdateTimes): keyof Candidates {
  if (!pod.ready && expendableFrom(pod, times.editedAt, times.brokenAt) <= times.now) {
    return "expendable";
  }
  if (pod.notes?.disrupted) return "unconfirmed";
  return pod.ready ? "serving" : "unready";
}

export function candidatesIn(
  summary: CliqueSummary,
  view: CliqueView,
  { retained, lost, held }: Retention,
  { maxSurge }: Budget,
  times: UpdateTimes,
): OutdatedPods {
  const { replica } = summary.context;
  const due = summary.outdated.pods + lost - held;
  if (replica.held || replica.resolved.strategy === "OnDelete" || due === 0) return noPods;
  if (restartsWhole(replica.resolved, summary.context.role, summary.buckets)) return noPods;
  // Lost pods come back before anything else goes.
  return retained && lost > 0
    ? refusedPods(summary, { count: Math.min(lost, due), hash: retained.podTemplateHash }, times)
    : outdatedPods(summary, view, maxSurge > 0, times);
}

function outdatedPods(
  summary: CliqueSummary,
  view: CliqueView,
  surges: boolean,
  times: UpdateTimes,
): OutdatedPods {
  const { context, outdated, desired } = summary;
  const isDue = dueIn(summary);
  // A surge pod that is outdated in its turn goes last, by when it is no longer needed.
  const surgeFrom = surges ? desired : Infinity;
  function* inOrder(test: PodTest): Generator<PodView> {
    for (const pod of oldestPodsWhere(summary, test)) if (pod.index < surgeFrom) yield pod;
    yield* oldestPodsWhere(summary, (it) => it.lastIndex >= surgeFrom && test(it));
  }
  const down = [...inOrder((it) => it.serving < it.pods && isDue(it))];
  const among = (pods: readonly PodView[], kind: keyof Candidates): PodView[] =>
    pods.filter((pod) => candidateKindOf(pod, times) === kind);
  const units = (pods: () => Iterable<PodView>): Rope<Unit> => [
    function* () {
      for (const pod of pods()) {
        const replace = () => [
          replacePod(
            deletePod(view, pod, `it is outdated and ${classify(pod)}`),
            context,
            context.role.latest,
          ),
        ];
        yield { ...unitOf(summary, pod.hash), ready: pod.ready, replace };
      }
    },
  ];
  const expendable = among(down, "expendable");
  const unconfirmed = among(down, "unconfirmed");
  const unready = among(down, "unready");
  return {
    candidates: {
      expendable: units(() => expendable),
      unconfirmed: units(() => unconfirmed),
      unready: units(() => unready),
      serving:
        outdated.serving > 0 ? units(() => inOrder((it) => it.serving > 0 && isDue(it))) : none,
    },
    counts: {
      expendable: expendable.length,
      unconfirmed: unconfirmed.length,
      unready: unready.length,
    },
    wakeAt: unready.reduce(
      (soonest, pod) => Math.min(soonest, expendableFrom(pod, times.editedAt, times.brokenAt)),
      Infinity,
    ),
  };
}

/**
 * Lost pods that should come back on an older template, but can't be created. They go as pods that
 * are not Ready would, or a refusal of the old template would hold back the one that mends it.
 */
function refusedPods(
  summary: CliqueSummary,
  { count, hash }: { readonly count: number; readonly hash: string },
  { now, editedAt }: UpdateTimes,
): OutdatedPods {
  const refusals = Object.entries(summary.view?.notes?.refusedSince ?? {});
  const [, since] =
    refusals.find(([refused]) => refused !== summary.context.role.latest.hash) ?? [];
  if (!since) return noPods;
  const from = expendableFrom(downSince(Date.parse(since), false), editedAt);
  const kind = from <= now ? "expendable" : "unready";
  const unit = { ...unitOf(summary, hash), ready: false, replace: () => none };
  return {
    candidates: { ...noCandidates, [kind]: Array<Unit>(count).fill(unit) },
    counts: { ...noPods.counts, [kind]: count },
    wakeAt: from <= now ? Infinity : from,
  };
}

function unitOf({ context }: CliqueSummary, hash: string): Pick<Unit, "entries" | "revision"> {
  return {
    entries: [{ context, minimum: 1 }],
    revision: unitRevision([[context.role.name, hash]]),
  };
}
