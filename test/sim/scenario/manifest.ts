import type {
  CliqueTemplate,
  GroupTemplate,
  PodCliqueSet,
  RollingUpdate,
} from "../../../src/api/index.ts";
import type { PodSpec } from "../../../src/api/kubernetes/index.ts";
import type { StringMap } from "../../../src/api/kubernetes/resource.ts";
import type { ComponentDesign, extras, SetDesign } from "./scenario.ts";
import { cliqueWith } from "./volumes.ts";

export const namespace = "sim";
export const foreignGate = "example.com/quota";
export const noteAnnotation = "example.com/note";
export const surroundingsMark = "+in:";
export const gpu = "nvidia.com/gpu";
export const topology = { name: "racks", rackLabel: "example.com/rack" };

/** Tells templates apart by what the user wrote in them, so that no check relies on our hashes. */
export function versionOf(spec: PodSpec, annotations: StringMap | undefined): string {
  const [{ image, args = [] }] = spec.containers;
  return `${image}${args.join("")}${annotations?.[noteAnnotation] ?? ""}`;
}

export function manifestOf(name: string, design: SetDesign): PodCliqueSet {
  const has = (extra: (typeof extras)[number]) => design.extras?.includes(extra) || undefined;
  const resourceSharing = has("claims") && [{ name: "nic", scope: "PerReplica" as const }];
  const scaling = has("autoscaling") && { maxReplicas: 5 };
  const podSpec = {
    // A pod loses its gates, so the argument tells the checks that its template had one.
    containers: [
      {
        name: "main",
        image: "v1",
        args: has("foreign-gate") && ["+gate"],
        resources: { limits: { [gpu]: "1" } },
      },
    ],
    schedulingGates: has("foreign-gate") && [{ name: foreignGate }],
  };
  const clique = (it: ComponentDesign, standalone: boolean): CliqueTemplate => ({
    name: it.name,
    rollingUpdate: it.rollingUpdate,
    resourceSharing,
    spec: {
      roleName: it.name,
      replicas: it.replicas,
      minAvailable: it.minAvailable,
      autoScalingConfig: standalone ? scaling : undefined,
      podSpec,
    },
  });
  const groups = design.components.flatMap(({ members, ...group }): GroupTemplate[] => {
    if (members === undefined) return [];
    const cliqueNames = members.map((member) => member.name);
    return [{ ...group, cliqueNames, scaleConfig: scaling, resourceSharing }];
  });
  const requests = [{ name: "nic", exactly: { deviceClassName: "nic" } }];
  return {
    apiVersion: "grove.io/v1alpha1",
    kind: "PodCliqueSet",
    metadata: { namespace, name, labels: { "kai.scheduler/queue": "default" } },
    spec: {
      replicas: design.replicas,
      updateStrategy: design.strategy,
      revisionHistoryLimit: has("short-history") && 0,
      template: {
        cliques: design.components
          .flatMap((it) => it.members?.map((member) => clique(member, false)) ?? [clique(it, true)])
          .map((it) => cliqueWith(it, design.volumes)),
        podCliqueScalingGroups: groups.length > 0 ? groups : undefined,
        cliqueStartupType: has("startup-order") && "CliqueStartupTypeInOrder",
        priorityClassName: design.priority,
        terminationDelay: design.terminationDelay,
        disruptionBudget: has("disruption-budget") && { maxUnavailable: 1 },
        topologyConstraint: has("rack") && {
          topologyName: topology.name,
          pack: { required: "rack" },
        },
        resourceSharing,
        resourceClaimTemplates: has("claims") && [
          { name: "nic", templateSpec: { spec: { devices: { requests } } } },
        ],
      },
    },
  };
}

/** Drops the parts of each `rollingUpdate` that the set's strategy doesn't allow, as its user must. */
export function withAllowedPaces(set: PodCliqueSet): PodCliqueSet {
  const { template, updateStrategy } = set.spec;
  const allowed = (
    pace: RollingUpdate | undefined,
    minAvailable = 1,
  ): RollingUpdate | undefined => {
    if (pace === undefined || updateStrategy?.type === "OnDelete") return undefined;
    if (updateStrategy?.type !== "Coherent") return pace;
    const tooFew = typeof pace.maxUnavailable === "number" && pace.maxUnavailable < minAvailable;
    return {
      ...pace,
      maxSurge: undefined,
      maxUnavailable: tooFew ? undefined : pace.maxUnavailable,
    };
  };
  const cliques = template.cliques.map((it) => ({
    ...it,
    rollingUpdate: allowed(it.rollingUpdate, it.spec.minAvailable),
  }));
  const podCliqueScalingGroups = template.podCliqueScalingGroups?.map((it) => ({
    ...it,
    rollingUpdate: allowed(it.rollingUpdate, it.minAvailable),
  }));
  return {
    ...set,
    spec: { ...set.spec, template: { ...template, cliques, podCliqueScalingGroups } },
  };
}
