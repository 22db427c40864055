import type { PodGangStatus } from "../../api/index.ts";
import type { Outcome, PlannedEvent } from "../actions/actions.ts";
import { idle, wakingAt } from "../actions/actions.ts";
import type { PodGroup } from "../counts/podgroups.ts";
import { type ConditionStates, conditionOf, mergeConditions } from "../data/conditions.ts";
import { clip } from "../data/text.ts";
import type { GangView } from "../snapshot/views.ts";
import { publish, trueSince } from "../status/publish.ts";
import { nextStatus } from "./references.ts";

/** Why a gang's pods may not be released. */
export interface WaitReason {
  readonly reason: string;
  readonly message: string;
}

interface GangStatusOptions {
  readonly now: number;
  readonly firstStatusDelay: number;
  /** Why pods beyond its minimum may not be released. */
  readonly extrasWait?: WaitReason | undefined;
}

export function publishGang(
  view: GangView,
  podGroups: readonly PodGroup[],
  waitReason: WaitReason | undefined,
  { now, firstStatusDelay, extrasWait }: GangStatusOptions,
): Outcome {
  const stored = view.status;
  const unscheduled = podGroups.find(({ count, minimum }) => count.scheduled < minimum);
  const ready = !unscheduled && podGroups.every(({ count, minimum }) => count.ready >= minimum);
  const initialized =
    conditionOf(stored, "Initialized")?.status === "True" ||
    podGroups.every(({ count, expected }) => count.pods >= expected);
  const forQuota = extrasWait && {
    reason: "ExtraPodsWaiting",
    cause: extrasWait.reason,
    message: `its minimum is scheduled, but ${extrasWait.message}`,
  };
  const said = waitReason ? undefined : (view.notes?.placement?.waiting ?? forQuota);
  const aboutExtras = said?.reason === "ExtraPodsWaiting";
  const refusal = aboutExtras ? undefined : said;
  const extras = aboutExtras && !unscheduled ? said : undefined;
  const wait = unscheduled && (waitReason ?? refusal ?? schedulerWaitReason(unscheduled));
  const states: ConditionStates = {
    Initialized: initialized
      ? ["True", "PodGangPodsCreated", "all its pods were created"]
      : ["False", "PodGangPodsCreationPending", "some of its pods do not exist yet"],
    Scheduled: wait
      ? ["False", wait.reason, clip(wait.message, 500)]
      : [
          "True",
          "PodGangScheduled",
          clip(extras?.message ?? "every podgroup has its minimum scheduled", 500),
        ],
    ExtraPodsWaiting: extras && ["True", extras.cause ?? extras.reason, clip(extras.message, 500)],
    Ready: ready
      ? ["True", "PodGangReady", "every podgroup has its minimum ready"]
      : ["False", "PodGangNotReady", "a podgroup has less than its minimum ready"],
  };
  const conditions = mergeConditions(stored?.conditions, states, now);
  const status: PodGangStatus = {
    phase: unscheduled ? "Pending" : ready ? "Running" : "Starting",
    conditions,
    lastScheduled: trueSince(conditions, "Scheduled") ?? stored?.lastScheduled,
    lastReady: trueSince(conditions, "Ready") ?? stored?.lastReady,
    placementScore: view.notes?.placement?.score ?? stored?.placementScore,
  };
  const told = unscheduled ? refusal : extras;
  const isNews =
    told &&
    !told.reason.startsWith("Waiting") &&
    conditionOf(stored, "Scheduled")?.message !== clip(told.message, 500);
  const event: PlannedEvent | undefined = isNews
    ? { on: view, type: "Warning", ...told }
    : undefined;
  // A refusal is worth a first status at once, though not a write for each change of its figures.
  const settled =
    ready || (!stored && (event !== undefined || waitReason?.reason === "WaitingForQuota"));
  const outcome = publish(view, status, { now, firstStatusDelay, settled, event });
  const due = nextStatus(view, podGroups);
  return outcome !== idle && now < due ? wakingAt(due) : outcome;
}

function schedulerWaitReason({ count }: PodGroup): WaitReason {
  const pod = count.firstUnready;
  if (pod?.problem && !pod.scheduled) {
    return { reason: "Unschedulable", message: `pod ${pod.name}: ${pod.problem}` };
  }
  return { reason: "WaitingForScheduler", message: "the scheduler has not bound its minimum yet" };
}
