/** Which revisions a unit could have been made from. An edit of another role adds one more. */

import type { RevisionRecord } from "../snapshot/record.ts";
import { layoutName } from "./layouts.ts";
import type { ResolvedSpec } from "./resolve.ts";

/** What one clique of a unit runs. Only a group's member takes its size from a revision. */
export interface CliqueContent {
  readonly role: string;
  readonly hash: string;
  readonly replicas?: number | undefined;
}

/** Generation hashes, newest first. `group` names the group of which these are one replica. */
export function revisionsMatching(
  { records, generationHash, formerLayout }: ResolvedSpec,
  cliques: readonly CliqueContent[],
  group?: string,
): string[] {
  const sameTemplates = records.filter(({ cliqueHashes }) =>
    cliques.every(({ role, hash }) => cliqueHashes[role] === hash),
  );
  const sameSizes = sameTemplates.filter((record) => cliques.every((it) => hasSize(record, it)));
  // Sizes that are on no record are outdated, so its templates say which old revision it is.
  const holding =
    sameSizes.length > 0
      ? sameSizes
      : sameTemplates.filter((it) => it.generationHash !== generationHash);
  // A set replica that has yet to gain a role can't serve the revision that adds it.
  const inLayout = preferring(holding, (it) => !formerLayout || layoutName(it) === formerLayout);
  // A group replica that lacks a member may be from before it was added, or have lost its PodClique.
  const roles = new Set(cliques.map(({ role }) => role));
  const whole = preferring(inLayout, (it) => membersIn(it, group).every((role) => roles.has(role)));
  return whole.map((it) => it.generationHash);
}

/** Those that pass the test, or all if none does. */
function preferring<T>(items: readonly T[], test: (item: T) => boolean): readonly T[] {
  return items.some(test) ? items.filter(test) : items;
}

/** What a unit of this standalone clique or group is made of, by this revision. */
export function contentIn(record: RevisionRecord, component: string): CliqueContent[] {
  const members = membersIn(record, component);
  if (members.length === 0)
    return [{ role: component, hash: record.cliqueHashes[component] ?? "" }];
  return members.map((role) => ({
    role,
    hash: record.cliqueHashes[role] ?? "",
    replicas: replicasIn(record, role),
  }));
}

function hasSize(record: RevisionRecord, { role, replicas }: CliqueContent): boolean {
  return replicas === undefined || replicas === replicasIn(record, role);
}

function replicasIn({ template }: RevisionRecord, role: string): number | undefined {
  return template.cliques.find(({ name }) => name === role)?.spec.replicas;
}

function membersIn({ template }: RevisionRecord, group: string | undefined): readonly string[] {
  return template.podCliqueScalingGroups?.find(({ name }) => name === group)?.cliqueNames ?? [];
}

/**
 * The routing revision of a unit that has none yet. It joins an old revision that its set replica
 * still `runs`, since that has traffic, and an update moves it on when the new one needs it.
 */
export function routingRevisionOf(
  { generationHash, current }: ResolvedSpec,
  matches: readonly string[],
  runs: readonly string[],
): string | undefined {
  return (
    [...runs, generationHash, current.generationHash].find((it) => matches.includes(it)) ??
    matches[0]
  );
}
