import { withStoredDefaults } from "../../api/defaults.ts";
import {
  type ClusterTopologyBinding,
  clusterTopologyBindings,
  type PodCliqueSet,
  podCliqueSets,
} from "../../api/index.ts";
import {
  controllerRevisions,
  type ResourceClaimTemplate,
  resourceClaimTemplates,
} from "../../api/kubernetes/index.ts";
import type { KubeObject, Resource } from "../../api/kubernetes/resource.ts";
import type { Settings } from "../../api/settings.ts";
import { constraintsOf, topologyNameOf } from "../../api/topology.ts";
import { ApiError, isNotFound } from "../../kube/errors.ts";
import { sameJson } from "../../plan/data/json.ts";
import type { Surroundings } from "../../plan/snapshot/snapshot.ts";
import { emptySurroundings, loadSet, loadSurroundings } from "../cluster/load.ts";
import { describeRight, type MissingRight, missingRight } from "../cluster/rights.ts";
import type { Session } from "../cluster/session.ts";
import { CliError } from "../errors.ts";
import type { Manifest } from "../manifests/manifests.ts";
import { formatPosition } from "../manifests/position.ts";
import { warn } from "../output.ts";
import { asSubmitted, checkWritten } from "../validate/check.ts";
import { heed } from "../validate/heed.ts";
import { appliedLocally, appliedOnServer } from "./applied.ts";
import type { Proposal } from "./forecast.ts";

export interface Submission {
  readonly manifest: Manifest;
  readonly namespace: string;
  /** All that the files hold, which would be applied with it. */
  readonly others: readonly Manifest[];
  readonly settings: Settings;
}

export function proposeOffline(submission: Submission): Proposal {
  const set = admitted(submission, undefined);
  const surroundings = around(set, emptySurroundings(submission.settings), submission);
  return { set, live: undefined, children: [], surroundings };
}

export async function proposeLive(
  { api }: Session,
  submission: Submission,
): Promise<Proposal & { readonly unread: readonly MissingRight[] }> {
  const { manifest, namespace, settings } = submission;
  const file = fileOf(submission);
  const live = await api.get(podCliqueSets, file.metadata);
  if (live?.metadata.deletionTimestamp)
    throw new CliError(`${file.metadata.name} is being deleted`);
  const local = admitted(submission, live);

  const stored = await appliedOnServer(api, file, live).catch((error) => {
    const right = missingRight(error);
    if (right || isNotFound(error)) {
      const why = right ? `you may not ${describeRight(right)}` : error.message;
      warn(`the cluster's own checks were not asked, as ${why}`);
      return local;
    }
    if (!(error instanceof ApiError) || error.status === 401) throw error;
    throw new CliError(
      `${formatPosition(manifest.locate())}: the cluster would refuse it: ${error.message}`,
    );
  });
  const set = { ...stored, metadata: { ...local.metadata, ...stored.metadata } };

  if (!live) {
    const surroundings = await loadSurroundings(api, namespace, settings);
    return {
      set,
      live,
      children: [],
      surroundings: around(set, surroundings, submission),
      unread: [],
    };
  }
  const { objects, snapshot, unread } = await loadSet(api, live, {
    settings,
    required: [controllerRevisions],
  });
  const surroundings = around(set, snapshot.surroundings, submission);
  return { set, live, children: objects.slice(1), surroundings, unread };
}

function fileOf({ manifest, namespace }: Submission): PodCliqueSet {
  const set = asSubmitted<PodCliqueSet>(manifest.object);
  return { ...set, metadata: { ...set.metadata, namespace } };
}

/** The set as the server would store it, worked out here, so that faults have their lines. */
function admitted(submission: Submission, live: PodCliqueSet | undefined): PodCliqueSet {
  const written = appliedLocally(fileOf(submission), live);
  heed(submission.manifest, checkWritten(written, live, submission.settings));
  const set = withStoredDefaults(written, live);
  const before = live && withStoredDefaults(live, live);
  const generation = (live?.metadata.generation ?? 0) + Number(!sameJson(before?.spec, set.spec));
  // The live set's managers say nothing of what the file states.
  return { ...set, metadata: { uid: "planned", ...set.metadata, generation, managedFields: [] } };
}

/** Adds what the files bring along. No gang is placed here: pods are taken to find room. */
function around(
  set: PodCliqueSet,
  known: Surroundings,
  { others, namespace }: Submission,
): Surroundings {
  const given = <T extends KubeObject>({ kind }: Resource<T>): T[] =>
    others.filter(({ object }) => object.kind === kind).map(({ object }) => asSubmitted<T>(object));
  const own = given<ClusterTopologyBinding>(clusterTopologyBindings);
  const bindings = new Map([
    ...known.bindings,
    ...own.map((it) => [it.metadata.name, it] as const),
  ]);
  const templates = given<ResourceClaimTemplate>(resourceClaimTemplates);

  const { template } = set.spec;
  const name = topologyNameOf(template, [...bindings.keys()]) ?? "";
  const blind =
    known.settings.topologyAware && constraintsOf(template).length > 0 && !bindings.has(name);
  if (blind) {
    warn(
      `${set.metadata.name}: its ClusterTopologyBinding is not in sight, so its gangs show no packing`,
    );
  }
  const topologyAware = known.settings.topologyAware && !blind;
  return {
    settings: { ...known.settings, gangPlacement: false, topologyAware },
    bindings,
    serves: known.serves,
    claimTemplate: (wantedIn, wanted) =>
      templates.find(
        ({ metadata }) =>
          metadata.name === wanted && (metadata.namespace ?? namespace) === wantedIn,
      )?.spec ?? known.claimTemplate(wantedIn, wanted),
  };
}
