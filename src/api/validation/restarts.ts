import type { SetParts } from "./parts.ts";
import type { Report } from "./report.ts";
import { checkRange } from "./sizes.ts";

export function checkRestarts({ template, groups }: SetParts, report: Report): void {
  for (const { path, restartPolicy = "None", maxGroupRestarts } of [template, ...groups]) {
    if (maxGroupRestarts === undefined) continue;
    const field = `${path}.maxGroupRestarts`;
    if (restartPolicy === "None") {
      const message = `nothing is restarted without a policy; remove it, or set ${path}.restartPolicy to RecreateGroupOnPodRestart`;
      report.refuse(field, "Forbidden", message);
    } else checkRange(field, maxGroupRestarts, 0, Number.POSITIVE_INFINITY, report);
  }
}
