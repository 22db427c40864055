/** Every label, annotation, gate and finalizer that Coppice reads or writes. */
import type { StringMap } from "./kubernetes/resource.ts";

export const Label = {
  managedBy: "app.kubernetes.io/managed-by",
  partOf: "app.kubernetes.io/part-of",
  name: "app.kubernetes.io/name",
  component: "app.kubernetes.io/component",
  replicaIndex: "grove.io/podcliqueset-replica-index",
  group: "grove.io/podcliquescalinggroup",
  groupReplicaIndex: "grove.io/podcliquescalinggroup-replica-index",
  groupPodIndex: "grove.io/podcliquescalinggroup-pod-index",
  clique: "grove.io/podclique",
  podIndex: "grove.io/podclique-pod-index",
  gang: "grove.io/podgang",
  baseGang: "grove.io/base-podgang",
  templateHash: "grove.io/pod-template-hash",
  /** On pods: the generation hash of the set's revision that they serve, the same in every role. */
  routingRevision: "grove.io/routing-revision",
  schedulerName: "grove.io/scheduler-name",
  mnnvlGroup: "grove.io/mnnvl-group",
  /** On one pod of each set replica, so that an autoscaler of the set counts replicas. */
  representative: "coppice.dev/replica-representative",
  /** On a gated pod that only keeps a node's room for a pod that is yet to be made. */
  placeholder: "coppice.dev/placeholder",
  /** On a PersistentVolumeClaim, whoever made it: the set whose pod uses it. */
  volumeOf: "coppice.dev/volume-of",
} as const;

/** On cliques and pods, these are never taken from the user's template. */
export const operatorLabels: ReadonlySet<string> = new Set(
  Object.values(Label).filter((key) => key !== Label.mnnvlGroup),
);

export const Annotation = {
  topologyName: "grove.io/topology-name",
  groupPodIndexOffset: "grove.io/podcliquescalinggroup-pod-index-offset",
  mnnvlGroup: "grove.io/mnnvl-group",
  disableProtection: "grove.io/disable-managed-resource-protection",
  /** Which labels and annotations were copied from the set, so that removals can follow. */
  copiedKeys: "coppice.dev/copied-keys",
  /** The template's `replicas` when the child last followed it: for a member, its revision's. */
  templateReplicas: "coppice.dev/template-replicas",
  /** On a set or a group: the indices of its replicas, such as `0,2-5`, unless they are the first. */
  replicaIndices: "coppice.dev/replica-indices",
  /** Beside that on a group: which of them are in the base gang. */
  baseIndices: "coppice.dev/base-replica-indices",
  /** On a pod that has changed gangs: its gang. Any other change of that label is undone. */
  movedTo: "coppice.dev/moved-to",
  /** On a standalone clique or a group: the layout of its set replica, unless that is the set's first. */
  layout: "coppice.dev/layout",
  /** Beside it, until the replica's new roles serve and its removed ones are gone. */
  previousLayout: "coppice.dev/previous-layout",
  /** Rises when a unit must restart as a whole. Pods that carry a lower one are replaced. */
  incarnation: "coppice.dev/incarnation",
  /** Present if the incarnation is this PodClique's alone, not its replica's. */
  restartsAlone: "coppice.dev/restarts-alone",
  /** How many gang terminations came in close succession. */
  recycles: "coppice.dev/recycles",
  /** How often a restart policy has restarted the replica, as JSON. */
  restarts: "coppice.dev/restarts",
  /** On the gang of a coherent step: the generation hash that the step rolls out. */
  step: "coppice.dev/step",
  /** On a gang: which pods the gang scheduler last released together. */
  placement: "coppice.dev/placement",
  /** On a gang: the generation hash for whose required domains its set replica has found room. */
  domainsFound: "coppice.dev/domains-found",
  /** On a placeholder: the pod whose room it keeps. */
  placeholderFor: "coppice.dev/placeholder-for",
  /** On a gated pod: the keys that the gang scheduler added to its `nodeSelector`, with commas. */
  domainKeys: "coppice.dev/domain-keys",
  /** On a pod of a Kueue set, and on a Workload that replaces another: the name and UID of the first. */
  workload: "coppice.dev/workload",
  /** On a Workload: `minimum`, `update`, or the PodClique whose further pods it is for. */
  requestedFor: "coppice.dev/requested-for",
  /** On a Workload whose podSets are not named after one PodClique each: how many pods each of those has. */
  podSetCliques: "coppice.dev/podset-cliques",
  /** On a PersistentVolumeClaim: the UID of the PodClique that uses it. */
  claimedBy: "coppice.dev/claimed-by",
  /** On a PersistentVolumeClaim: `Delete`, while that is its clique's `whenScaled`. */
  whenScaled: "coppice.dev/when-scaled",
  /** On an operator's ClusterRoleBinding: where its Lease is, if not beside its account. */
  leaseNamespace: "coppice.dev/lease-namespace",
  /** On a set: the omitted fields that take v1beta1's defaults, such as `router.minReplicas`. */
  v1beta1Defaults: "coppice.dev/v1beta1-defaults",
  /** Set on a clique's template to roll its pods without changing them. */
  restartedAt: "coppice.dev/restarted-at",
} as const;

/** Users set it on pods. Scale-in takes the cheaper of two that are equally healthy. */
export const deletionCostAnnotation = "controller.kubernetes.io/pod-deletion-cost";

/**
 * On a clique or a group: restart the replica that it is part of. Users write it, so it is not in
 * `Annotation`, which the authorizer guards.
 */
export const restartRequest = "coppice.dev/restart-requested";

/** On pods: whether a node autoscaler may evict them to remove their node. */
export const AutoscalerAnnotation = {
  safeToEvict: "cluster-autoscaler.kubernetes.io/safe-to-evict",
  doNotDisrupt: "karpenter.sh/do-not-disrupt",
} as const;

export function hasAutoscalerAnnotation(annotations: StringMap = {}): boolean {
  const { safeToEvict, doNotDisrupt } = AutoscalerAnnotation;
  return safeToEvict in annotations || doNotDisrupt in annotations;
}

export const Component = {
  standaloneClique: "pcs-podclique",
  group: "pcs-podcliquescalinggroup",
  memberClique: "pcsg-podclique",
  gang: "podgang",
  workload: "workload",
  service: "pcs-headless-service",
  autoscaler: "pcs-hpa",
  disruptionBudget: "pcs-pdb",
  revision: "pcs-revision",
  serviceAccount: "pod-service-account",
  role: "pod-role",
  roleBinding: "pod-role-binding",
  tokenSecret: "pod-sa-token-secret",
  claim: "resource-claim",
  volumeClaim: "volume-claim",
  computeDomain: "pcs-computedomain",
} as const;

export const Finalizer = {
  set: "grove.io/podcliqueset.grove.io",
  group: "grove.io/podcliquescalinggroup.grove.io",
  clique: "grove.io/podclique.grove.io",
  computeDomain: "grove.io/computedomain-finalizer",
} as const;

/** Grove's value, which users' selectors and webhook configurations already name. */
export const managerName = "grove-operator";
export const managedSelector = `${Label.managedBy}=${managerName}`;
export const lastAppliedAnnotation = "kubectl.kubernetes.io/last-applied-configuration";
export const gangGate = "grove.io/podgang-pending-creation";
/** In each container's environment: the name of its set. */
export const setVariable = "GROVE_PCS_NAME";

/** The labels on everything that belongs to a set. */
export function setLabels(set: string): Record<string, string> {
  return { [Label.managedBy]: managerName, [Label.partOf]: set };
}

export function childLabels(set: string, component: string, name: string): Record<string, string> {
  return {
    [Label.component]: component,
    ...setLabels(set),
    [Label.name]: name.replaceAll(":", "-"),
  };
}

export function selectorOf(labels: Readonly<Record<string, string>>): string {
  return Object.entries(labels)
    .map(([key, value]) => `${key}=${value}`)
    .join(",");
}

/** The value of `Annotation.copiedKeys`. */
export function listKeys(copied: {
  readonly labels?: StringMap;
  readonly annotations?: StringMap;
}): string {
  const keys = [
    ...Object.keys(copied.labels ?? {}).map((key) => `label:${key}`),
    ...Object.keys(copied.annotations ?? {}).map((key) => `annotation:${key}`),
  ];
  return keys.sort().join(",");
}

/** The value of a label or an annotation that holds an index or a count. */
export function wholeNumber(text: string | undefined): number | undefined {
  return text !== undefined && /^\d{1,15}$/.test(text) ? Number(text) : undefined;
}
