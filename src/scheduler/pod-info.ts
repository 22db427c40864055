import type { Pod, PodSpec } from "../api/kubernetes/index.ts";
import type { StringMap } from "../api/kubernetes/resource.ts";
import { Annotation, Label, wholeNumber } from "../api/labels.ts";
import { defaultScheduler } from "../backends/default-scheduler.ts";
import { pickKeys } from "../plan/data/json.ts";
import { podCondition } from "../plan/snapshot/pod-health.ts";
import { isStopped, type PodView } from "../plan/snapshot/views.ts";
import type { Cluster } from "./fit/cluster.ts";
import type { Tenant } from "./fit/shape.ts";
import { keyOf, type Slot, scopeOf } from "./scope.ts";

export const preemptionReason = "PreemptionByScheduler";

/** What the scheduler reads of any pod in the cluster. */
export interface PodInfo extends Tenant {
  readonly name: string;
  readonly uid: string;
  readonly resourceVersion: string;
  readonly createdAt: number;
  /** By our own clock. */
  readonly seenAt: number;
  /** Absent unless the pod is in a set. */
  readonly slot: Slot | undefined;
  /** Its PodGang's key, and its PodClique's name. */
  readonly gang: string | undefined;
  readonly clique: string | undefined;
  /** If it is a placeholder: the pod whose room it keeps. */
  readonly placeholderFor: (Slot & { readonly uid: string }) | undefined;
  readonly priority: number;
  readonly mayPreempt: boolean;
  /** False if a webhook, say, has handed it to another scheduler. */
  readonly forKubeScheduler: boolean;
  readonly gated: boolean;
  readonly hasOtherGates: boolean;
  /** Neither terminating nor finished. */
  readonly live: boolean;
  /** The node that it is bound to, until it has finished. */
  readonly node: string | undefined;
  readonly nominated: string | undefined;
  /** The only node that its affinity allows, as for the pods that f48e4aa released. */
  readonly pinned: string | undefined;
  /** What we added to its node selector. Its shape leaves that out. */
  readonly domain: StringMap | undefined;
  /** Its condition says so: by our mark while it is gated, and by kube-scheduler's word after. */
  readonly unschedulable: { readonly message: string; readonly since: number } | undefined;
  /** When we last wrote its status. */
  readonly touchedAt: number;
  readonly preempted: boolean;
  /** When its termination should be over. */
  readonly deadline: number | undefined;
  /** The node whose kubelet would not run it. */
  readonly rejectedBy: string | undefined;
}

export function podInfoOf(
  pod: Pod,
  view: PodView | undefined,
  previous: PodInfo | undefined,
  { cluster, now }: { readonly cluster: Cluster; readonly now: number },
): PodInfo {
  const { metadata, spec = { containers: [] }, status } = pod;
  const slot = view && (previous?.slot ?? slotOf(view));
  const gated = slot !== undefined && view?.gated === true;
  const finished = isStopped({ phase: status?.phase ?? "" });
  const live = !finished && !metadata.deletionTimestamp;
  const pending = live && !spec.nodeName;
  const added = slot && pending && metadata.annotations?.[Annotation.domainKeys]?.split(",");
  const own = added && {
    ...spec,
    nodeSelector: pickKeys(spec.nodeSelector, (key) => !added.includes(key)),
  };
  const tenant = cluster.tenantOf(own ? { ...pod, spec: own } : pod, previous);
  const nominated = (pending && status?.nominatedNodeName) || undefined;
  const scheduling = podCondition(pod, "PodScheduled");
  const disruption = podCondition(pod, "DisruptionTarget");
  const unchanged = previous?.nominated === nominated && previous?.gated === gated;
  const since = (unchanged && previous?.unschedulable?.since) || now;
  // Deleting the mirror of a static pod frees nothing.
  const isStatic = metadata.annotations?.["kubernetes.io/config.mirror"] !== undefined;
  return {
    shape: tenant.shape,
    namespace: tenant.namespace,
    labels: tenant.labels,
    terminating: tenant.terminating,
    volumeClaims: tenant.volumeClaims,
    deviceClaims: tenant.deviceClaims,
    name: metadata.name,
    uid: metadata.uid ?? "",
    resourceVersion: metadata.resourceVersion ?? "",
    createdAt: Date.parse(metadata.creationTimestamp ?? "") || 0,
    seenAt: previous?.seenAt ?? now,
    slot,
    gang: slot && view ? keyOf(view.namespace, view.gang) : undefined,
    clique: view?.clique,
    placeholderFor: previous?.placeholderFor ?? placeholderOf(pod),
    priority: isStatic ? Infinity : (spec.priority ?? 0),
    mayPreempt: spec.preemptionPolicy !== "Never",
    forKubeScheduler: isForKubeScheduler(spec),
    gated,
    hasOtherGates: (view?.gates.length ?? 0) > Number(gated),
    live,
    node: finished ? undefined : spec.nodeName || undefined,
    nominated,
    pinned: slot && pending ? pinnedNode(spec) : undefined,
    domain: added ? pickKeys(spec.nodeSelector, (key) => added.includes(key)) : undefined,
    unschedulable:
      pending && scheduling?.reason === "Unschedulable"
        ? { message: scheduling.message ?? "", since }
        : undefined,
    touchedAt: Date.parse(scheduling?.lastProbeTime ?? "") || 0,
    preempted: disruption?.status === "True" && disruption.reason === preemptionReason,
    deadline: metadata.deletionTimestamp ? Date.parse(metadata.deletionTimestamp) : undefined,
    rejectedBy:
      finished && status?.message?.startsWith("Pod was rejected") ? spec.nodeName : undefined,
  };
}

function slotOf({ namespace, set, address, index }: PodView): Slot | undefined {
  return set && address ? { scope: scopeOf(keyOf(namespace, set), address), index } : undefined;
}

/** GKE renames the scheduler of pods to choose a profile of kube-scheduler. */
function isForKubeScheduler({ schedulerName = defaultScheduler.name }: PodSpec): boolean {
  return schedulerName === defaultScheduler.name || schedulerName.startsWith("gke.io/");
}

/** A placeholder's annotation: the pod's UID, its index, and its clique's key within the namespace. */
export function describeSlot({ uid, namespace }: PodInfo, { scope, index }: Slot): string {
  return [uid, index, scope.clique.slice(namespace.length + 1)].join("/");
}

function placeholderOf({ metadata, spec }: Pod): PodInfo["placeholderFor"] {
  if (!metadata.labels?.[Label.placeholder] || !spec?.schedulingGates?.length) return undefined;
  const text = metadata.annotations?.[Annotation.placeholderFor] ?? "";
  const [uid = "", index, set = "", replica, ...rest] = text.split("/");
  // If a webhook has stripped the annotation, it stands for no pod of any set, and so is stale.
  const clique = rest.pop() ?? "";
  const [group, groupReplica] = rest;
  if (!clique && !spec.schedulingGates.some(({ name }) => name === Label.placeholder))
    return undefined;
  const address = { replica: Number(replica), group, groupReplica: Number(groupReplica), clique };
  const scope = scopeOf(keyOf(metadata.namespace ?? "", set), address);
  return { uid, scope, index: wholeNumber(index) ?? 0 };
}

function pinnedNode(spec: PodSpec): string | undefined {
  const required = spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution;
  const [node, ...others] = (required?.nodeSelectorTerms ?? []).map((term) => {
    const last = term.matchFields?.at(-1);
    return last?.operator === "In" ? last.values?.[0] : undefined;
  });
  return others.every((other) => other === node) ? node : undefined;
}

/** Released, and turned down by kube-scheduler. */
export function isRefused({ gated, unschedulable }: PodInfo): boolean {
  return !gated && unschedulable !== undefined;
}
