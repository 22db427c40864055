import type { PodGangStatus } from "../../api/index.ts";
import type { Announcement, Outcome } from "../actions/actions.ts";
import type { Share } from "../counts/podgroups.ts";
import { conditionOf, mergeConditions, type Verdict } from "../data/conditions.ts";
import { clip } from "../data/text.ts";
import type { GangView } from "../snapshot/views.ts";
import { lastRise, publish } from "../status/publish.ts";

/** Why a gang's pods may not be released. */
export interface Hold {
  readonly reason: string;
  readonly message: string;
}

export function publishGang(
  view: GangView,
  shares: readonly Share[],
  hold: Hold | undefined,
  { now, patience }: { readonly now: number; readonly patience: number },
): Outcome {
  const stored = view.status;
  const unscheduled = shares.find(({ count, minimum }) => count.scheduled < minimum);
  const ready = !unscheduled && shares.every(({ count, minimum }) => count.ready >= minimum);
  const initialized =
    conditionOf(stored, "Initialized")?.status === "True" ||
    shares.every(({ count, expected }) => count.pods >= expected);
  const said = hold ? undefined : view.notes?.verdict?.waiting;
  const aboutExtras = said?.reason === "ExtraPodsWaiting";
  const refusal = aboutExtras ? undefined : said;
  const extras = aboutExtras && !unscheduled ? said : undefined;
  const wait = unscheduled && (hold ?? refusal ?? schedulersWord(unscheduled));
  const verdicts: Record<string, Verdict> = {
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
    Ready: ready
      ? ["True", "PodGangReady", "every podgroup has its minimum ready"]
      : ["False", "PodGangNotReady", "a podgroup has less than its minimum ready"],
  };
  const conditions = mergeConditions(stored?.conditions, verdicts, now);
  const status: PodGangStatus = {
    phase: unscheduled ? "Pending" : ready ? "Running" : "Starting",
    conditions,
    lastScheduled: lastRise(conditions, "Scheduled") ?? stored?.lastScheduled,
    lastReady: lastRise(conditions, "Ready") ?? stored?.lastReady,
    placementScore: view.notes?.verdict?.score ?? stored?.placementScore,
  };
  const told = unscheduled ? refusal : extras;
  const isNews =
    told &&
    !told.reason.startsWith("Waiting") &&
    conditionOf(stored, "Scheduled")?.message !== clip(told.message, 500);
  const announce: Announcement | undefined = isNews
    ? { on: view, type: "Warning", ...told }
    : undefined;
  // A refusal is worth a first status at once, though not a write for each change of its figures.
  const settled = ready || (announce !== undefined && !stored);
  return publish(view, status, { now, patience, settled, announce });
}

function schedulersWord({ count }: Share): Hold {
  const pod = count.firstUnready;
  if (pod?.trouble && !pod.scheduled) {
    return { reason: "Unschedulable", message: `pod ${pod.name}: ${pod.trouble}` };
  }
  return { reason: "WaitingForScheduler", message: "the scheduler has not bound its minimum yet" };
}
