import type { DefaultedTemplate } from "../../api/defaults.ts";
import { controllerRevisions } from "../../api/kubernetes/index.ts";
import { Annotation, Component, childLabels } from "../../api/labels.ts";
import { revisionName } from "../../api/names.ts";
import { type NewPodFields, newPodFields } from "../../api/validation/pod-fields.ts";
import { backendOf } from "../../backends/index.ts";
import type { Action } from "../actions/actions.ts";
import type { PlanCache } from "../data/cache.ts";
import { sameJson } from "../data/json.ts";
import { ensure } from "../objects/ensure.ts";
import { encodeRecord, type RevisionRecord } from "../snapshot/record.ts";
import { lastRecord } from "../snapshot/review.ts";
import { firstScaledOf } from "../snapshot/shape.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import { childOf, type RevisionView } from "../snapshot/views.ts";
import { isAuthorChecked } from "../spec/claim-sources.ts";
import { layoutKey, layoutName, layoutText } from "../spec/layouts.ts";
import { versionKey } from "../spec/roles.ts";
import { surroundingsOf } from "../spec/surroundings.ts";
import { contentText, hashOf, memberSizes, recordedHash } from "../spec/templates.ts";
import { hasNoOldUnits, rebuildRevision } from "../takeover/lost-revision.ts";
import { inheritanceOf } from "../takeover/revision.ts";

const defaultHistoryLimit = 10;

export interface Recording {
  /** The revision of the set's template, once it is stored, ours and the newest. */
  readonly latest: RevisionView | undefined;
  readonly work: readonly Action[];
  /** It rests on the set's children too, so it can't be remembered. */
  readonly isRebuild?: boolean;
}

/** A template is recorded before anything is made from it. */
export function recordTemplate(snapshot: Snapshot, cache: PlanCache): Recording {
  const { set, revisions } = snapshot;
  const { template } = snapshot.review.set.spec;
  const usable = revisions.filter((view) => !view.controller || view.controller.uid === set.uid);
  const stored = usable.find(
    ({ record }) => record && !record.rebuilt && describes(cache, record, template),
  );
  const record = stored?.record ?? draftRecord({ ...snapshot, revisions: usable }, cache);
  const lost = rebuildRevision(snapshot, record);
  if (lost) {
    const name = revisionName(set.name, lost.generationHash);
    const number = Math.max(0, (usable.at(-1)?.number ?? 2) - 1);
    return {
      latest: undefined,
      work: ensureRevision(snapshot, name, number, lost),
      isRebuild: true,
    };
  }

  const name = stored?.name ?? revisionName(set.name, record.generationHash);
  const newest = usable[0]?.number ?? 0;
  // Two edits get one number if the second comes while the first is being recorded.
  const leads = stored?.number === newest && usable[1]?.number !== newest;
  const number = leads ? newest : newest + 1;
  const own = ensureRevision(snapshot, name, number, record).map((it) =>
    it.verb === "create" ? { ...it, podFields: unjudgedPodFields(snapshot) } : it,
  );
  const older = usable
    .filter((view) => view.name !== name)
    .flatMap((view) => ensureRevision(snapshot, view.name, view.number, record));
  const isStored = stored?.number === number && !stored.gone;
  return { latest: isStored ? childOf(set, stored) : undefined, work: [...own, ...older] };
}

/** One that was deleted is stored again with the record that it had. */
function ensureRevision(
  { set, revisions }: Snapshot,
  name: string,
  revision: number,
  record: RevisionRecord,
): readonly Action[] {
  const known = revisions.find((it) => it.name === name);
  const view = known?.gone ? undefined : known;
  return ensure(
    {
      resource: controllerRevisions,
      name,
      owner: set,
      labels: childLabels(set.name, Component.revision, set.name),
      fields: { revision },
      initial: view ? undefined : { data: encodeRecord(known?.record ?? record) },
      // An orphan of this name holds the same template, whatever became of its labels.
      adoptable: true,
      reason: "every template is recorded",
    },
    view,
    { revision: view?.number },
  );
}

/** What already runs, as under Grove, is not held up for a field that its pods do without. */
function unjudgedPodFields({ set, revisions, review }: Snapshot): NewPodFields[] {
  const last = lastRecord(set, revisions);
  if (!last && set.status?.currentGenerationHash !== undefined) return [];
  return newPodFields(review.set.spec.template, last?.template);
}

function describes(cache: PlanCache, record: RevisionRecord, template: DefaultedTemplate): boolean {
  return (
    record.template.cliques.length === template.cliques.length &&
    sameJson(outlineOf(record.template), outlineOf(template)) &&
    template.cliques.every(
      (clique, index) =>
        record.template.cliques[index]?.name === clique.name &&
        recordedHash(cache, record, template, clique) !== undefined,
    )
  );
}

/** What a revision stands for that is in no pod's hash. */
function outlineOf(template: DefaultedTemplate): unknown {
  const minimums = template.cliques.map(({ spec }) => spec.minAvailable);
  const groups = (template.podCliqueScalingGroups ?? []).map((it) => [it.name, it.minAvailable]);
  return [memberSizes(template), minimums, groups.sort(), layoutText(template)];
}

function surroundingsIn(template: DefaultedTemplate): string[] {
  return template.cliques.map((it) => surroundingsOf(template, it).key).sort();
}

/** Content keeps whichever hash it already has, so that only a real change rolls a pod. */
function draftRecord(snapshot: Snapshot, cache: PlanCache): RevisionRecord {
  const { set, revisions, review, environment } = snapshot;
  const { template } = review.set.spec;
  const records = revisions.flatMap(({ record }) => record ?? []);
  const inherited = inheritanceOf(snapshot);
  const known = template.cliques.map(
    (clique) =>
      records.map((record) => recordedHash(cache, record, template, clique)).find((hash) => hash) ??
      inherited.hashOf(clique),
  );
  // Surroundings are part of a name only once the set has had others, so that a first name never moves.
  const reshaped = records.some(
    (it) => !sameJson(surroundingsIn(it.template), surroundingsIn(template)),
  );
  const cliqueHashes = template.cliques.map((clique, index): [string, string] => {
    const around = reshaped ? clique.name + surroundingsOf(template, clique).key : "";
    return [clique.name, known[index] ?? hashOf(contentText(cache, template, clique) + around)];
  });
  const layout = layoutText(template);
  const alike = records.find((it) => layoutText(it.template) === layout);
  const unchanged = known.every((hash) => hash !== undefined);
  // The outline names a revision only where it alone sets it apart.
  const plain = hashOf(JSON.stringify(cliqueHashes));
  const generationHash = records.some((it) => it.generationHash === plain)
    ? hashOf(JSON.stringify([cliqueHashes, outlineOf(template)]))
    : plain;
  const { settings } = environment;
  const defaultScheduler =
    lastRecord(set, revisions)?.scheduler ?? inherited.scheduler ?? settings.defaultScheduler;
  return {
    setUid: set.uid,
    scheduler: backendOf(review.set, { ...settings, defaultScheduler })?.name ?? defaultScheduler,
    authorChecked: inherited.authorChecked || isAuthorChecked(snapshot),
    generationHash: (unchanged && inherited.generationHash) || generationHash,
    cliqueHashes: Object.fromEntries(cliqueHashes),
    layout: alike || records.length === 0 ? alike?.layout : hashOf(layout),
    firstScaled: firstScaledOf(records, template),
    v1beta1Defaults: review.set.metadata.annotations?.[Annotation.v1beta1Defaults],
    template,
  };
}

/** Drops the revisions past the history limit, except those that something still needs. */
export function pruneHistory(snapshot: Snapshot, hashesInUse: readonly string[]): Action[] {
  const { set, review } = snapshot;
  const limit = review.set.spec.revisionHistoryLimit ?? defaultHistoryLimit;
  const owned = snapshot.revisions.filter((view) => childOf(set, view));
  if (owned.length <= limit + 1) return [];

  const unexplained = new Set(hashesInUse);
  return owned.flatMap((view, age): Action[] => {
    const { cliqueHashes = {}, generationHash = "" } = view.record ?? {};
    const layout = view.record ? layoutKey(layoutName(view.record)) : "";
    const versions = Object.entries(cliqueHashes).map(([role, hash]) => versionKey(role, hash));
    const hashes = [generationHash, layout, ...versions];
    const needed = hashes.filter((hash) => unexplained.delete(hash)).length > 0;
    const current = view.name === set.status?.currentRevision;
    // Or it could be rebuilt again, for a set replica that is on its way out.
    const standsIn = view.record?.rebuilt && !hasNoOldUnits(set);
    if (age <= limit || needed || current || standsIn || !view.record) return [];
    const reason = `it is past the history limit of ${limit}`;
    return [{ verb: "delete", target: view, ifUnchanged: true, reason }];
  });
}
