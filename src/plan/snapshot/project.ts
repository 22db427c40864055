import {
  type PodClique,
  type PodCliqueScalingGroup,
  type PodCliqueSet,
  type PodGang,
  podCliqueScalingGroups,
  podCliqueSets,
  podCliques,
  podGangs,
} from "../../api/index.ts";
import { defaultSetStatus } from "../../api/kinds/set.ts";
import {
  type ControllerRevision,
  controllerRevisions,
  resourceClaims,
} from "../../api/kubernetes/index.ts";
import type {
  KubeObject,
  OwnerReference,
  Resource,
  StringMap,
} from "../../api/kubernetes/resource.ts";
import { workloads } from "../../api/kueue.ts";
import {
  Annotation,
  Label,
  lastAppliedAnnotation,
  managerName,
  wholeNumber,
} from "../../api/labels.ts";
import { managedV1beta1Fields } from "../../api/manifest-version.ts";
import { splitName } from "../../api/names.ts";
import { defaultedMinimums } from "../../api/stated-minimums.ts";
import { sumOf } from "../data/collections.ts";
import { pickKeys, sameJson } from "../data/json.ts";
import { cliqueAddress, groupAddress } from "./address.ts";
import type { PodSpecPool } from "./pod-specs.ts";
import { decodeRecord } from "./record.ts";
import {
  type BaseView,
  type CliqueView,
  type GangView,
  type GroupView,
  type Incarnation,
  type LabelledView,
  nameDigest,
  type OwnedResourceView,
  type Owner,
  type RevisionView,
  type SetView,
  type StatusView,
} from "./views.ts";

/** Turns API objects into views. Any of them may have been edited by hand, so none may throw. */

const noItems: readonly never[] = [];
const noEntries: StringMap = {};
const firstIncarnation: Incarnation = { value: 0, recycles: 0 };

export function baseView(
  resource: Resource,
  { metadata }: KubeObject,
  previous: BaseView | undefined,
  now: number,
): BaseView {
  const controller = metadata.ownerReferences?.find((owner) => owner.controller);
  const owner = controller && ownerOf(controller);
  const isSettled = owner !== undefined && !owner.atOtherVersion;
  const others = isSettled ? noItems : metadata.ownerReferences?.filter((it) => it !== controller);
  return {
    resource,
    namespace: metadata.namespace ?? "",
    name: metadata.name,
    uid: metadata.uid ?? "",
    resourceVersion: metadata.resourceVersion ?? "",
    set: setOf(metadata, controller, previous),
    controller: owner,
    otherOwners: others?.length ? others : noItems,
    finalizers: metadata.finalizers ?? noItems,
    terminating: metadata.deletionTimestamp !== undefined,
    createdAt: Date.parse(metadata.creationTimestamp ?? "") || 0,
    knownSince: previous?.knownSince ?? now,
  };
}

function ownerOf(reference: OwnerReference): Owner {
  const { apiVersion, kind, name, uid } = reference;
  return isOurController(reference) && apiVersion !== podCliqueSets.apiVersion
    ? { kind, name, uid, atOtherVersion: true }
    : { kind, name, uid };
}

/** Labels can be changed, so a child also counts by its owner. */
export function isOurs({ metadata: { labels, ownerReferences } }: KubeObject): boolean {
  return labels?.[Label.managedBy] === managerName || !!ownerReferences?.some(isOurController);
}

function isOurController({ controller, apiVersion }: OwnerReference): boolean {
  return controller === true && apiVersion.startsWith("grove.io/");
}

/** A child stays in its set whatever is done to its labels, as far as that can be known. */
function setOf(
  { name, labels }: KubeObject["metadata"],
  controller: OwnerReference | undefined,
  previous: BaseView | undefined,
): string | undefined {
  if (controller?.kind === podCliqueSets.kind) return controller.name;
  const labelled = labels?.[Label.partOf];
  if (controller && isOurController(controller)) {
    return [labelled, previous?.set].find((set) => set && splitName(set, name));
  }
  return labels?.[Label.managedBy] === managerName ? labelled : undefined;
}

function labelledView(
  resource: Resource,
  object: KubeObject,
  previous: BaseView | undefined,
  now: number,
): LabelledView {
  const { generation = 0, labels = noEntries, annotations } = object.metadata;
  const base = baseView(resource, object, previous, now);
  // Named one by one, and added to in place, so that all views of a kind share one compact layout.
  return {
    resource,
    namespace: base.namespace,
    name: base.name,
    uid: base.uid,
    resourceVersion: base.resourceVersion,
    set: base.set,
    controller: base.controller,
    otherOwners: base.otherOwners,
    finalizers: base.finalizers,
    terminating: base.terminating,
    createdAt: base.createdAt,
    knownSince: base.knownSince,
    notes: undefined,
    generation,
    labels,
    annotations: annotations
      ? pickKeys(annotations, (key) => key !== lastAppliedAnnotation)
      : noEntries,
  };
}

function statusView<Status>(
  resource: Resource,
  object: KubeObject & { readonly status?: Status },
  previous: StatusView<Status> | undefined,
  now: number,
): StatusView<Status> {
  const { status } = object;
  const statusSince = previous && sameJson(previous.status, status) ? previous.statusSince : now;
  return Object.assign(labelledView(resource, object, previous, now), { status, statusSince });
}

function incarnationOf({ metadata: { annotations } }: KubeObject): Incarnation {
  const value = wholeNumber(annotations?.[Annotation.incarnation]);
  if (!value) return firstIncarnation;
  const recycles = wholeNumber(annotations?.[Annotation.recycles]) ?? 0;
  return { value, recycles, alone: annotations?.[Annotation.restartsAlone] !== undefined };
}

export function projectSet(set: PodCliqueSet, previous: SetView | undefined, now: number): SetView {
  const status = sameJson(set.status, defaultSetStatus) ? undefined : set.status;
  const view = statusView(podCliqueSets, { ...set, status }, previous, now);
  const { name, namespace, uid, generation, labels, annotations } = view;
  const metadata = { name, namespace, uid, generation, labels, annotations };
  const known = {
    metadata,
    defaultedMinimums: defaultedMinimums(set),
    managedV1beta1Fields: managedV1beta1Fields(set),
  };
  const fresh = { apiVersion: set.apiVersion, kind: set.kind, ...known, spec: set.spec };
  // The generation can't stand for the spec: after a restore of etcd, it is given out again.
  const intent = previous && sameJson(previous.intent, fresh) ? previous.intent : fresh;
  return Object.assign(view, { type: "set" as const, set: name, intent });
}

export function projectGroup(
  group: PodCliqueScalingGroup,
  previous: GroupView | undefined,
  now: number,
): GroupView {
  const view = statusView(podCliqueScalingGroups, group, previous, now);
  const address = view.set ? groupAddress(view.set, view.name, view.labels) : undefined;
  return Object.assign(view, {
    type: "group" as const,
    address,
    spec: group.spec,
    incarnation: incarnationOf(group),
  });
}

export function projectClique(
  clique: PodClique,
  previous: CliqueView | undefined,
  now: number,
  podSpecs: PodSpecPool,
): CliqueView {
  const view = statusView(podCliques, clique, previous, now);
  const { podSpec, text } = podSpecs.intern(clique.spec.podSpec);
  return Object.assign(view, {
    type: "clique" as const,
    address: view.set ? cliqueAddress(view.set, view.name, view.labels) : undefined,
    spec: { ...clique.spec, podSpec },
    podSpecText: text,
    hash: view.labels[Label.templateHash] ?? previous?.hash ?? "",
    incarnation: incarnationOf(clique),
  });
}

export function projectGang(gang: PodGang, previous: GangView | undefined, now: number): GangView {
  const { podgroups } = gang.spec;
  // A write of its status must not cost a pass over its pods.
  const listed = previous?.generation === gang.metadata.generation ? previous : undefined;
  return Object.assign(statusView(podGangs, gang, previous, now), {
    type: "gang" as const,
    spec: { ...gang.spec, podgroups: podgroups.map((it) => ({ ...it, podReferences: noItems })) },
    referenceDigests:
      listed?.referenceDigests ??
      podgroups.map((podgroup) => sumOf(podgroup.podReferences, ({ name }) => nameDigest(name))),
    specSince: listed?.specSince ?? now,
  });
}

export function projectRevision(
  revision: ControllerRevision,
  previous: RevisionView | undefined,
  now: number,
): RevisionView {
  return {
    type: "revision",
    ...labelledView(controllerRevisions, revision, previous, now),
    number: revision.revision,
    // The data is immutable, and plans are remembered by its identity.
    record: previous?.record ?? decodeRecord(revision.data),
  };
}

const keptFields = new Set(["spec", "rules", "subjects", "automountServiceAccountToken"]);

export function projectOwned(
  resource: Resource,
  object: KubeObject,
  previous: OwnedResourceView | undefined,
  now: number,
): OwnedResourceView {
  // A claim's spec is never compared, and a template from outside the set may make it large.
  const compared = resource === resourceClaims ? {} : { ...object };
  const isKept = (field: string): boolean =>
    keptFields.has(field) || (resource === workloads && field === "status");
  const body = pickKeys<unknown>(compared, isKept);
  return Object.assign(labelledView(resource, object, previous, now), {
    type: "owned" as const,
    body,
  });
}
