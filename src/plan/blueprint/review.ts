import { type DefaultedSet, withDefaults } from "../../api/defaults.ts";
import type { Fault } from "../../api/findings.ts";
import type { Settings } from "../../api/settings.ts";
import { checkAdmissible } from "../admissible.ts";
import { createMemo } from "../data/memo.ts";
import { type Layout, layoutOf } from "../snapshot/address.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import type { ChildView, RevisionRecord, RevisionView, SetView } from "../snapshot/views.ts";
import { unrecordedResizes, withoutStoredDefaults, withSizesOf } from "./member-minimums.ts";
import { replicaCount } from "./replica-count.ts";

/** Admission over again, for the sets that got in without the webhooks. */
export interface Review {
  readonly set: DefaultedSet;
  readonly faults: readonly Fault[];
  /** The set as last recorded: what keeps running while `set` can't be acted on. */
  readonly recorded: DefaultedSet | undefined;
  readonly layout: Layout | undefined;
}

const reviews = createMemo<Review>();

export function reviewSet(
  view: SetView,
  revisions: readonly RevisionView[],
  children: ReadonlyMap<string, ChildView>,
  settings: Settings,
): Review {
  const record = lastRecord(view, revisions);
  const takenOver = !record && view.status?.currentGenerationHash !== undefined;
  const replicas = replicaCount(view, children.values());
  const unrecorded = record ? unrecordedResizes(view, record, children.values()) : [];
  return reviews(view.intent, [record, settings, takenOver, replicas, unrecorded.join()], () => {
    const intent = { ...view.intent, spec: { ...view.intent.spec, replicas } };
    const recorded =
      record && withDefaults({ ...intent, spec: { ...intent.spec, template: record.template } });
    const set = recorded
      ? withDefaults(withoutStoredDefaults(intent), withSizesOf(intent, unrecorded, recorded))
      : withDefaults(intent);
    const { faults } = checkAdmissible(set, {
      takenOver,
      // Only the template is recorded, so the rest must not pass for an old fault.
      previous: recorded && {
        ...recorded,
        spec: { replicas: 0, template: recorded.spec.template },
      },
      settings: { ...settings, defaultScheduler: record?.scheduler ?? settings.defaultScheduler },
    });
    const inForce = faults.length === 0 ? set : recorded;
    return { set, faults, recorded, layout: inForce && layoutOf(view.name, inForce.spec.template) };
  });
}

/**
 * Whether admission checked that the set's author may read what it refers to. It is settled when
 * the set is first recorded, so that installing the webhooks afresh neither grants nor revokes it.
 */
export function isAuthorChecked({ set, revisions, surroundings }: Snapshot): boolean {
  // Grove has read it all for this set already. Only we write `updateRevision`.
  const { currentGenerationHash, updateRevision } = set.status ?? {};
  if (revisions.length === 0 && currentGenerationHash && !updateRevision) return true;
  const recorded = lastRecord(set, revisions)?.authorChecked;
  return recorded ?? surroundings.settings.wasAdmitted?.(set.createdAt) ?? true;
}

/** Records adopted from an earlier set of the same name bind nobody. */
export function lastRecord(
  set: SetView,
  revisions: readonly RevisionView[],
): RevisionRecord | undefined {
  return revisions.find((revision) => revision.record?.setUid === set.uid)?.record;
}
