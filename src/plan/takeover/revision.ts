/**
 * What running children say about a template that no record covers: one that Grove deployed, or
 * whose records were deleted. Grove's hashes can't be recomputed, only recognised.
 */

import { type DefaultedClique, type DefaultedSet, membersOf } from "../../api/defaults.ts";
import { Kueue } from "../../api/kueue.ts";
import { Label } from "../../api/labels.ts";
import { mnnvlGroupOf } from "../../api/mnnvl.ts";
import { computeDomainName } from "../../api/names.ts";
import { type SchedulerName, schedulerNames } from "../../api/settings.ts";
import { answersTo } from "../../backends/backend.ts";
import { backendFor } from "../../backends/index.ts";
import { pickKeys, sameJson } from "../data/json.ts";
import { copiedMetadata } from "../objects/clique.ts";
import { cliquePodSpec } from "../objects/pod-spec.ts";
import { normalised } from "../snapshot/pod-specs.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import { type CliqueView, type GangView, isUpdating } from "../snapshot/views.ts";

/** What a new record takes over. Whatever is undefined is worked out as for a new set. */
export interface Inheritance {
  /** The hash under which the clique's present content is already running. */
  hashOf(clique: DefaultedClique): string | undefined;
  /** The one that the set's status has published, for a first record. */
  readonly generationHash: string | undefined;
  /** The one that the set's gangs already use. */
  readonly scheduler: SchedulerName | undefined;
  /** Grove has already read, for this set, all that it refers to. */
  readonly authorChecked: boolean;
}

export function inheritanceOf(snapshot: Snapshot): Inheritance {
  const { set, revisions } = snapshot;
  const { currentGenerationHash, updateRevision } = set.status ?? {};
  const published = revisions.some(({ record }) => record) ? undefined : currentGenerationHash;
  const isFirst = revisions.every(({ record }) => record?.rebuilt);
  const { settings } = snapshot.environment;
  const scheduler = firstGang(snapshot)?.labels[Label.schedulerName];
  return {
    hashOf: (clique) => runningHash(snapshot, clique),
    generationHash: published?.match(/^[a-z0-9]{1,32}$/)?.[0],
    scheduler: schedulerNames.find((name) => answersTo(backendFor(name, settings), scheduler)),
    // Only Coppice writes `updateRevision`.
    authorChecked: isFirst && !!currentGenerationHash && !updateRevision,
  };
}

function runningHash(snapshot: Snapshot, clique: DefaultedClique): string | undefined {
  const { set } = snapshot.review;
  const recorded = new Set(
    snapshot.revisions.flatMap(({ record }) => Object.values(record?.cliqueHashes ?? {})),
  );
  const all = [...instancesOf(snapshot, clique.name)];
  const unexplained = all.filter((view) => view.hash !== "" && !recorded.has(view.hash));
  const [first] = unexplained;
  if (!first) return undefined;

  const gang = firstGang(snapshot);
  const priority = set.spec.template.priorityClassName ?? "";
  if (gang && (gang.spec.priorityClassName ?? "") !== priority) return undefined;

  const match = unexplained.find((view) => holdsContent(set, clique, view));
  if (match) return match.hash;
  const unanimous = all.every((view) => view.hash === first.hash);
  return unanimous && wasAtRest(snapshot) ? first.hash : undefined;
}

/** Whether the previous operator vouched that its children follow the present template. */
function wasAtRest({ set, revisions }: Snapshot): boolean {
  const observed = set.status?.observedGeneration === set.generation;
  return revisions.length === 0 && observed && !isUpdating(set.status);
}

/** Children of a deleted namesake, on their way out, say nothing about this set. */
function isOurs({ set }: Snapshot, { controller }: { controller?: { uid: string } }): boolean {
  return controller === undefined || controller.uid === set.uid;
}

function firstGang(snapshot: Snapshot): GangView | undefined {
  for (const replica of snapshot.tree.replicas.values()) {
    for (const { gang } of replica.gangs.values()) if (gang && isOurs(snapshot, gang)) return gang;
  }
  return undefined;
}

function* instancesOf(snapshot: Snapshot, name: string): Generator<CliqueView, void> {
  for (const node of snapshot.tree.replicas.values()) {
    const standalone = node.cliques.get(name)?.clique;
    if (standalone && isOurs(snapshot, standalone)) yield standalone;
    for (const { group, replicas } of node.groups.values()) {
      if (!group || !isOurs(snapshot, group)) continue;
      for (const groupReplica of replicas.values()) {
        const member = groupReplica.cliques.get(name)?.clique;
        if (member?.controller?.uid === group.uid) yield member;
      }
    }
  }
}

export function holdsContent(
  set: DefaultedSet,
  clique: DefaultedClique,
  view: CliqueView,
): boolean {
  const [own, declared] = [copiedMetadata(view), copiedMetadata(clique)];
  // Under Kueue, a PodClique has its set's queue.
  const queue = set.metadata.labels?.[Kueue.queue];
  const isCopied = (key: string): boolean =>
    key in declared.labels || key !== Kueue.queue || !queue;
  if (!sameJson({ ...own, labels: pickKeys(own.labels, isCopied) }, declared)) return false;

  // Injecting is idempotent, so doing it to both sides discounts whatever was injected before.
  const replica = Number(view.labels[Label.replicaIndex]);
  const mnnvlGroup = mnnvlGroupOf(set, clique);
  const domain = mnnvlGroup && computeDomainName(set.metadata.name, replica, mnnvlGroup);
  const injections = {
    groupPods: membersOf(set.spec.template).includes(clique) ? 0 : undefined,
    domain,
  };
  const [wanted, stored] = [clique.spec.podSpec, view.spec.podSpec].map(
    (podSpec) => normalised(cliquePodSpec(podSpec, injections)).text,
  );
  return wanted === stored;
}
