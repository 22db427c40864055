/** Pause, resume, restart and undo: what each writes, or why there is nothing to write. */
import { type DefaultedTemplate, withDefaults } from "../../api/defaults.ts";
import type { PodCliqueSet } from "../../api/index.ts";
import { nearest } from "../../api/nearest.ts";
import { withRecordedDefaults } from "../../plan/snapshot/recorded-defaults.ts";
import { type CliqueChange, revisionChanges } from "../changes.ts";
import { listed, ranges } from "../words.ts";
import type { Revision } from "./history.ts";
import { type Operation, pausePatch, restartPatch, restorePatch, withMarksOf } from "./patches.ts";

export interface Edit {
  /** Such as "chat goes back to revision 2". */
  readonly news: string;
  /** What an undo takes back. */
  readonly changes?: readonly CliqueChange[];
  /** The revision that an undo restores. */
  readonly revision?: number;
  patchFor(set: PodCliqueSet): readonly Operation[];
}

export interface NoEdit {
  /** `Needless`: the set is as asked already. `Misspelt`: the request names what the set lacks. */
  readonly code: "Needless" | "Impossible" | "Restarted" | "Misspelt";
  readonly message: string;
}

export function isEdit(answer: Edit | NoEdit): answer is Edit {
  return "patchFor" in answer;
}

export function pauseEdit(
  { metadata: { name }, spec }: PodCliqueSet,
  paused: boolean,
): Edit | NoEdit {
  if ((spec.updateStrategy?.paused ?? false) === paused) {
    return { code: "Needless", message: `${name} is ${paused ? "already" : "not"} paused` };
  }
  const news = paused ? "is paused: no update goes on, but scaling and repair do" : "is resumed";
  return { news: `${name} ${news}`, patchFor: (set) => pausePatch(set, paused) };
}

/** A group's name stands for its cliques, and no name for all of them. */
export function restartEdit(
  { metadata, spec }: PodCliqueSet,
  names: readonly string[],
  time: string,
): Edit | NoEdit {
  const all = spec.template.cliques.map((clique) => clique.name);
  const groups = spec.template.podCliqueScalingGroups ?? [];
  const known = [...all, ...groups.map((group) => group.name)];
  const unknown = names.find((name) => !known.includes(name));
  if (unknown !== undefined) {
    const similar = nearest(unknown, known);
    const hint = similar ? `did you mean "${similar}"?` : `it has ${listed(known, 12)}`;
    const message = `${metadata.name} has no clique or group "${unknown}"; ${hint}`;
    return { code: "Misspelt", message };
  }
  const chosen = names.flatMap((name) =>
    all.includes(name) ? name : (groups.find((it) => it.name === name)?.cliqueNames ?? []),
  );
  const cliques = names.length > 0 ? [...new Set(chosen)] : all;
  const what = names.length > 0 ? listed(cliques, 6) : "every clique";
  // A group's replica is replaced as a whole, whichever of its cliques changed.
  const partly = groups.filter(
    ({ cliqueNames }) =>
      cliqueNames.some((it) => cliques.includes(it)) &&
      !cliqueNames.every((it) => cliques.includes(it)),
  );
  const rest =
    partly.length > 0 ? `, and with it the rest of ${listed(partly.map((it) => it.name))}` : "";
  return {
    news: `${metadata.name} restarts ${what}${rest}`,
    patchFor: (set) => restartPatch(set, cliques, time),
  };
}

/** Without `toRevision`, to the last revision that differs. */
export function undoEdit(
  set: PodCliqueSet,
  revisions: readonly Revision[],
  toRevision?: number,
): Edit | NoEdit {
  const { name } = set.metadata;
  const record = revisions.at(-1)?.record;
  const last = record?.template ?? set.spec.template;
  // As the operator sees it: what the set omits may keep its recorded value.
  const templateOf = (now: PodCliqueSet): DefaultedTemplate =>
    withDefaults(withRecordedDefaults(now, record), { ...now, spec: { template: last } }).spec
      .template;
  const template = templateOf(set);
  // By content, since the operator may not have recorded the last edit yet.
  const target = toRevision
    ? revisions.find(({ number }) => number === toRevision)
    : revisions.findLast((it) => revisionChanges(template, it.record.template).length > 0);
  if (!target) {
    const message = toRevision
      ? noSuchRevision(revisions, toRevision)
      : `${name} has no earlier revision to go back to`;
    return { code: "Impossible", message };
  }
  if (target.record.rebuilt) {
    const message = `revision ${target.number} of ${name} was deleted, and only what its pods need is known of it: apply its manifest again`;
    return { code: "Impossible", message };
  }
  const restored = (now: PodCliqueSet): DefaultedTemplate =>
    withMarksOf(templateOf(now), target.record.template);
  const changes = revisionChanges(template, restored(set));
  if (changes.length === 0 && toRevision) {
    const message = `${name} already has the template of revision ${target.number}`;
    return { code: "Needless", message };
  }
  if (changes.length === 0) {
    const message = `the last change to ${name} was a restart, which can't be taken back`;
    return { code: "Restarted", message };
  }
  return {
    news: `${name} goes back to revision ${target.number}`,
    changes,
    revision: target.number,
    patchFor: (now) => restorePatch(withRecordedDefaults(now, record), restored(now)),
  };
}

export function noSuchRevision(revisions: readonly Revision[], number: number): string {
  const kept = ranges(
    revisions.map((revision) => revision.number),
    10,
  );
  return `there is no revision ${number}; the history has ${kept || "none"}`;
}

/** What keeps a new template from the pods. */
export function holdOn({ spec }: PodCliqueSet): "OnDelete" | "Paused" | undefined {
  if (spec.updateStrategy?.type === "OnDelete") return "OnDelete";
  return spec.updateStrategy?.paused ? "Paused" : undefined;
}

export const onDeleteNote = "Under OnDelete, each pod changes only when you delete it.";
