import type { PodCliqueSet } from "../../api/index.ts";
import { resourceClaims } from "../../api/kubernetes/index.ts";
import { conditionOf } from "../../plan/data/conditions.ts";
import type { Cause, Inquiry } from "../../views/causes/cause.ts";
import { distinct } from "../../views/collections.ts";
import { forReports } from "../../views/status/report.ts";
import { type LoadOptions, objectsOf } from "../cluster/load.ts";
import { shellWord } from "../terminal.ts";
import { listed } from "../text.ts";

/** Claims are listed only once the operator has named one. */
export function kindsToAsk({ status }: PodCliqueSet): LoadOptions {
  if (!conditionOf(status, "Blocked")) return forReports;
  return { only: [...(forReports.only ?? []), resourceClaims] };
}

/** Claims that were deleted while in use. */
export function claimCauses({ loaded, flags }: Inquiry): Cause[] {
  const blocked = conditionOf(loaded.snapshot.set.status, "Blocked");
  if (!blocked) return [];
  const claims = objectsOf(loaded, resourceClaims).filter((it) => it.metadata.deletionTimestamp);
  const holders = distinct(
    claims.flatMap((it) => it.status?.reservedFor ?? []).map((it) => it.name),
  );
  const names = listed(claims.map((it) => it.metadata.name));
  return [
    {
      code: "Blocked",
      summary: `New pods cannot use a claim that is being deleted${names && `: ${names}`}`,
      evidence: blocked.message,
      advice:
        "The pods that hold it keep running. Delete them when you can spare them: the operator then makes the claim anew, and brings them back. If none is left, check the claim's finalizers.",
      command:
        holders.length > 0
          ? `kubectl delete pod ${holders.map(shellWord).join(" ")}${flags}`
          : `kubectl describe resourceclaims${flags}`,
    },
  ];
}
