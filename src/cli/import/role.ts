/** What the spec of a LeaderWorkerSet comes to: one scaling group, with its members. */
import type { CliqueTemplate, GroupTemplate, RollingUpdate } from "../../api/index.ts";
import type { JsonObject } from "../../api/json.ts";
import type { StringMap } from "../../api/kubernetes/resource.ts";
import { Annotation } from "../../api/labels.ts";
import { lwsPrefix } from "./labels.ts";
import { type Member, membersOf } from "./members.ts";
import type { Notes } from "./notes.ts";
import { at, derived, type Origin, traced } from "./origins.ts";
import { type GroupSpec, leaveOut, type Marks } from "./schemas.ts";
import type { Domain } from "./topology.ts";

export interface RoleIdentity {
  /** Only a DisaggregatedSet's have one. */
  readonly name?: string;
  /** What LWS gave to all its pods. */
  readonly labels: StringMap;
  /** What an autoscaler called it. */
  readonly scaleTarget: { readonly kind: string; readonly name: string };
}

export interface Role extends RoleIdentity {
  readonly marks: Marks | undefined;
  readonly group: Omit<GroupTemplate, "name" | "cliqueNames">;
  readonly members: readonly Member[];
  readonly claims: Pick<
    CliqueTemplate,
    "volumeClaimTemplates" | "persistentVolumeClaimRetentionPolicy"
  >;
  readonly leaderFirst: boolean;
  readonly servicePerGroup: boolean;
  /** What each group has to itself, and each subgroup. */
  readonly domain: Domain | undefined;
  readonly subgroupDomain: Domain | undefined;
}

const Setting = {
  topology: `${lwsPrefix}exclusive-topology`,
  subgroupTopology: `${lwsPrefix}subgroup-exclusive-topology`,
  afterStart: `${lwsPrefix}experimental-recreate-group-after-start`,
  computeDomain: `${lwsPrefix}auto-compute-domain`,
} as const;

/** Whether `readRole` reads this annotation. */
export function isSetting(key: string): boolean {
  return Object.values(Setting).some((it) => it === key);
}

export function readRole(
  spec: GroupSpec,
  marks: Marks | undefined,
  identity: RoleIdentity,
  notes: Notes,
): Role {
  const { replicas = 1, startupPolicy, networkConfig, rolloutStrategy, ...others } = spec;
  const { leaderWorkerTemplate: template, ...policies } = others;
  const { restartPolicy, maxGroupRestarts, restartBackoff, ...pods } = template;
  const { volumeClaimTemplates, persistentVolumeClaimRetentionPolicy, ...shape } = pods;
  const members = membersOf(shape, notes);
  notePolicies(policies, notes);
  if (restartBackoff) {
    const message = "is left out, since restarts always back off, from 10 s to 5 min; remove it";
    notes.warn(at(template, "restartBackoff"), message);
  }
  if (volumeClaimTemplates?.length) {
    notes.warn(
      at(template, "volumeClaimTemplates"),
      "is kept, but the claims get new names and start empty; if the old ones hold data that you need, copy it or rebind their volumes",
    );
  }

  // LWS copies these to pods and reads them there, so they work on a template too.
  const holders = [marks, ...members.map((it) => it.template.metadata)];
  const setting = (key: string): Domain | undefined => {
    const holder = holders.find((it) => it?.annotations?.[key] !== undefined)?.annotations;
    return holder && { key: holder[key] ?? "", origin: at(holder, key) };
  };
  const group = derived(
    {
      annotations: computeDomainOf(setting(Setting.computeDomain), identity, notes),
      replicas,
      minAvailable: 1,
      restartPolicy: restartPolicyOf(restartPolicy, setting(Setting.afterStart) !== undefined),
      maxGroupRestarts,
      rollingUpdate: rolloutStrategy && rollingUpdateOf(rolloutStrategy, notes),
    },
    at(spec),
    {
      replicas: at(spec, "replicas"),
      restartPolicy: at(template, "restartPolicy"),
      maxGroupRestarts: at(template, "maxGroupRestarts"),
    },
  );
  const subgroupDomain = setting(Setting.subgroupTopology);
  if (subgroupDomain && !shape.subGroupPolicy) {
    notes.fail(subgroupDomain.origin, "needs a subGroupPolicy; add one, or remove this");
  }
  const leaderFirst = startupPolicy === "LeaderReady" && members.length > 1;
  if (leaderFirst) noteEarlyInit(members, at(spec, "startupPolicy"), notes);
  return {
    ...identity,
    marks,
    group,
    members,
    claims: { volumeClaimTemplates, persistentVolumeClaimRetentionPolicy } as Role["claims"],
    leaderFirst,
    servicePerGroup: networkConfig !== undefined && hasServicePerGroup(networkConfig, notes),
    domain: setting(Setting.topology),
    subgroupDomain,
  };
}

/** LWS recreates groups unless told not to, and a set only if told to. */
function restartPolicyOf(
  policy: GroupSpec["leaderWorkerTemplate"]["restartPolicy"] = "RecreateGroupOnPodRestart",
  afterStart: boolean,
): GroupTemplate["restartPolicy"] {
  if (policy === "None" || policy === "Default") return "None";
  return afterStart ? "RecreateGroupAfterStart" : policy;
}

function rollingUpdateOf(
  strategy: NonNullable<GroupSpec["rolloutStrategy"]>,
  notes: Notes,
): RollingUpdate | undefined {
  const { type: _onlyOne, rollingUpdateConfiguration: given, ...unknown } = strategy;
  leaveOut(unknown, notes);
  if (!given) return undefined;
  const { maxUnavailable, maxSurge, partition, ...more } = given;
  leaveOut(more, notes);
  return traced({ maxUnavailable, maxSurge, partition: partition || undefined }, at(given));
}

function hasServicePerGroup(
  config: NonNullable<GroupSpec["networkConfig"]>,
  notes: Notes,
): boolean {
  const { subdomainPolicy, ...unknown } = config;
  leaveOut(unknown, notes);
  if (subdomainPolicy !== "UniquePerReplica") return false;
  notes.warn(
    at(config, "subdomainPolicy"),
    "is left out: the groups share one headless Service. If clients look up a group by its Service, write one that selects it",
  );
  return true;
}

function computeDomainOf(
  setting: Domain | undefined,
  { name = "group" }: RoleIdentity,
  notes: Notes,
): StringMap | undefined {
  if (setting?.key !== "enabled") return undefined;
  const message = `becomes ${Annotation.mnnvlGroup}, whose one ComputeDomain serves all the groups; turn on the operator's network.autoMNNVLEnabled`;
  notes.warn(setting.origin, message);
  return derived({ [Annotation.mnnvlGroup]: name }, setting.origin);
}

function noteEarlyInit(members: readonly Member[], origin: Origin, notes: Notes): void {
  if (!members.some((it) => !it.isLeader && it.template.spec.initContainers?.length)) return;
  notes.warn(
    origin,
    "is kept, but the workers' init containers now run before the leader is Ready; if they need it, make them retry",
  );
}

type Policies = Pick<
  GroupSpec,
  "groupIdentity" | "groupReplacementPolicy" | "podTerminationPolicy" | "scheduling"
>;

/** A set has one way of doing each of these. */
function notePolicies(policies: Policies, notes: Notes): void {
  const { groupIdentity, groupReplacementPolicy, ...others } = policies;
  const { podTerminationPolicy, scheduling, ...unknown } = others;
  leaveOut(unknown, notes);
  const note = (field: keyof Policies, instead: string): void =>
    notes.warn(at(policies, field), `is left out: ${instead}`);
  if (groupIdentity === "Hash") {
    note("groupIdentity", "groups are numbered, and the least healthy still scale in first");
  }
  if (groupReplacementPolicy === "Immediate") {
    note("groupReplacementPolicy", "for new groups that start before old ones go, set maxSurge");
  }
  if (podTerminationPolicy === "Sequential") {
    const fix = "if workers must outlive their leader, give them a preStop hook";
    note("podTerminationPolicy", `a group's pods stop together; ${fix}`);
  }
  if (scheduling && !isGangPerGroup(scheduling)) {
    const fix = "for one gang of several groups, raise the group's minAvailable";
    note("scheduling", `each group is one gang; ${fix}, and for a domain set topologyConstraint`);
  }
}

function isGangPerGroup(scheduling: JsonObject): boolean {
  return ["{}", '{"replica":{}}'].includes(JSON.stringify(scheduling));
}
