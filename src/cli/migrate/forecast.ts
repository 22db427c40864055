import { controllerRevisions, pods } from "../../api/kubernetes/index.ts";
import type { Action, Delete } from "../../plan/actions.ts";
import { type Blueprint, blueprintOf } from "../../plan/blueprint/blueprint.ts";
import { reviewSet } from "../../plan/blueprint/review.ts";
import { recordTemplate } from "../../plan/blueprint/revisions.ts";
import { unroll } from "../../plan/data/rope.ts";
import { planSet } from "../../plan/set.ts";
import { projectRevision } from "../../plan/snapshot/project.ts";
import type { Snapshot } from "../../plan/snapshot/snapshot.ts";
import { type CliqueNode, cliquesIn } from "../../plan/snapshot/tree.ts";
import type { PodView, RevisionRecord } from "../../plan/snapshot/views.ts";
import { cautionsFor, featuresOf } from "./cautions.ts";

export interface Replacement {
  readonly pod: string;
  readonly reason: string;
}

export interface Removal {
  readonly kind: string;
  readonly name: string;
  readonly reason: string;
}

/** What Coppice would do to one set, were it started now. */
export interface Forecast {
  readonly namespace: string;
  readonly name: string;
  /** Its live pods. */
  readonly pods: number;
  /** By the rollout that is owed, within its budget. */
  readonly replaced: readonly Replacement[];
  /** Outdated, and left for the user to delete or release. */
  readonly outdatedKept: number;
  /** At once, with all that they own. */
  readonly deleted: readonly Removal[];
  /** Why it can't be managed. Its pods would keep running. */
  readonly problems: readonly string[];
  readonly cautions: readonly string[];
  /** What it needs of the operator's configuration. */
  readonly features: readonly string[];
}

/** Past the pauses that the planner takes on first seeing an object. */
const settlingTime = 60_000;

export function forecastSet(found: Snapshot, now: number): Forecast {
  const { set, review, tree } = found;
  const cliques = [...tree.replicas.values()].flatMap((replica) => [...cliquesIn(replica)]);
  const untouched: Forecast = {
    namespace: set.namespace,
    name: set.name,
    pods: cliques.flatMap(livePods).length,
    replaced: [],
    outdatedKept: 0,
    deleted: [],
    problems: review.faults.map(({ path, message }) => `${path}: ${message}`),
    cautions: [],
    features: [],
  };
  if (set.terminating) {
    const reason = "it is being deleted already";
    return {
      ...untouched,
      problems: [],
      deleted: [{ kind: set.resource.kind, name: set.name, reason }],
    };
  }
  if (review.faults.length > 0) return untouched;

  const { snapshot, record } = afterRecording(found, now);
  const blueprint = blueprintOf(snapshot, snapshot.review.set, record, false);
  const deletions = [...unroll<Action>(planSet(snapshot, now + settlingTime).work)].filter(
    (action) => action.verb === "delete",
  );
  const { owed, outdatedKept } = rolloutOf(snapshot, blueprint, deletions);
  const rolled = new Set(owed.map(({ pod }) => pod));
  return {
    ...untouched,
    replaced: owed,
    outdatedKept,
    deleted: deletions
      .filter(({ target }) => target.resource !== pods || !rolled.has(target.name))
      .map(({ target, reason }) => ({ kind: target.resource.kind, name: target.name, reason })),
    problems: blueprint.shortcoming ? [blueprint.shortcoming] : [],
    cautions: cautionsFor(blueprint),
    features: featuresOf(blueprint),
  };
}

/** The operator's first write ties the template to the hashes that run. All else follows from it. */
function afterRecording(
  found: Snapshot,
  now: number,
): { snapshot: Snapshot; record: RevisionRecord } {
  const { set, surroundings } = found;
  const [write] = recordTemplate(found).work;
  const drafts =
    write?.verb === "create" && write.resource === controllerRevisions
      ? [projectRevision({ revision: 1, ...write.object() }, undefined, now)]
      : [];
  const revisions = [...drafts, ...found.revisions];
  const snapshot = {
    ...found,
    revisions,
    review: reviewSet(set, revisions, surroundings.settings),
  };
  const record = (recordTemplate(snapshot).latest ?? revisions[0])?.record;
  if (!record) throw new Error(`the template of ${set.namespace}/${set.name} can't be recorded`);
  return { snapshot, record };
}

function livePods({ live }: CliqueNode): PodView[] {
  return [...live.values()].flat();
}

/** Standalone pods go one by one, and a group replica goes whole. */
function rolloutOf(
  { tree }: Snapshot,
  blueprint: Blueprint,
  deletions: readonly Delete[],
): { owed: Replacement[]; outdatedKept: number } {
  const doomed = new Set(deletions.map(({ target }) => target.uid));
  const { paused = false, partition = 0 } = blueprint.set.spec.updateStrategy ?? {};
  const owed: Replacement[] = [];
  let outdatedKept = 0;

  const judge = (unit: Iterable<[string, CliqueNode]>, whole: boolean, rolls: boolean): void => {
    const staying = [...unit].filter(([, { clique }]) => !doomed.has(clique?.uid ?? ""));
    const all = staying.flatMap(([role, node]) =>
      livePods(node).map((pod) => ({
        pod: pod.name,
        role,
        outdated: pod.hash !== blueprint.roles.get(role)?.latest.hash,
      })),
    );
    const cause = all.find(({ outdated }) => outdated);
    for (const { pod, role, outdated } of all) {
      if (!rolls) outdatedKept += Number(outdated);
      else if (outdated) owed.push({ pod, reason: `it has an old template of ${role}` });
      else if (whole && cause)
        owed.push({ pod, reason: `its group replica has an old template of ${cause.role}` });
    }
  };

  for (let index = 0; index < blueprint.set.spec.replicas; index++) {
    const replica = tree.replicas.get(index);
    if (!replica) continue;
    const rolls = blueprint.strategy !== "OnDelete" && !paused && index >= partition;
    judge(replica.cliques, false, rolls);
    for (const { replicas } of replica.groups.values()) {
      for (const { cliques } of replicas.values()) judge(cliques, true, rolls);
    }
  }
  return { owed, outdatedKept };
}
