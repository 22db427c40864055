import { type PodGang, podGangs } from "../../api/index.ts";
import { Label } from "../../api/labels.ts";
import { objectsOf } from "../../cli/cluster/load.ts";
import { listed } from "../../cli/text.ts";
import { conditionOf } from "../../plan/data/conditions.ts";
import { groupBy, naturally } from "../collections.ts";
import type { Cause, Inquiry } from "./cause.ts";

/** Why gangs are not scheduled, as the operator has written it on them. */
export function gangCauses(inquiry: Inquiry): Cause[] {
  const waiting = objectsOf(inquiry.loaded, podGangs)
    .filter(
      (gang) => conditionOf(gang.status, "Scheduled")?.status === "False" || hasExtrasWaiting(gang),
    )
    .sort((a, b) => naturally(a.metadata.name, b.metadata.name));
  const byReason = groupBy(waiting, (gang) =>
    hasExtrasWaiting(gang) ? "ExtraPodsWaiting" : conditionOf(gang.status, "Scheduled")?.reason,
  );
  return [...byReason].flatMap(([reason, gangs]) => causeOf(reason, gangs, inquiry) ?? []);
}

function hasExtrasWaiting({ status }: PodGang): boolean {
  return (
    conditionOf(status, "Scheduled")?.message.startsWith("its minimum is scheduled, but") ?? false
  );
}

function causeOf(
  reason: string | undefined,
  gangs: readonly [PodGang, ...PodGang[]],
  { report, flags }: Inquiry,
): Cause | undefined {
  const [first] = gangs;
  const one = gangs.length === 1;
  const who = `${one ? "gang" : "gangs"} ${listed(gangs.map((gang) => gang.metadata.name))}`;
  const evidence = `${first.metadata.name}: ${conditionOf(first.status, "Scheduled")?.message}`;
  switch (reason) {
    case "Unschedulable":
      return { ...noRoom(who, report.name, flags), evidence };
    case "ExtraPodsWaiting":
      return { ...noRoom(`the pods of ${who} beyond the minimum`, report.name, flags), evidence };
    case "PlacementRefused":
      return {
        code: "PlacementRefused",
        summary: `The scheduler refused the nodes that were chosen for ${who}`,
        evidence,
        advice:
          "Placement does not know of volumes, devices or spread rules: check those of its pods.",
        command: `kubectl describe pods -l ${Label.gang}=${first.metadata.name}${flags}`,
      };
    case "TopologyLevelUnavailable":
      return {
        code: "TopologyLevelUnavailable",
        summary: `The topology lacks a level that ${who} must be packed in`,
        evidence,
        advice: "Put the level back in the ClusterTopologyBinding, or recreate the set without it.",
        command: `kubectl get clustertopologybindings${flags}`,
      };
    case "WaitingForBaseGang":
      return {
        code: "WaitingForBaseGang",
        summary: `The scaled ${who} ${one ? "waits" : "wait"} for the base gang`,
        evidence,
        advice: "Replicas beyond minAvailable are placed only after the set's minimum.",
      };
    default:
      // It lacks pods or a scheduler's answer, which the pods tell better.
      return undefined;
  }
}

export function noRoom(who: string, set: string, flags: string): Cause {
  return {
    code: "NoRoom",
    summary: `There is no room for ${who}`,
    advice: "Free or add nodes, or ask for less. It is placed as soon as there is room.",
    command: `coppice topology ${set}${flags}`,
  };
}
