import { createHash } from "node:crypto";
import { type DefaultedClique, type DefaultedTemplate, membersOf } from "../../api/defaults.ts";
import type { VolumeClaimTemplate } from "../../api/index.ts";
import { canonicalJson } from "../../api/json.ts";
import type { PodSpec } from "../../api/kubernetes/index.ts";
import type { StringMap } from "../../api/kubernetes/resource.ts";
import { normalisePodSpec } from "../../api/normalise.ts";
import type { PlanCache } from "../data/cache.ts";
import { sameJson } from "../data/json.ts";
import type { RevisionRecord } from "../snapshot/record.ts";
import type { RevisionView } from "../snapshot/views.ts";
import { type Surroundings, surroundingsOf } from "./surroundings.ts";

/** All of a clique that, once changed, makes its pods outdated. */
export interface PodContent {
  readonly labels: StringMap;
  readonly annotations: StringMap;
  readonly podSpec: PodSpec;
  /** The set's, which is the default for its pods. */
  readonly priorityClassName: string | undefined;
  /** Only their names count, as a pod has no more of them. */
  readonly volumeClaimTemplates?: readonly VolumeClaimTemplate[];
}

export interface PodTemplate extends PodContent {
  /** Only a name: ours, or the one that Grove gave to the same content. */
  readonly hash: string;
  readonly surroundings: Surroundings;
}

export interface CliqueSize {
  readonly replicas: number;
  readonly minAvailable: number;
}

/** What a revision says of one clique. Only a group's member takes its size from there. */
export interface CliqueRevision {
  readonly template: PodTemplate;
  readonly size: CliqueSize;
}

/** By name, the size of each member of a group. */
export function memberSizes(template: DefaultedTemplate): Record<string, CliqueSize> {
  return Object.fromEntries(
    membersOf(template).map(({ name, spec: { replicas, minAvailable } }) => [
      name,
      { replicas, minAvailable },
    ]),
  );
}

export function contentOf(template: DefaultedTemplate, clique: DefaultedClique): PodContent {
  return {
    labels: clique.labels ?? {},
    annotations: clique.annotations ?? {},
    podSpec: clique.spec.podSpec,
    priorityClassName: template.priorityClassName || undefined,
    volumeClaimTemplates: clique.volumeClaimTemplates,
  };
}

export function hasVolumeClaims(
  template: Pick<PodContent, "volumeClaimTemplates"> | undefined,
): boolean {
  return (template?.volumeClaimTemplates?.length ?? 0) > 0;
}

export function volumeNamesOf(clique: Pick<PodContent, "volumeClaimTemplates">): string[] {
  return (clique.volumeClaimTemplates ?? []).map(({ metadata }) => metadata.name ?? "").sort();
}

/** Equal for cliques that mean the same, however they are spelt. */
export function contentText(
  cache: PlanCache,
  template: DefaultedTemplate,
  clique: DefaultedClique,
): string {
  return cache.memo("contentText", clique, [template], () => {
    const { labels, annotations, podSpec, priorityClassName = "" } = contentOf(template, clique);
    return canonicalJson([
      labels,
      annotations,
      normalisePodSpec(podSpec),
      priorityClassName,
      ...volumeNamesOf(clique),
    ]);
  });
}

/** Pinned by a test: a new value here would give the same template a second name. */
export function hashOf(text: string): string {
  return createHash("sha256").update(text).digest("hex").slice(0, 16);
}

export function recordedTemplate(record: RevisionRecord, name: string): PodTemplate | undefined {
  const clique = record.template.cliques.find((candidate) => candidate.name === name);
  const hash = record.cliqueHashes[name];
  if (!clique || hash === undefined) return undefined;
  const { template } = record;
  return { ...contentOf(template, clique), hash, surroundings: surroundingsOf(template, clique) };
}

/** The hash that a record gives to this clique, if it holds the same content in the same surroundings. */
export function recordedHash(
  cache: PlanCache,
  record: RevisionRecord,
  template: DefaultedTemplate,
  clique: DefaultedClique,
): string | undefined {
  const match = record.template.cliques.find((candidate) => candidate.name === clique.name);
  const same =
    match &&
    contentText(cache, record.template, match) === contentText(cache, template, clique) &&
    surroundingsOf(record.template, match).key === surroundingsOf(template, clique).key;
  return same ? record.cliqueHashes[clique.name] : undefined;
}

/** When a clique became what it is, if the last edit left it alone. `revisions` is newest first. */
export function unchangedSince(
  clique: string,
  revisions: readonly RevisionView[],
): number | undefined {
  const contentIn = ({ record }: RevisionView): unknown =>
    record && [record.cliqueHashes[clique], memberSizes(record.template)[clique]];
  const latest = revisions[0] && contentIn(revisions[0]);
  const changed = revisions.findIndex((revision) => !sameJson(contentIn(revision), latest));
  const alike = changed < 0 ? revisions : revisions.slice(0, changed);
  return alike.length > 1 ? Math.min(...alike.map(({ createdAt }) => createdAt)) : undefined;
}
