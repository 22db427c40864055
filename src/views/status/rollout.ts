import { podCliqueScalingGroups, podCliques } from "../../api/index.ts";
import { pods } from "../../api/kubernetes/index.ts";
import { Annotation } from "../../api/labels.ts";
import { componentName } from "../../api/names.ts";
import { type LoadedSet, objectsOf } from "../../cli/cluster/load.ts";
import { counted } from "../../cli/terminal.ts";
import { conditionOf } from "../../plan/data/conditions.ts";
import { undoneIn } from "./outstanding.ts";
import type { PodReport, SetReport } from "./report.ts";
import { cliquesOf, isLive, missingPods, podsOf } from "./walk.ts";

export interface Verdict {
  /** `Failed` needs somebody to act; `Waiting` may end by itself. */
  readonly outcome: "Done" | "Waiting" | "Failed";
  readonly message: string;
  /** It waits for a write that is not being made, and no `progressDeadline` would end that. */
  readonly blocked?: boolean;
}

const waiting = (message: string): Verdict => ({ outcome: "Waiting", message });
const failed = (message: string): Verdict => ({ outcome: "Failed", message });

/** The set's status says whether the update is over, and its children what that left undone. */
export function verdictOn(loaded: LoadedSet, report: SetReport): Verdict {
  const { set } = loaded.snapshot;
  const ready = conditionOf(set.status, "Ready");
  const update = conditionOf(set.status, "UpdateInProgress");
  const { refused, missing, heldBack, nothingUpdated } = undoneIn(loaded, report);
  // Pods that are on their way out may be what uses up a quota.
  const blocked = !podsOf(report).some((pod) => pod.state === "Terminating");

  if (set.terminating) return failed("the set is being deleted");
  if (!report.observed) {
    if (refused) return { ...waiting(refused), blocked };
    return waiting("the operator has not seen the last edit yet");
  }
  if (ready?.reason === "Invalid") return failed(`the set is invalid: ${ready.message}`);
  if (update?.reason === "ProgressDeadlineExceeded") return failed(update.message);
  if (update?.reason === "Paused") return waiting("the update is paused");
  if (heldBack && nothingUpdated) return failed(heldBack);
  if (update?.status === "True") return waiting(refused ?? (update.message || "replacing pods"));
  if (refused) return { ...waiting([missing, refused].filter(Boolean).join(": ")), blocked };
  if (ready?.status !== "True" && !lacksOnlyRoom(loaded, report)) {
    return waiting(ready?.message ?? "the set is not Ready");
  }
  const lacking = missing ?? awaitedResize(loaded, report);
  if (lacking) return { ...waiting(lacking), blocked };

  const caveats = [heldBack, ...unreadyIn(report)].filter(Boolean).join("; ");
  const done = heldBack && update?.reason !== "Partitioned" ? "Ready" : "rolled out";
  return { outcome: "Done", message: caveats ? `${done}, but ${caveats}` : done };
}

function awaitsNode({ state }: PodReport): boolean {
  return state === "Unschedulable" || state === "Pending" || state === "Waiting for its gang";
}

function unreadyIn(report: SetReport): string[] {
  const unready = podsOf(report).filter((pod) => isLive(pod) && pod.state !== "Ready");
  const pending = unready.filter(awaitsNode).length;
  const counts = [
    [pending, "still Pending, without a node"],
    [unready.length - pending, "not Ready yet"],
  ] as const;
  return counts
    .filter(([count]) => count > 0)
    .map(([count, state]) => `${counted(count, "pod")} ${count === 1 ? "is" : "are"} ${state}`);
}

/** Whether the replicas that are unavailable are those that an update ended without, for want of room. */
function lacksOnlyRoom(loaded: LoadedSet, report: SetReport): boolean {
  const { set, review } = loaded.snapshot;
  const endedAt = set.status?.updateProgress?.updateEndedAt;
  if (!endedAt || review.set.spec.updateStrategy?.type === "OnDelete") return false;
  if (conditionOf(set.status, "Ready")?.reason !== "ReplicasUnavailable") return false;
  const down = { replicas: report.replicas.filter((replica) => !replica.available) };
  if (report.availableReplicas === 0 || down.replicas.length === 0) return false;

  const older = new Set(
    objectsOf(loaded, pods)
      .filter(({ metadata }) => (metadata.creationTimestamp ?? "") <= endedAt)
      .map(({ metadata }) => metadata.name),
  );
  return (
    cliquesOf(down).every((clique) => missingPods(clique) === 0) &&
    podsOf(down)
      .filter((pod) => isLive(pod) && pod.state !== "Ready")
      .every((pod) => awaitsNode(pod) && older.has(pod.name))
  );
}

/** The set's status may acknowledge a new `replicas` a moment before the child that it resizes has it. */
function awaitedResize(loaded: LoadedSet, report: SetReport): string | undefined {
  const { template } = loaded.snapshot.review.set.spec;
  const sizes = [
    ...template.cliques.map(({ name, spec }) => ({ name, replicas: spec.replicas })),
    ...(template.podCliqueScalingGroups ?? []),
  ];
  const declared = new Map(
    report.replicas.flatMap(({ index }) =>
      sizes.map(({ name, replicas }) => [componentName(report.name, index, name), `${replicas}`]),
    ),
  );
  const late = [
    ...objectsOf(loaded, podCliques),
    ...objectsOf(loaded, podCliqueScalingGroups),
  ].find(({ metadata: { name, annotations } }) => {
    const [seen, size] = [annotations?.[Annotation.templateReplicas], declared.get(name)];
    return seen !== undefined && size !== undefined && seen !== size;
  });
  return late && `${late.metadata.name} has not been resized yet`;
}
