import type { DefaultedClique, DefaultedSet } from "../api/defaults.ts";
import { Annotation, Label } from "../api/labels.ts";
import { mnnvlGroupOf } from "../api/mnnvl.ts";
import { computeDomainName } from "../api/names.ts";
import { type SchedulerName, schedulerNames } from "../api/settings.ts";
import { pickKeys, sameJson } from "./data/json.ts";
import { isOperatorKey } from "./objects/metadata.ts";
import { cliquePodSpec } from "./objects/pod-spec.ts";
import { normalised } from "./snapshot/pod-specs.ts";
import type { Snapshot } from "./snapshot/snapshot.ts";
import type { CliqueView, GangView } from "./snapshot/views.ts";

/**
 * What running children say about a template that no record covers: one that Grove deployed, or
 * whose records were deleted. Grove's hashes can't be recomputed, only recognised.
 */

interface Instance {
  readonly view: CliqueView;
  readonly replica: number;
  readonly member: boolean;
}

/** The hash under which this clique's present content is already running, if any. */
export function runningHash(snapshot: Snapshot, clique: DefaultedClique): string | undefined {
  const { set } = snapshot.review;
  const recorded = new Set(
    snapshot.revisions.flatMap(({ record }) => Object.values(record?.cliqueHashes ?? {})),
  );
  const all = [...instancesOf(snapshot, clique.name)];
  const unexplained = all.filter(({ view }) => view.hash !== "" && !recorded.has(view.hash));
  const [first] = unexplained;
  if (!first) return undefined;

  const gang = firstGang(snapshot);
  const priority = set.spec.template.priorityClassName ?? "";
  if (gang && (gang.spec.priorityClassName ?? "") !== priority) return undefined;

  const match = unexplained.find((instance) => holdsContent(set, clique, instance));
  if (match) return match.view.hash;
  const unanimous = all.every(({ view }) => view.hash === first.view.hash);
  return unanimous && wasAtRest(snapshot) ? first.view.hash : undefined;
}

/** Whether the previous operator vouched that its children follow the present template. */
function wasAtRest({ set, revisions }: Snapshot): boolean {
  const progress = set.status?.updateProgress;
  const updating = progress !== undefined && progress.updateEndedAt === undefined;
  return revisions.length === 0 && set.status?.observedGeneration === set.generation && !updating;
}

/** The scheduler that the set's gangs already use. */
export function runningScheduler(snapshot: Snapshot): SchedulerName | undefined {
  const label = firstGang(snapshot)?.labels[Label.schedulerName];
  return schedulerNames.find((name) => name === label);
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

function* instancesOf(snapshot: Snapshot, name: string): Generator<Instance, void> {
  for (const node of snapshot.tree.replicas.values()) {
    const standalone = node.cliques.get(name)?.clique;
    if (standalone && isOurs(snapshot, standalone)) yield instance(standalone, false);
    for (const { group, replicas } of node.groups.values()) {
      if (!group || !isOurs(snapshot, group)) continue;
      for (const groupReplica of replicas.values()) {
        const member = groupReplica.cliques.get(name)?.clique;
        if (member?.controller?.uid === group.uid) yield instance(member, true);
      }
    }
  }
}

function instance(view: CliqueView, member: boolean): Instance {
  return { view, member, replica: Number(view.labels[Label.replicaIndex]) };
}

function holdsContent(set: DefaultedSet, clique: DefaultedClique, found: Instance): boolean {
  const { view, member, replica } = found;
  const isContent = (key: string): boolean =>
    !isOperatorKey(key) && key !== Annotation.topologyName;
  const sameMetadata =
    sameJson(pickKeys(view.labels, isContent), pickKeys(clique.labels, isContent)) &&
    sameJson(pickKeys(view.annotations, isContent), pickKeys(clique.annotations, isContent));
  if (!sameMetadata) return false;

  // Injecting is idempotent, so doing it to both sides discounts whatever was injected before.
  const mnnvlGroup = mnnvlGroupOf(set, clique);
  const domain = mnnvlGroup && computeDomainName(set.metadata.name, replica, mnnvlGroup);
  const injections = { groupPods: member ? 0 : undefined, domain };
  const [wanted, stored] = [clique.spec.podSpec, view.spec.podSpec].map(
    (podSpec) => normalised(cliquePodSpec(podSpec, injections)).text,
  );
  return wanted === stored;
}
