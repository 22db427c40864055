import { type DefaultedSet, withDefaults } from "../../api/defaults.ts";
import type { Fault } from "../../api/findings.ts";
import type { Settings } from "../../api/settings.ts";
import { checkAdmissible } from "../admissible.ts";
import { createMemo } from "../data/memo.ts";
import { type Layout, layoutOf } from "../snapshot/address.ts";
import type { RevisionRecord, RevisionView, SetView } from "../snapshot/views.ts";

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
  settings: Settings,
): Review {
  const record = lastRecord(view, revisions);
  const takenOver = !record && view.status?.currentGenerationHash !== undefined;
  return reviews(view.intent, [record, settings, takenOver], () => {
    const { intent } = view;
    const recorded =
      record && withDefaults({ ...intent, spec: { ...intent.spec, template: record.template } });
    const set = withDefaults(intent, recorded);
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

/** Records adopted from an earlier set of the same name bind nobody. */
export function lastRecord(
  set: SetView,
  revisions: readonly RevisionView[],
): RevisionRecord | undefined {
  return revisions.find((revision) => revision.record?.setUid === set.uid)?.record;
}
