import { podCliqueScalingGroups, podCliqueSets, podCliques, podGangs } from "../../api/index.ts";
import type { JsonObject } from "../../api/json.ts";
import type { KubeObject, Resource } from "../../api/kubernetes/resource.ts";
import type { Action, ActionInfo, Create, Delete, Patch } from "../actions/actions.ts";
import { covers, withoutNulls } from "../data/json.ts";
import { type OwnedResources, resourceKey } from "../snapshot/tree.ts";
import { type BaseView, childOf, type LabelledView } from "../snapshot/views.ts";
import { controllerReference, type DesiredMetadata, holds, presentIn } from "./metadata.ts";
import { namesPreferredVersion } from "./owner-version.ts";

/** A child as it should be. */
export interface DesiredObject extends DesiredMetadata {
  readonly resource: Resource;
  readonly name: string;
  readonly owner: BaseView;
  /** Top-level fields that are kept as they are here. `null` means absent. */
  readonly fields?: JsonObject;
  /** More of them, too costly to compare: they are worked out only as they are written. */
  costlyFields?(): JsonObject;
  /** Top-level fields for creation only. */
  readonly initial?: JsonObject;
  readonly initialMetadata?: DesiredMetadata;
  readonly finalizers?: readonly string[];
  /** Why it should exist. */
  readonly reason: string;
  /** The prefixes of events for creating it and for updating it. */
  readonly eventPrefixes?: readonly [create: string, update: string];
  /** Recorded whenever it is written. */
  readonly event?: ActionInfo["event"];
  readonly adoptable?: boolean;
}

const owningKinds = new Set(
  [podCliqueSets, podCliqueScalingGroups, podCliques, podGangs].map(({ kind }) => kind),
);

/** Whether the view's controller is of a kind whose children we clean up. */
export function hasOurKindOfOwner(view: BaseView): boolean {
  return owningKinds.has(view.controller?.kind ?? "");
}

/**
 * Creates, adopts or repairs one child: at most one action. `stored` holds the stored fields, to
 * compare with the wanted ones, or says outright whether they agree.
 */
export function ensure(
  wanted: DesiredObject,
  view: LabelledView | undefined,
  stored: JsonObject | boolean,
): readonly Action[] {
  if (!view) return [create(wanted)];
  if (view.terminating) return [];
  if (!view.controller) return [adopt(view, wanted.owner)];
  if (view.controller.uid !== wanted.owner.uid) {
    // A predecessor's child is about to be deleted. Anyone else's makes the create fail, and say so.
    const predecessors = hasOurKindOfOwner(view) && view.controller.name === wanted.owner.name;
    return predecessors ? [] : [create(wanted)];
  }
  const fieldsAgree = typeof stored === "boolean" ? stored : covers(stored, wanted.fields);
  const agrees =
    fieldsAgree && holds(view.labels, wanted.labels) && holds(view.annotations, wanted.annotations);
  return agrees && !hasWrongOwnerVersion(view) ? [] : [rewrite(wanted, view, fieldsAgree)];
}

function hasWrongOwnerVersion({ controller, resource }: BaseView): boolean {
  return controller?.atOtherVersion === true && !namesPreferredVersion(resource);
}

function infoOf(wanted: DesiredObject, step: 0 | 1): Omit<ActionInfo, "reason"> {
  const backoffKey = `${step === 0 ? "create" : "update"} ${wanted.resource.kind} ${wanted.name}`;
  return {
    subject: wanted.owner,
    eventPrefix: wanted.eventPrefixes?.[step],
    event: wanted.event,
    backoffKey,
  };
}

function allFields(wanted: DesiredObject): JsonObject {
  return { ...wanted.fields, ...wanted.costlyFields?.() };
}

function create(wanted: DesiredObject): Create {
  const { resource, name, owner, finalizers, reason, adoptable, initialMetadata } = wanted;
  const { apiVersion, kind } = resource;
  const { namespace } = owner;
  const object = (): KubeObject => ({
    apiVersion,
    kind,
    metadata: {
      name,
      namespace,
      labels: presentIn({ ...initialMetadata?.labels, ...wanted.labels }),
      annotations: presentIn({ ...initialMetadata?.annotations, ...wanted.annotations }),
      ownerReferences: [controllerReference(owner)],
      finalizers,
    },
    ...withoutNulls(allFields(wanted)),
    ...wanted.initial,
  });
  const info = infoOf(wanted, 0);
  return { verb: "create", resource, namespace, name, owner, adoptable, reason, object, ...info };
}

export function rewrite(wanted: DesiredObject, view: LabelledView, fieldsAgree = false): Patch {
  const { labels, annotations, owner } = wanted;
  const owners = hasWrongOwnerVersion(view) && {
    ownerReferences: [...view.otherOwners, controllerReference(owner)],
  };
  const metadata = { labels, annotations, ...owners };
  return {
    ...infoOf(wanted, 1),
    verb: "patch",
    target: view,
    reason: "it differs from what its set declares",
    patch: () => ({ metadata, ...(fieldsAgree ? {} : allFields(wanted)) }),
  };
}

export function adopt(view: BaseView, owner: BaseView): Patch {
  const ownerReferences = [...view.otherOwners, controllerReference(owner)];
  return {
    verb: "patch",
    target: view,
    adoptBy: owner,
    subject: owner,
    reason: `it was orphaned, and belongs to ${owner.name}`,
    patch: () => ({ metadata: { ownerReferences } }),
  };
}

/** Deletes a child, if it is `owner`'s and not on its way out already. */
export function discard(
  view: BaseView | undefined,
  owner: BaseView | undefined,
  reason: string,
  eventPrefix?: string,
): readonly Delete[] {
  const target = childOf(owner, view);
  // Should the owner be deleted with --cascade=orphan meanwhile, the changed child must stay.
  return target
    ? [{ verb: "delete", target, ifUnchanged: true, reason, subject: owner, eventPrefix }]
    : [];
}

export function ensureOwned(
  wanted: readonly DesiredObject[],
  stored: OwnedResources,
): readonly Action[] {
  return wanted.flatMap((child) => {
    const view = stored.get(resourceKey(child.resource, child.name));
    return ensure(child, view, view?.body ?? {});
  });
}

/** Deletes those of `owner`'s resources in `stored` that are not wanted. */
export function discardOwned(
  wanted: readonly Pick<DesiredObject, "resource" | "name">[],
  stored: OwnedResources,
  owner: BaseView | undefined,
): readonly Delete[] {
  if (stored.size === 0) return [];
  const keys = new Set(wanted.map(({ resource, name }) => resourceKey(resource, name)));
  return [...stored].flatMap(([key, view]) => {
    const eventPrefix = view.resource.kind === "ComputeDomain" ? "ComputeDomainDelete" : undefined;
    return keys.has(key) ? [] : discard(view, owner, "its set no longer declares it", eventPrefix);
  });
}
