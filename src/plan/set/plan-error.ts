import type { LastError } from "../../api/index.ts";
import { defaultSetStatus } from "../../api/kinds/set.ts";
import { combine, doing, type Outcome, wakingAt } from "../actions/actions.ts";
import { sameJson } from "../data/json.ts";
import type { SetView } from "../snapshot/views.ts";
import { statusInterval, withinSizeLimit, writeStatus } from "../status/publish.ts";

/** All that is done for a set whose plan threw. It reads nothing that could throw again. */
export function reportPlanError(
  set: SetView,
  error: LastError,
  retryAt: number,
  now: number,
): Outcome {
  const status = withinSizeLimit({ ...defaultSetStatus, ...set.status, lastErrors: [error] });
  if (sameJson(set.status, status)) return wakingAt(retryAt);
  const due = set.statusSince + statusInterval;
  if (now < due) return wakingAt(Math.min(due, retryAt));
  const message = error.description;
  const event = { on: set, type: "Warning", reason: "PlanFailed", message } as const;
  return combine([doing([writeStatus(set, status, event)]), wakingAt(retryAt)]);
}
