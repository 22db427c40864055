import { pods } from "../../api/kubernetes/index.ts";
import type { ObjectMeta } from "../../api/kubernetes/resource.ts";
import { podHostname } from "../../api/names.ts";
import type { Listed, LoadedSet } from "../../cli/cluster/load.ts";
import { recordTemplate } from "../../plan/set/revisions.ts";
import type { Snapshot } from "../../plan/snapshot/snapshot.ts";
import type { PodView, View } from "../../plan/snapshot/views.ts";
import { resolveSpec } from "../../plan/spec/resolve.ts";
import { Stage } from "./memory-cluster.ts";
import { rehearse } from "./simulate.ts";
import { cautionsFor, featuresOf } from "./takeover-warnings.ts";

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
  readonly pods: number;
  /** A rollout takes them in turn, within its budget. */
  readonly replaced: readonly Replacement[];
  /** Outdated, and left for the user to delete or release. */
  readonly outdatedKept: number;
  readonly deleted: readonly Removal[];
  /** Why it can't be managed. Its pods would keep running. */
  readonly problems: readonly string[];
  readonly cautions: readonly string[];
  /** What it needs of the operator's configuration. */
  readonly features: readonly string[];
}

export function forecastSet({ objects, snapshot }: LoadedSet, now: number): Forecast {
  const { set, review, environment } = snapshot;
  const staying = withoutLeavers(objects);
  const untouched: Forecast = {
    namespace: set.namespace,
    name: set.name,
    pods: staying.filter(({ object }) => object.kind === pods.kind).length,
    replaced: [],
    outdatedKept: 0,
    deleted: [],
    problems: [],
    cautions: [],
    features: [],
  };
  if (set.terminating) {
    const reason = "it is being deleted already";
    return { ...untouched, deleted: [{ kind: set.resource.kind, name: set.name, reason }] };
  }
  if (review.faults.length > 0) {
    return { ...untouched, problems: review.faults.map((it) => `${it.path}: ${it.message}`) };
  }

  const inherited = new Set(staying.map(({ object }) => object.metadata.uid));
  const gone: { view: View; reason: string }[] = [];
  const stage = new Stage(staying, environment, now, (before, after, reason) => {
    if (before && !after && inherited.has(before.view.uid))
      gone.push({ view: before.view, reason });
  });
  rehearse(stage, () => undefined);

  const left = stage.objects.flatMap(({ view }) => (view.type === "pod" ? [view] : []));
  const hostnames = new Set(left.map(hostnameOf));
  const hasHeir = (view: View): boolean => view.type === "pod" && hostnames.has(hostnameOf(view));
  return {
    ...untouched,
    replaced: gone
      .filter(({ view }) => hasHeir(view))
      .map(({ view, reason }) => ({ pod: view.name, reason })),
    deleted: gone
      .filter(({ view }) => !hasHeir(view))
      .map(({ view, reason }) => ({ kind: view.resource.kind, name: view.name, reason })),
    ...outlookOf(stage.snapshot, left),
  };
}

function hostnameOf({ clique, index }: PodView): string {
  return podHostname(clique, index);
}

/** Drops what is being deleted, and what it owns: only Grove's finalizers still hold those. */
function withoutLeavers(objects: readonly Listed[]): Listed[] {
  const byUid = new Map(objects.map(({ object }) => [object.metadata.uid, object.metadata]));
  const isLeaving = ({ object }: Listed): boolean => {
    let metadata: ObjectMeta | undefined = object.metadata;
    // A pod is three owners below its set.
    for (let depth = 0; metadata && depth <= 3; depth++) {
      if (metadata.deletionTimestamp) return true;
      metadata = byUid.get(metadata.ownerReferences?.find((owner) => owner.controller)?.uid ?? "");
    }
    return false;
  };
  return objects.filter((listed) => !isLeaving(listed));
}

/** How the set stands once the planner has come to rest. */
function outlookOf(snapshot: Snapshot, left: readonly PodView[]): Partial<Forecast> {
  const record = recordTemplate(snapshot).latest?.record;
  if (!record) return { problems: ["its template can't be recorded in a ControllerRevision"] };
  const blueprint = resolveSpec(snapshot, snapshot.review.set, record, false);
  const latest = new Set(Object.values(record.cliqueHashes));
  return {
    outdatedKept: left.filter(({ hash }) => !latest.has(hash)).length,
    problems: blueprint.blockedBy ? [blueprint.blockedBy] : [],
    cautions: cautionsFor(blueprint),
    features: featuresOf(blueprint),
  };
}
