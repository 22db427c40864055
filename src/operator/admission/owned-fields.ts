/** Which fields of a generated object are the operator's. */
import { canonicalJson, valueAt } from "../../api/json.ts";
import type { KubeObject, Pod, Secret, StringMap } from "../../api/kubernetes/index.ts";
import { Annotation, gangGate, Label } from "../../api/labels.ts";
import { backends } from "../../backends/index.ts";

/** By kind. `spec.replicas` is not among them: it is the user's, through `/scale` or not. */
const ownedFields: Readonly<Record<string, readonly string[]>> = {
  PodClique: [
    "spec.roleName",
    "spec.minAvailable",
    "spec.startsAfter",
    "spec.autoScalingConfig",
    "spec.podSpec",
  ],
  PodCliqueScalingGroup: ["spec.minAvailable", "spec.cliqueNames"],
  PodGang: [
    "spec.podgroups",
    "spec.priorityClassName",
    "spec.topologyConstraint",
    "spec.topologyConstraintGroupConfigs",
  ],
  Service: [
    "spec.type",
    "spec.clusterIP",
    "spec.selector",
    "spec.ports",
    "spec.publishNotReadyAddresses",
  ],
  HorizontalPodAutoscaler: [
    "spec.scaleTargetRef",
    "spec.minReplicas",
    "spec.maxReplicas",
    "spec.metrics",
  ],
  PodDisruptionBudget: ["spec.selector", "spec.minAvailable", "spec.maxUnavailable"],
  ControllerRevision: ["data", "revision"],
  ServiceAccount: ["automountServiceAccountToken"],
  Role: ["rules"],
  RoleBinding: ["roleRef", "subjects"],
};

const schedulerMetadata = Object.values(backends).map((backend) => backend.podMetadata("", ""));

const ownedKeys = {
  labels: new Set<string>([
    ...Object.values(Label),
    ...schedulerMetadata.flatMap(({ labels }) => Object.keys(labels)),
  ]),
  annotations: new Set<string>([
    ...Object.values(Annotation),
    ...schedulerMetadata.flatMap(({ annotations }) => Object.keys(annotations)),
    "kubernetes.io/service-account.name",
  ]),
};

/** The paths of the operator's fields that differ between the two. */
export function ownedChanges(kind: string, before: KubeObject, after: KubeObject): string[] {
  const differs = <T extends KubeObject>(read: (object: T) => unknown): boolean =>
    canonicalJson(read(before as T)) !== canonicalJson(read(after as T));
  const changes = [
    ...changedKeys("labels", before, after),
    ...changedKeys("annotations", before, after),
    ...(ownedFields[kind] ?? []).filter((path) =>
      differs((object) => valueAt(object, path.split("."))),
    ),
  ];
  if (differs(({ metadata }) => metadata.ownerReferences?.find((owner) => owner.controller))) {
    changes.push("metadata.ownerReferences");
  }
  if (kind === "Pod" && differs(hasGate)) changes.push(`spec.schedulingGates[${gangGate}]`);
  if (kind === "Pod" && differs(imagesOf)) changes.push("the images");
  // Kubernetes fills the token in once.
  if (kind === "Secret" && tokenOf(before) && differs(tokenOf)) changes.push("data.token");
  return changes;
}

function changedKeys(
  map: "labels" | "annotations",
  before: KubeObject,
  after: KubeObject,
): string[] {
  const [was, is]: StringMap[] = [before, after].map(({ metadata }) => metadata[map] ?? {});
  // Keys copied from the set are listed as `label:<key>` and `annotation:<key>`.
  const copied = new Set(before.metadata.annotations?.[Annotation.copiedKeys]?.split(","));
  return Object.keys({ ...was, ...is })
    .filter((key) => was?.[key] !== is?.[key])
    .filter((key) => ownedKeys[map].has(key) || copied.has(`${map.slice(0, -1)}:${key}`))
    .map((key) => `metadata.${map}[${key}]`);
}

function hasGate({ spec }: Pod): boolean {
  return spec?.schedulingGates?.some((gate) => gate.name === gangGate) ?? false;
}

function imagesOf({ spec }: Pod): unknown {
  return [...(spec?.initContainers ?? []), ...(spec?.containers ?? [])].map(({ image }) => image);
}

function tokenOf({ data }: Secret): string | undefined {
  return data?.token;
}
