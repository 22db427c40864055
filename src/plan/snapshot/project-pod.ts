import { podCliques } from "../../api/index.ts";
import { gpusOf } from "../../api/kubernetes/gpu-resources.ts";
import { type Pod, pods } from "../../api/kubernetes/index.ts";
import type { StringMap } from "../../api/kubernetes/resource.ts";
import { Kueue } from "../../api/kueue.ts";
import {
  Annotation,
  Component,
  deletionCostAnnotation,
  gangGate,
  hasAutoscalerAnnotation,
  Label,
  managerName,
  setVariable,
  wholeNumber,
} from "../../api/labels.ts";
import { mnnvlClaim } from "../../api/mnnvl.ts";
import { splitName, startupNames } from "../../api/names.ts";
import { defaultScheduler } from "../../backends/default-scheduler.ts";
import { kai } from "../../backends/kai.ts";
import { distinct, sumOf } from "../data/collections.ts";
import { clip } from "../data/text.ts";
import { cliqueAddress } from "./address.ts";
import { describeEnd, lastRestartOf, runsUntil } from "./pod-exits.ts";
import { containerStatusesOf, hasLostNode, healthOf, podCondition } from "./pod-health.ts";
import { baseView } from "./project.ts";
import { type ClaimNames, isStopped, type PodView } from "./views.ts";

const noGates: readonly string[] = [];
const ordinaryWaits = new Set(["ContainerCreating", "PodInitializing"]);

export function projectPod(pod: Pod, previous: PodView | undefined, now: number): PodView {
  const base = baseView(pods, pod, previous, now);
  const labels = pod.metadata.labels ?? {};
  const clique = base.controller?.name ?? labels[Label.clique] ?? "";
  // Unlike the index label, the hostname can't be edited, and every release of Grove set it.
  const hostname = splitName(clique, pod.spec?.hostname ?? "");
  const foreign = base.controller !== undefined && base.controller.kind !== podCliques.kind;
  const gates = pod.spec?.schedulingGates?.map((gate) => gate.name) ?? noGates;
  const readiness = podCondition(pod, "Ready");
  const health = healthOf(pod, previous);
  const ready = readiness?.status === "True";
  const misnamed = hostname?.rest !== "";
  const set = foreign || misnamed ? undefined : (declaredSet(pod, clique) ?? base.set);
  // A pod is still what it was when someone removes or overwrites these.
  const gang =
    gangOf(pod.metadata.annotations?.[Annotation.movedTo], set) ||
    previous?.gang ||
    gangOf(labels[Label.gang], set);
  const labelledHash = hashIn(labels);
  const hash = previous?.hash || labelledHash;
  const stamped = wholeNumber(pod.metadata.annotations?.[Annotation.incarnation]);
  const incarnation = stamped ?? previous?.incarnation ?? 0;
  const address = set ? cliqueAddress(set, clique, labels) : undefined;
  // KAI may run under any name. Only the sets that it schedules act on this.
  const podGroup = kai.gangOfPod?.(pod.metadata);
  const claims = pod.spec?.resourceClaims;
  const claimed = pod.spec?.volumes?.filter((it) => it.persistentVolumeClaim);
  const phase = pod.status?.phase ?? "Pending";
  const nodeName = pod.spec?.nodeName || undefined;
  return {
    resource: base.resource,
    namespace: base.namespace,
    name: base.name,
    uid: base.uid,
    resourceVersion: base.resourceVersion,
    set,
    controller: base.controller,
    otherOwners: base.otherOwners,
    finalizers: base.finalizers,
    terminating: base.terminating,
    createdAt: base.createdAt,
    knownSince: base.knownSince,
    address,
    type: "pod",
    clique,
    index: hostname?.index ?? 0,
    groupPodIndex: wholeNumber(labels[Label.groupPodIndex]),
    hash,
    routing: labels[Label.routingRevision],
    misnamed: misnamed && base.controller?.kind === podCliques.kind,
    mislabelled:
      incarnation !== (stamped ?? 0) ||
      hash !== labelledHash ||
      gang !== labels[Label.gang] ||
      wholeNumber(labels[Label.podIndex]) !== hostname?.index ||
      (set !== undefined && !isSelected(labels, set, clique)),
    unannotated: nodeName !== undefined && !hasAutoscalerAnnotation(pod.metadata.annotations),
    representative: labels[Label.representative] === "true",
    deletionCost: deletionCostOf(pod),
    gang,
    grouped: podGroup !== undefined,
    inWrongGroup: (podGroup ?? gang) !== gang,
    hasOwnClaims: !!claims?.some((it) =>
      it.resourceClaimName?.startsWith(`${pod.spec?.hostname}-`),
    ),
    usesIdentity:
      pod.spec?.serviceAccountName === set ||
      !!pod.spec?.initContainers?.some(({ name }) => name === startupNames.container),
    domain: claims?.find(({ name }) => name === mnnvlClaim)?.resourceClaimTemplateName,
    // Unlike CPU and memory, devices can't be resized.
    gpus: previous?.gpus ?? gpusOf(pod.spec),
    claims: claims?.length ? claimNamesOf(pod) : undefined,
    claimedVolumes: claimed?.length ? claimed.map(({ name }) => name) : undefined,
    incarnation,
    gates,
    gated: gates.includes(gangGate),
    quota: quotaOf(pod),
    phase,
    nodeName,
    scheduled: nodeName !== undefined,
    queued: !nodeName && gates.length === 0 && !base.terminating && awaitsKubeScheduler(pod),
    ready,
    readySince: ready ? Date.parse(readiness.lastTransitionTime ?? "") || 0 : 0,
    stoppedAt: isStopped({ phase }) ? lastChangeOf(pod) : 0,
    restarts: sumOf(containerStatusesOf(pod.status), (it) => it.restartCount ?? 0),
    lastRestart: lastRestartOf(pod),
    end: base.terminating || isStopped({ phase }) ? describeEnd(pod) : undefined,
    runsUntil: runsUntil(pod),
    unhealthy: health.unhealthy,
    nodeLost: health.nodeLost,
    wasReady: health.wasReady,
    downSince: health.downSince,
    failingSince: health.failingSince,
    unschedulable: health.unschedulable,
    problem: ready ? undefined : problemOf(pod),
  };
}

/** Unlike its labels, a pod's variables can't be edited. An orphan goes by its labels alone. */
function declaredSet({ metadata, spec }: Pod, clique: string): string | undefined {
  if (!metadata.ownerReferences?.length) return undefined;
  // A webhook may have put a sidecar first.
  for (const { env } of spec?.containers ?? []) {
    const set = env?.find(({ name }) => name === setVariable)?.value;
    if (set && splitName(set, clique)) return set;
  }
  return undefined;
}

/** A gang's name begins with its set's. Any other value is someone else's doing. */
function gangOf(gang: string | undefined, set: string | undefined): string {
  return gang && (set === undefined || gang.startsWith(`${set}-`)) ? gang : "";
}

/** Our hashes and Grove's have only hexadecimal digits. Any other value says nothing about the pod. */
function hashIn({ [Label.templateHash]: hash = "" }: StringMap): string {
  return /^[0-9a-f]+$/.test(hash) ? hash : "";
}

function quotaOf({ metadata: { annotations, labels, finalizers }, spec }: Pod): PodView["quota"] {
  const workload = annotations?.[Annotation.workload];
  const inherited = labels?.[Kueue.podGroup] !== undefined;
  if (workload === undefined && !inherited) return undefined;
  return {
    workload: workload ?? "",
    nodeSelector: spec?.nodeSelector,
    tolerations: spec?.schedulingGates ? spec.tolerations : undefined,
    managedByKueue: inherited && (Kueue.managed in labels || !!finalizers?.includes(Kueue.managed)),
  };
}

function claimNamesOf({ spec, status }: Pod): ClaimNames {
  const namesIn = (claims: readonly { readonly resourceClaimName?: string }[] = []): string[] =>
    distinct(claims.map((it) => it.resourceClaimName));
  return { own: namesIn(status?.resourceClaimStatuses), shared: namesIn(spec?.resourceClaims) };
}

function deletionCostOf({ metadata }: Pod): number {
  const text = metadata.annotations?.[deletionCostAnnotation] ?? "";
  return /^-?\d{1,10}$/.test(text) ? Number(text) : 0;
}

/** Whether it has the labels by which its Service, gang, autoscaler and disruption budget find it. */
function isSelected(labels: StringMap, set: string, clique: string): boolean {
  const isMember = labels[Label.component] === Component.memberClique;
  return (
    labels[Label.managedBy] === managerName &&
    labels[Label.partOf] === set &&
    labels[Label.clique] === clique &&
    wholeNumber(labels[Label.replicaIndex]) === splitName(set, clique)?.index &&
    (!isMember || (Label.group in labels && Label.groupReplicaIndex in labels))
  );
}

function awaitsKubeScheduler(pod: Pod): boolean {
  // Other schedulers keep fair queues of their own, and must see a gang whole.
  if ((pod.spec?.schedulerName ?? defaultScheduler.name) !== defaultScheduler.name) return false;
  const scheduling = podCondition(pod, "PodScheduled");
  return scheduling === undefined || scheduling.reason === "SchedulingGated";
}

/** The latest time in its status, which for a stopped pod is when it stopped. */
function lastChangeOf(pod: Pod): number {
  const times = [
    pod.metadata.creationTimestamp,
    ...(pod.status?.conditions ?? []).map((it) => it.lastTransitionTime),
    ...containerStatusesOf(pod.status).map((it) => it.state?.terminated?.finishedAt),
  ];
  return Math.max(...times.map((time) => Date.parse(time ?? "") || 0));
}

function problemOf(pod: Pod): string | undefined {
  const scheduling = podCondition(pod, "PodScheduled");
  if (scheduling?.status === "False" && scheduling.reason === "Unschedulable") {
    return clip(`Unschedulable: ${scheduling.message ?? "no node fits"}`, 200);
  }
  if (hasLostNode(pod)) return `its node ${pod.spec?.nodeName} does not answer`;
  return containerStatusesOf(pod.status)
    .map((status) => status.state?.waiting?.reason)
    .find((reason) => reason !== undefined && !ordinaryWaits.has(reason));
}
