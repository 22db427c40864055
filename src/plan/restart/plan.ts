/** Restarts a set replica or a group replica as a whole: after a failure, or because somebody asked. */

import type { RestartFailure } from "../../api/index.ts";
import { isObject } from "../../api/json.ts";
import { restartRequest } from "../../api/labels.ts";
import type { RestartScope } from "../actions/actions.ts";
import { combine, doing, idle, type Outcome, type Patch, wakingAt } from "../actions/actions.ts";
import { raise } from "../rollout/gang-termination.ts";
import type { Incarnation, LabelledView } from "../snapshot/views.ts";
import type { ResolvedSpec } from "../spec/resolve.ts";
import type { RestartFields } from "../spec/restart-policy.ts";
import {
  afresh,
  afterFailure,
  backsOffUntil,
  forgetOtherRevisions,
  historyAnnotation,
  type RestartHistory,
} from "./history.ts";

export interface Replica<View extends LabelledView> {
  readonly name: string;
  readonly scope: RestartScope;
  readonly fields: RestartFields;
  /** The objects that may hold its incarnation. Unless another holds a request, the first is written. */
  readonly views: readonly View[];
  readonly history: RestartHistory;
  readonly highestIncarnation: number;
  readonly failure: RestartFailure | undefined;
  /** It has units that an update is to replace, unless its strategy is OnDelete. */
  readonly outdated: boolean;
  /** An update is about to replace its failing pods, which a restart would make look new. */
  readonly yieldsToUpdate?: boolean;
  /** An update has come to it since the failure, and takes only some of its pods. */
  readonly resumes?: boolean;
  raise(view: View, incarnation: Incarnation): Patch | undefined;
}

export interface RestartPlan {
  readonly outcome: Outcome;
  /** Why it stays as it is after a failure, in plain words. */
  readonly degraded: string | undefined;
}

export function planRestart<View extends LabelledView>(
  resolved: ResolvedSpec,
  replica: Replica<View>,
  now: number,
): RestartPlan {
  const { name, views, history, failure } = replica;
  const { maxGroupRestarts = Infinity } = replica.fields;
  // Only a second write to the same object conflicts with one that is under way.
  const first = views.find(({ notes }) => notes?.disrupted) ?? views[0];
  if (resolved.frozen || !first) return { outcome: idle, degraded: undefined };

  // Counted as one gang termination, it keeps the revision that a lost pod would come back on.
  const incarnation = raise(replica.highestIncarnation, 1, now);
  const restart = (
    view: View,
    next: RestartHistory,
    reason: string,
    asked = false,
  ): RestartPlan => {
    const raised = replica.raise(view, incarnation);
    const commit = raised && asRestart(raised, resolved, replica, { next, reason, asked });
    return { outcome: commit ? doing([commit]) : idle, degraded: undefined };
  };
  const requested = views.find(({ annotations }) => restartRequest in annotations);
  if (requested) {
    return restart(requested, afresh(history, incarnation.value), "it was requested", true);
  }

  if (failure && replica.resumes && !replica.yieldsToUpdate) {
    return restart(first, afresh(history, incarnation.value), failure.message);
  }

  const spent = history.count >= maxGroupRestarts;
  const outdated = replica.outdated && resolved.strategy !== "OnDelete";
  const dueAt =
    failure && !spent && !replica.yieldsToUpdate ? backsOffUntil(history, outdated) : Infinity;
  if (failure && dueAt <= now) {
    const next = afterFailure(history, incarnation.value);
    const limit = maxGroupRestarts < Infinity ? ` of ${maxGroupRestarts}` : "";
    return restart(first, next, `${failure.message} (restart ${next.count}${limit})`);
  }
  return {
    outcome: combine([wakingAt(dueAt), doing(forgetOtherRevisions(views, history.revision))]),
    degraded:
      failure && spent
        ? `${name} has used up its maxGroupRestarts of ${maxGroupRestarts}, and ${failure.message}`
        : undefined,
  };
}

/** One write raises the incarnation, counts the restart and takes the request. */
function asRestart(
  raised: Patch,
  { owner }: ResolvedSpec,
  { name, scope }: Pick<Replica<LabelledView>, "name" | "scope">,
  { next, reason, asked }: { next: RestartHistory; reason: string; asked: boolean },
): Patch {
  return {
    ...raised,
    reason,
    disrupts: true,
    restarts: { scope, name, asked },
    subject: owner,
    eventPrefix: "ReplicaRestart",
    quiet: true,
    event: {
      on: owner,
      type: asked ? "Normal" : "Warning",
      reason: "ReplicaRestarted",
      message: `Restarting all pods of ${name}: ${reason}`,
    },
    patch: () => {
      const patch = raised.patch();
      const metadata = isObject(patch.metadata) ? patch.metadata : {};
      const annotations = {
        ...(isObject(metadata.annotations) && metadata.annotations),
        ...historyAnnotation(next),
        [restartRequest]: null,
      };
      return { ...patch, metadata: { ...metadata, annotations } };
    },
  };
}
