/** Tells how an update may take an outdated group replica. */

import { type CliqueSummary, isCondemned, isOutdated, podsOf } from "../counts/clique.ts";
import { none } from "../data/rope.ts";
import type { Candidates, Unit } from "../rollout/component.ts";
import { downSince, expendableFrom } from "../rollout/expendable.ts";
import { unitRevision } from "../rollout/unit-revisions.ts";
import type { PodView } from "../snapshot/views.ts";
import { trueSince } from "../status/publish.ts";
import { type Restartable, restart } from "./restart.ts";

export interface OutdatedReplica {
  readonly unit: Unit;
  readonly kind: keyof Candidates;
  /** When it will have nothing to lose. */
  readonly wakeAt: number;
}

export function outdatedReplica(
  replica: Restartable,
  history: readonly { readonly wasReady: boolean }[],
  now: number,
): OutdatedReplica | undefined {
  const { name, members } = replica;
  const outdated = members.filter((member) => member.view && isOutdated(member));
  const [first] = outdated;
  if (!first) return undefined;
  const ready = members.every(({ view, count, minimum }) => view && count.ready >= minimum);
  const entries = members.flatMap(({ context, minimum }) =>
    minimum > 0 ? [{ context, minimum }] : [],
  );
  const unit: Unit = {
    entries,
    revision: unitRevision(
      outdated.map(({ context, template }) => [context.role.name, template.hash]),
    ),
    ready,
    replace: () => {
      const commit = restart(replica, first, 0, now);
      const reason = `its group replica ${name} is outdated${ready ? "" : " and not ready"}`;
      return commit ? [{ ...commit, reason }] : none;
    },
  };

  const editedAt = Math.max(...members.map(({ context }) => context.role.editedAt ?? now));
  const from = Math.min(
    ...members.map((it, position) =>
      memberExpendableFrom(it, history[position]?.wasReady ?? false, editedAt),
    ),
  );
  const idle = members.every(({ view, desired }) => view && desired === 0);
  if (idle || from <= now) return { unit, kind: "expendable", wakeAt: Infinity };
  if (first.view?.notes?.disrupted) return { unit, kind: "unconfirmed", wakeAt: from };
  return { unit, kind: ready ? "serving" : "unready", wakeAt: from };
}

/** From when this member can't have its minimum without pods that have nothing to lose. */
function memberExpendableFrom(
  member: CliqueSummary,
  reportedReady: boolean,
  editedAt: number,
): number {
  const { context, view, count, desired, minimum } = member;
  if (!view || count.ready >= minimum || member.hasUnownedPods) return Infinity;
  const pods = podsOf(member).filter((pod) => !isCondemned(member, pod));
  if (!reportedReady && pods.filter((pod) => pod.wasReady).length < minimum) {
    const startedAt = Math.max(view.createdAt, Math.floor(context.incarnation.value / 1000) * 1000);
    return expendableFrom(downSince(startedAt, false), editedAt);
  }
  // The replica has served, so a replacement that is merely starting is still worth waiting for.
  const ofPod = (pod: PodView): number =>
    expendableFrom(pod.problem || pod.gated ? pod : { ...pod, wasReady: true }, editedAt);
  const breachedAt = trueSince(view.status?.conditions ?? [], "MinAvailableBreached");
  const ofMissing = expendableFrom(
    downSince(breachedAt ? Date.parse(breachedAt) : Infinity, true),
    editedAt,
  );
  const times = [
    ...pods.filter((pod) => !pod.ready).map(ofPod),
    ...Array<number>(Math.max(0, desired - pods.length)).fill(ofMissing),
  ].sort((a, b) => a - b);
  // It can spare so many pods. The next one to be given up decides.
  const spare = Math.max(desired, pods.length) - minimum;
  return times[spare] ?? Infinity;
}
