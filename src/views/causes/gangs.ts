import { podGangs } from "../../api/index.ts";
import { type Pod, pods } from "../../api/kubernetes/index.ts";
import { Label } from "../../api/labels.ts";
import { conditionOf } from "../../plan/data/conditions.ts";
import { podCondition } from "../../plan/snapshot/pod-health.ts";
import { groupBy, naturally } from "../collections.ts";
import { objectsOf } from "../loaded-set.ts";
import { summarizePod } from "../status/pod-state.ts";
import type { Cause, CauseInput } from "./cause.ts";

/** Why gangs, or their pods beyond the minimum, are not scheduled. */
export function gangCauses({ loaded, now }: CauseInput): Cause[] {
  const members = groupBy(objectsOf(loaded, pods), (pod) => pod.metadata.labels?.[Label.gang]);
  // Where a level is missing, gates stay whether or not there is room.
  const held =
    conditionOf(loaded.snapshot.set.status, "TopologyLevelsUnavailable")?.status === "True";
  const waiting = objectsOf(loaded, podGangs).flatMap(({ metadata: { name }, status }) => {
    const scheduled = conditionOf(status, "Scheduled");
    if (!scheduled) return [];
    const waits =
      scheduled.status === "False" || (!held && hasStalled(members.get(name) ?? [], now));
    return waits ? [{ name, ...scheduled }] : [];
  });
  waiting.sort((a, b) => naturally(a.name, b.name));
  return [...groupBy(waiting, (it) => it.reason)].flatMap(([reason, alike]): Cause[] => {
    const fields = { gangs: alike.map((it) => it.name), message: alike[0].message };
    switch (reason) {
      case "Unschedulable":
      case "PodGangScheduled":
        return [{ code: "NoRoom", ...fields, beyondMinimum: reason === "PodGangScheduled" }];
      case "PlacementRefused":
      case "TopologyLevelUnavailable":
      case "WaitingForBaseGang":
        return [{ code: reason, ...fields }];
      default:
        // It lacks pods or a scheduler's answer, which the pods tell better.
        return [];
    }
  });
}

/** While there is room, a gang's pods are created and bound with shorter pauses than this. */
const longestPause = 10_000;

/** Some of a gang's pods are still gated, though none has been created or bound for a while. */
function hasStalled(members: readonly Pod[], now: number): boolean {
  const isRecent = (time = ""): boolean => now - Date.parse(time) < longestPause;
  const hasMoved = (pod: Pod): boolean =>
    isRecent(pod.metadata.creationTimestamp) ||
    isRecent(podCondition(pod, "PodScheduled")?.lastTransitionTime);
  const isGated = (pod: Pod): boolean => summarizePod(pod).state === "Waiting for its gang";
  return members.some(isGated) && !members.some(hasMoved);
}
