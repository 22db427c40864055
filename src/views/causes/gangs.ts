import { podGangs } from "../../api/index.ts";
import { groupBy, naturally } from "../../plan/data/collections.ts";
import { conditionOf } from "../../plan/data/conditions.ts";
import { objectsOf } from "../loaded-set.ts";
import type { Cause, CauseInput } from "./cause.ts";

/** Why gangs, or their pods beyond the minimum, are not scheduled. */
export function gangCauses({ loaded }: CauseInput): Cause[] {
  const waiting = objectsOf(loaded, podGangs).flatMap(({ metadata: { name }, status }) => {
    const scheduled = conditionOf(status, "Scheduled");
    const wait =
      scheduled?.status === "False" ? scheduled : conditionOf(status, "ExtraPodsWaiting");
    return wait ? [{ name, ...wait }] : [];
  });
  waiting.sort((a, b) => naturally(a.name, b.name));
  return [...groupBy(waiting, (it) => it.reason)].flatMap(([reason, alike]): Cause[] => {
    const fields = { gangs: alike.map((it) => it.name), message: alike[0].message };
    switch (reason) {
      case "Unschedulable":
      case "ExtraPodsWaiting":
        return [{ code: "NoRoom", ...fields, beyondMinimum: reason === "ExtraPodsWaiting" }];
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
