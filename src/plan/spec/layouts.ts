/**
 * A layout is what a set replica as a whole takes from a revision: which standalone cliques and
 * groups it has, and what starts after what. Its components name theirs in an annotation.
 */
import { type DefaultedSet, type DefaultedTemplate, standaloneIn } from "../../api/defaults.ts";
import { Annotation } from "../../api/labels.ts";
import { dependenciesIn } from "../../api/startup.ts";
import type { RevisionRecord } from "../snapshot/record.ts";
import type { LabelledView } from "../snapshot/views.ts";
import { type History, type Roles, rolesOf, withTemplate } from "./roles.ts";

/** The one that a set begins with. It is never written, so most sets carry no annotation. */
export const firstLayout = "first";

export interface Layout extends Roles {
  readonly name: string;
  /** With the template of the newest revision that has it. */
  readonly set: DefaultedSet;
}

export interface Layouts {
  readonly latest: string;
  /** As of the last finished update: what a new replica gets while it is held back. */
  readonly stable: string;
  /** All others on record, newest first. */
  readonly former: readonly Layout[];
}

export function layoutName({ layout }: RevisionRecord): string {
  return layout ?? firstLayout;
}

/** The one that a standalone clique or a group names. */
export function layoutOf({ annotations }: LabelledView): string {
  return annotations[Annotation.layout] ?? firstLayout;
}

/** Stands for it among the hashes in use, so that a record of it is kept. */
export function layoutKey(name: string): string {
  return `layout ${name}`;
}

/** Equal for templates of the same layout. */
export function layoutText(template: DefaultedTemplate): string {
  return JSON.stringify([
    standaloneIn(template).sort(),
    (template.podCliqueScalingGroups ?? []).map(({ name }) => name).sort(),
    template.cliques
      .flatMap((it) => dependenciesIn(template, it).map((on) => `${it.name} ${on}`))
      .sort(),
  ]);
}

export function layoutsOf(set: DefaultedSet, record: RevisionRecord, history: History): Layouts {
  const { records, stable } = history;
  const latest = layoutName(record);
  const former = [...new Set(records.map(layoutName))].flatMap((name): Layout[] => {
    const newest = records.find((it) => layoutName(it) === name);
    if (!newest || name === latest) return [];
    const recorded = withTemplate(set, newest.template);
    const held = layoutName(stable) === name ? stable : newest;
    return [{ name, set: recorded, ...rolesOf(recorded, newest, { ...history, stable: held }) }];
  });
  return { latest, stable: layoutName(stable), former };
}
