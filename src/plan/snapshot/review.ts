import { type DefaultedSet, withDefaults } from "../../api/defaults.ts";
import type { Fault } from "../../api/findings.ts";
import { type Footprints, footprintsOf } from "../../api/footprint.ts";
import type { Settings } from "../../api/settings.ts";
import type { PlanCache } from "../data/cache.ts";
import { checkAdmissible } from "./admissible.ts";
import { unrecordedResizes, withoutStoredDefaults, withSizesOf } from "./member-minimums.ts";
import type { RevisionRecord } from "./record.ts";
import { withRecordedDefaults } from "./recorded-defaults.ts";
import { replicaCount } from "./replica-count.ts";
import { firstScaledOf, type SetShape, shapeAcross } from "./shape.ts";
import type { ChildView, RevisionView, SetView } from "./views.ts";

/** Admission over again, for the sets that got in without the webhooks. */
export interface Review {
  readonly set: DefaultedSet;
  readonly faults: readonly Fault[];
  /** The set as last recorded: what keeps running while `set` can't be acted on. */
  readonly recorded: DefaultedSet | undefined;
  /** Of the revisions on record, or of a valid template that is yet to become the first. */
  readonly shape: SetShape | undefined;
  /** Of the template in force. */
  readonly footprints: Footprints | undefined;
}

export function reviewSet(
  view: SetView,
  revisions: readonly RevisionView[],
  children: ReadonlyMap<string, ChildView>,
  settings: Settings,
  cache: PlanCache,
): Review {
  const record = lastRecord(view, revisions);
  const takenOver = !record && view.status?.currentGenerationHash !== undefined;
  const replicas = replicaCount(view, children.values(), cache);
  const unrecorded = record ? unrecordedResizes(view, record, children.values()) : [];
  const inputs = [record ?? revisions[0]?.record, settings, takenOver, replicas, unrecorded.join()];
  return cache.memo("review", view.intent, inputs, () => {
    const intent = {
      ...withRecordedDefaults(view.intent, record),
      spec: { ...view.intent.spec, replicas },
    };
    const recorded =
      record && withDefaults({ ...intent, spec: { ...intent.spec, template: record.template } });
    const set = recorded
      ? withDefaults(withoutStoredDefaults(intent), withSizesOf(intent, unrecorded, recorded))
      : withDefaults(intent);
    // A set that runs and is scaled past a limit is not invalid: it keeps its size.
    const judged = record ? withReplicas(set, Math.min(replicas, 1)) : set;
    const { faults } = checkAdmissible(judged, {
      takenOver,
      // Only the template is recorded, so the rest must not pass for an old fault.
      previous: recorded && {
        ...recorded,
        spec: { replicas: 0, template: recorded.spec.template },
      },
      settings: { ...settings, defaultScheduler: record?.scheduler ?? settings.defaultScheduler },
    });
    const inForce = faults.length === 0 ? set : recorded;
    // Adopted records bind nobody, but their roles may still run.
    const records = revisions.flatMap((it) => it.record ?? []);
    const template = inForce?.spec.template;
    const first =
      record ?? (template && { template, firstScaled: firstScaledOf(records, template) });
    const shape = first && shapeAcross(view.name, [first, ...records]);
    return { set, faults, recorded, shape, footprints: inForce && footprintsOf(inForce) };
  });
}

function withReplicas(set: DefaultedSet, replicas: number): DefaultedSet {
  return { ...set, spec: { ...set.spec, replicas } };
}

/** The review of a set that keeps `replicas`, and is invalid if it passes a limit even so. */
export function heldTo(review: Review, replicas: number, passed: string | undefined): Review {
  const { set, recorded, faults } = review;
  const message = `at the sizes that its parts are scaled to, the set passes the limit of ${passed}; scale them in, or undo the edit`;
  return {
    ...review,
    set: withReplicas(set, replicas),
    recorded: recorded && withReplicas(recorded, replicas),
    faults: passed ? [...faults, { path: "spec", type: "TooMany", message }] : faults,
  };
}

/** Records that were rebuilt, or adopted from an earlier set of the same name, bind nobody. */
export function lastRecord(
  set: SetView,
  revisions: readonly RevisionView[],
): RevisionRecord | undefined {
  return revisions.find(({ record }) => record?.setUid === set.uid && !record.rebuilt)?.record;
}
