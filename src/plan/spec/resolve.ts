import type { DefaultedClique, DefaultedGroup, DefaultedSet } from "../../api/defaults.ts";
import { computeDomains } from "../../api/index.ts";
import { parseDuration } from "../../api/kubernetes/duration.ts";
import { type LimitRangeItem, persistentVolumeClaims } from "../../api/kubernetes/index.ts";
import { mnnvlGroupOf } from "../../api/mnnvl.ts";
import type { Settings } from "../../api/settings.ts";
import { dependenciesOf } from "../../api/startup.ts";
import type { Backend, StaleGangEviction } from "../../backends/backend.ts";
import { backends } from "../../backends/index.ts";
import type { PlanCache } from "../data/cache.ts";
import { sumOf } from "../data/collections.ts";
import type { RevisionRecord } from "../snapshot/record.ts";
import { type SetShape, shapeOf } from "../snapshot/shape.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import type { BaseView } from "../snapshot/views.ts";
import { type ClaimSource, claimSourcesOf, isAuthorChecked } from "./claim-sources.ts";
import {
  type CliqueRevision,
  memberSizes,
  type PodTemplate,
  recordedTemplate,
  unchangedSince,
} from "./templates.ts";
import { type Topology, topologyOf } from "./topology.ts";

export type Strategy = "RollingRecreate" | "OnDelete" | "Coherent";

/** One clique of the template, with every version of it that pods may be made from. */
export interface Role {
  readonly name: string;
  readonly template: DefaultedClique;
  readonly latest: PodTemplate;
  /** As of the last finished update: what a replica that is held back is built from. */
  readonly stable: CliqueRevision;
  readonly byHash: ReadonlyMap<string, PodTemplate>;
  /** The second of the edit that last changed it, once that is on record. */
  readonly editedAt: number | undefined;
  /** The roles that it starts after. */
  readonly dependencies: readonly string[];
  /** Some role starts after it. */
  readonly awaited: boolean;
  readonly mnnvlGroup: string | undefined;
}

export interface GroupRole {
  readonly name: string;
  readonly template: DefaultedGroup;
  readonly members: readonly Role[];
  /** Pods in one replica, by the template. */
  readonly pods: number;
}

/**
 * All that the parts of a plan know about their set. It keeps its identity until the user edits
 * the set, which is what lets them be remembered.
 */
export interface ResolvedSpec {
  /** The one that it is kept in. */
  readonly cache: PlanCache;
  readonly name: string;
  readonly owner: BaseView;
  readonly set: DefaultedSet;
  /** The set can't be acted on: pods are kept running, and nothing else changes. */
  readonly frozen: boolean;
  readonly generationHash: string;
  /** The revisions of its template, of its last finished update, and all on record, newest first. */
  readonly latest: RevisionRecord;
  readonly current: RevisionRecord;
  readonly records: readonly RevisionRecord[];
  /** The second in which the set's status recorded the edit that made this template, if it has. */
  readonly editedAt: number | undefined;
  readonly strategy: Strategy;
  readonly terminationDelay: number;
  readonly shape: SetShape;
  readonly roles: ReadonlyMap<string, Role>;
  readonly standalone: readonly Role[];
  readonly groups: readonly GroupRole[];
  readonly claims: ReadonlyMap<string, ClaimSource>;
  readonly limitRanges: readonly LimitRangeItem[];
  readonly topology: Topology;
  readonly settings: Settings;
  readonly backend: Backend;
  readonly staleGangEviction: StaleGangEviction | undefined;
  /** Whether Coppice places the gangs itself. */
  readonly builtInPlacement: boolean;
  /** Whether anything enforces gangs, which makes the gate worth its write. */
  readonly gangsEnforced: boolean;
  /** What the cluster lacks for new pods to be made or released. */
  readonly blockedBy: string | undefined;
  /** Whether its scheduler's objects can be made, and whether any ComputeDomains that it needs can. */
  readonly makesGangObjects: boolean;
  readonly makesDomains: boolean;
  /** The operator has the right to see PersistentVolumeClaims, or the set needs none. */
  readonly makesVolumeClaims: boolean;
  /** The API server refuses a claim or a ComputeDomain, as a quota would. */
  readonly devicesRefused: boolean;
  /** How long a new child's first status waits for something worth reporting. */
  readonly firstStatusDelay: number;
}

/** The longest that a new object goes without a status, once work on it has begun. */
export const longestFirstStatusDelay = 60_000;

const deviceRefusals = new Set([
  "ERR_CREATE_RESOURCECLAIM",
  "ERR_CREATE_COMPUTEDOMAIN",
  "ERR_CREATE_PERSISTENTVOLUMECLAIM",
]);

export function resolveSpec(
  snapshot: Snapshot,
  cache: PlanCache,
  set: DefaultedSet,
  record: RevisionRecord,
  frozen: boolean,
): ResolvedSpec {
  const { environment } = snapshot;
  const { template, updateStrategy } = set.spec;
  const holdsBack = updateStrategy?.paused || updateStrategy?.partition;
  const { currentRevision } = snapshot.set.status ?? {};
  const current = snapshot.revisions.find((it) => it.name === currentRevision)?.record ?? record;
  const stable = holdsBack ? current : record;
  const topology = topologyOf(template, environment);
  const claims = claimSourcesOf(set, environment, isAuthorChecked(snapshot));
  const backend = backends[record.scheduler];
  const unschedulable = schedulerProblem(snapshot, backend);
  const usesMnnvl = template.cliques.some((clique) => mnnvlGroupOf(set, clique));
  const makesDomains = !usesMnnvl || environment.serves(computeDomains);
  const devicesRefused = deviceRefusals.has(snapshot.set.notes?.failure?.code ?? "");
  const volumesProblem = volumeProblem(snapshot, set);
  const blockedBy = unschedulable ?? volumesProblem ?? deviceProblem(makesDomains, claims);
  const { currentGenerationHash, updateProgress } = snapshot.set.status ?? {};
  const edit = currentGenerationHash === record.generationHash ? updateProgress : undefined;
  const editedAt = Date.parse(edit?.updateStartedAt ?? "") || undefined;
  const inputs = [record, current, frozen, editedAt, topology.name, topology.binding, blockedBy];

  const { staleGangEviction } = environment;
  const limitRanges = environment.limitRanges?.(snapshot.set.namespace);
  const claimSpecs = [...claims.values()].map((it) => it.spec);
  return cache.memo(
    "resolvedSpec",
    set,
    [...inputs, ...claimSpecs, staleGangEviction, makesDomains, devicesRefused, limitRanges],
    () => {
      const records = snapshot.revisions.flatMap((revision) => revision.record ?? []);
      const roles = new Map(
        template.cliques.map((it) => [
          it.name,
          {
            ...roleOf(set, it, record, stable, records),
            editedAt: unchangedSince(it.name, snapshot.revisions) ?? editedAt,
          },
        ]),
      );
      const rolesNamed = (names: readonly string[]): Role[] =>
        names.flatMap((n) => roles.get(n) ?? []);
      const shape = shapeOf(set.metadata.name, record.template, record.firstScaled);
      const standalone = rolesNamed(shape.standalone);
      const groups = (template.podCliqueScalingGroups ?? []).map((group): GroupRole => {
        const members = rolesNamed(group.cliqueNames);
        return { name: group.name, template: group, members, pods: podsOf(members) };
      });
      const podsPerReplica =
        podsOf(standalone) + sumOf(groups, (it) => it.pods * it.template.replicas);
      const { settings } = environment;
      const builtInPlacement = settings.gangPlacement && backend.name === "default-scheduler";
      return {
        cache,
        name: set.metadata.name,
        owner: snapshot.set,
        set,
        frozen,
        generationHash: record.generationHash,
        latest: record,
        current,
        records,
        editedAt,
        strategy: updateStrategy?.type ?? "RollingRecreate",
        terminationDelay: parseDuration(template.terminationDelay) ?? Infinity,
        shape,
        roles,
        standalone,
        groups,
        claims,
        limitRanges: limitRanges ?? [],
        topology,
        settings,
        backend,
        staleGangEviction,
        builtInPlacement,
        gangsEnforced: builtInPlacement || backend.enforcesGangs,
        blockedBy,
        makesGangObjects: unschedulable === undefined,
        makesDomains,
        makesVolumeClaims: volumesProblem === undefined,
        devicesRefused,
        firstStatusDelay: firstStatusDelayFor(podsPerReplica * set.spec.replicas),
      };
    },
  );
}

function podsOf(roles: readonly Role[]): number {
  return sumOf(roles, (role) => role.template.spec.replicas);
}

/** A large set's pods queue at the scheduler for longer, and its passing states cost more. */
function firstStatusDelayFor(pods: number): number {
  return Math.min(Math.max(500, pods * 20), longestFirstStatusDelay);
}

function roleOf(
  set: DefaultedSet,
  clique: DefaultedClique,
  record: RevisionRecord,
  stable: RevisionRecord,
  records: readonly RevisionRecord[],
): Omit<Role, "editedAt"> {
  const { name } = clique;
  const latest = recordedTemplate(record, name);
  if (!latest) throw new Error(`revision ${record.generationHash} lacks the clique ${name}`);
  const versions = [...records.flatMap((it) => recordedTemplate(it, name) ?? []), latest];
  const byHash = new Map(versions.map((version) => [version.hash, version]));
  return {
    name,
    template: clique,
    latest,
    stable: revisionIn(stable, { template: clique, latest, byHash }),
    byHash,
    dependencies: dependenciesOf(set, clique),
    awaited: set.spec.template.cliques.some((other) => dependenciesOf(set, other).includes(name)),
    mnnvlGroup: mnnvlGroupOf(set, clique),
  };
}

/** What a revision says of a role, or the latest if it does not have it. */
export function revisionIn(
  record: RevisionRecord,
  { template, latest, byHash }: Pick<Role, "template" | "latest" | "byHash">,
): CliqueRevision {
  return {
    template: byHash.get(record.cliqueHashes[template.name] ?? "") ?? latest,
    size: memberSizes(record.template)[template.name] ?? template.spec,
  };
}

function schedulerProblem({ environment }: Snapshot, backend: Backend): string | undefined {
  const { settings } = environment;
  if (!settings.schedulers.includes(backend.name)) {
    return `its scheduler, ${backend.name}, is not among the operator's scheduler.profiles`;
  }
  const gangKind = backend.gangObjects?.resource;
  if (gangKind && !environment.serves(gangKind)) {
    return `the cluster does not serve ${gangKind.apiVersion} ${gangKind.kind}: install ${backend.name}`;
  }
  return undefined;
}

function volumeProblem({ environment }: Snapshot, { spec }: DefaultedSet): string | undefined {
  const needsClaims = spec.template.cliques.some((it) => it.volumeClaimTemplates?.length);
  if (!needsClaims || environment.serves(persistentVolumeClaims)) return undefined;
  return "volumeClaimTemplates need the operator to get, list, watch, create, patch and delete persistentvolumeclaims: add that to its ClusterRole";
}

function deviceProblem(
  makesDomains: boolean,
  claims: ReadonlyMap<string, ClaimSource>,
): string | undefined {
  if (!makesDomains) {
    return "MNNVL needs the operator's network.autoMNNVLEnabled and NVIDIA's DRA driver";
  }
  return [...claims.values()].find((source) => source.problem)?.problem;
}
