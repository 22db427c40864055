import type { DefaultedClique, DefaultedGroup, DefaultedSet } from "../../api/defaults.ts";
import { computeDomains } from "../../api/index.ts";
import { parseDuration } from "../../api/kubernetes/duration.ts";
import { type LimitRangeItem, persistentVolumeClaims } from "../../api/kubernetes/index.ts";
import { workloads } from "../../api/kueue.ts";
import { mnnvlGroupOf } from "../../api/mnnvl.ts";
import type { Settings } from "../../api/settings.ts";
import { constraintsOf } from "../../api/topology.ts";
import type { Backend, KaiPriorities, StaleGangEviction } from "../../backends/backend.ts";
import { backendFor } from "../../backends/index.ts";
import type { PlanCache } from "../data/cache.ts";
import { sumOf } from "../data/collections.ts";
import type { RevisionRecord } from "../snapshot/record.ts";
import { type SetShape, shapeAcross } from "../snapshot/shape.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import type { BaseView } from "../snapshot/views.ts";
import { type ClaimSource, claimSourcesOf, isAuthorChecked } from "./claim-sources.ts";
import { type Layouts, layoutsOf } from "./layouts.ts";
import { type ResolvedQuota, resolveQuota } from "./quota.ts";
import { type RetentionPolicy, retentionOfRemoved } from "./removed-retention.ts";
import { type FormerGroup, podsOf, rolesOf } from "./roles.ts";
import {
  type CliqueRevision,
  hasVolumeClaims,
  type PodTemplate,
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
  /** Each `minAvailable` that it has on record. */
  readonly minimums: ReadonlySet<number>;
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
  /** By the `versionKey` of any of their members. */
  readonly former: ReadonlyMap<string, FormerGroup>;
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
  readonly layouts: Layouts;
  /** In the copy for set replicas that still run a former layout: its name. */
  readonly formerLayout?: string | undefined;
  readonly claims: ReadonlyMap<string, ClaimSource>;
  /** By clique, for those that have left the template: what their new volume claims get. */
  readonly removedRetention: ReadonlyMap<string, RetentionPolicy>;
  readonly limitRanges: readonly LimitRangeItem[];
  readonly topology: Topology;
  readonly settings: Settings;
  readonly backend: Backend;
  readonly staleGangEviction: StaleGangEviction | undefined;
  readonly kaiPriorities: KaiPriorities | undefined;
  /** Present if its pods need quota from Kueue. */
  readonly quota: ResolvedQuota | undefined;
  /** Whether Coppice places the gangs itself. */
  readonly builtInPlacement: boolean;
  /** Its scheduler holds a new pod to the domain of all that run, so a new required one can't be rolled out. */
  readonly repacksWhole: boolean;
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
  // Constraints that were removed hold until their pods are replaced.
  const constrained = constraintsOf(template).length > 0 ? template : current.template;
  const topology = topologyOf(constrained, environment);
  const claims = claimSourcesOf(set, environment, isAuthorChecked(snapshot));
  const profile = backendFor(record.scheduler, environment.settings);
  const backend = profile.forSet?.(set) ?? profile;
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
  // A new PriorityClass is no reason to plan the other sets again.
  const kaiPriorities = backend.gangObjects && environment.kaiPriorities;
  const limitRanges = environment.limitRanges?.(snapshot.set.namespace);
  const quotaClasses = backend.name === "kueue" ? environment.quotaClasses : undefined;
  const claimSpecs = [...claims.values()].map((it) => it.spec);
  const removedRetention = retentionOfRemoved(snapshot, cache, set);
  const records = snapshot.revisions.flatMap((revision) => revision.record ?? []);
  return cache.memo(
    "resolvedSpec",
    set,
    [
      ...inputs,
      ...claimSpecs,
      ...records,
      staleGangEviction,
      kaiPriorities,
      quotaClasses,
      makesDomains,
      devicesRefused,
      limitRanges,
      JSON.stringify([...removedRetention]),
    ],
    () => {
      const history = {
        records,
        stable,
        editedAt: (clique: string) => unchangedSince(clique, snapshot.revisions) ?? editedAt,
      };
      const { roles, standalone, groups } = rolesOf(set, record, history);
      const layouts = layoutsOf(set, record, history);
      const shape = shapeAcross(set.metadata.name, [record, ...records]);
      const formerClaims = layouts.former.flatMap((it) => [
        ...claimSourcesOf(it.set, environment, isAuthorChecked(snapshot)),
      ]);
      const podsPerReplica =
        podsOf(standalone) + sumOf(groups, (it) => it.pods * it.template.replicas);
      const { settings } = environment;
      const binder =
        backend.name === "kueue" ? settings.kueue.underlyingSchedulerName : backend.name;
      const builtInPlacement = settings.gangPlacement && binder === "default-scheduler";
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
        layouts,
        claims: new Map([...formerClaims, ...claims]),
        removedRetention,
        limitRanges: limitRanges ?? [],
        topology,
        settings,
        backend,
        staleGangEviction,
        kaiPriorities,
        quota: quotaClasses && resolveQuota(set, constrained, quotaClasses),
        builtInPlacement,
        repacksWhole: !builtInPlacement && backend.enforcesGangs && backend.name !== "kueue",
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

/** A large set's pods queue at the scheduler for longer, and its passing states cost more. */
function firstStatusDelayFor(pods: number): number {
  return Math.min(Math.max(500, pods * 20), longestFirstStatusDelay);
}

function schedulerProblem({ environment }: Snapshot, backend: Backend): string | undefined {
  const { settings } = environment;
  if (!settings.schedulers.includes(backend.name)) {
    return `its scheduler, ${backend.name}, is not among the operator's scheduler.profiles`;
  }
  const gangKind = backend.name === "kueue" ? workloads : backend.gangObjects?.resource;
  if (gangKind && !environment.serves(gangKind)) {
    return `the cluster does not serve ${gangKind.apiVersion} ${gangKind.kind}: install ${backend.gangObjects?.scheduler ?? backend.name}`;
  }
  return undefined;
}

function volumeProblem({ environment }: Snapshot, { spec }: DefaultedSet): string | undefined {
  const needsClaims = spec.template.cliques.some(hasVolumeClaims);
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
