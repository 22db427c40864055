/** What a pod's PersistentVolumeClaims look like, and how the pod refers to them. */
import type { VolumeClaimTemplate } from "../../api/index.ts";
import { type PodSpec, persistentVolumeClaims } from "../../api/kubernetes/index.ts";
import type { KubeObject } from "../../api/kubernetes/resource.ts";
import { Annotation, Component, Label, managerName, setLabels } from "../../api/labels.ts";
import { podHostname, volumeClaimName } from "../../api/names.ts";
import type { Create, NameTaken, Patch } from "../actions/actions.ts";
import { locateClique } from "../snapshot/shape.ts";
import type { BaseView, CliqueView } from "../snapshot/views.ts";
import type { VolumeClaimView } from "../snapshot/volume-claims.ts";
import type { CliqueContext } from "../spec/context.ts";
import type { RetentionPolicy } from "../spec/removed-retention.ts";
import type { ResolvedSpec } from "../spec/resolve.ts";
import type { PodTemplate } from "../spec/templates.ts";
import { controllerReference, type DesiredMap, presentIn } from "./metadata.ts";

/**
 * For the PodClique of this name; undefined if its role has left the template. An edit of a policy
 * makes no revision, so a record's is never read: its Delete may have been taken back.
 */
export function retentionPolicyOf(
  { shape, set }: ResolvedSpec,
  clique: string,
): RetentionPolicy | undefined {
  const role = locateClique(shape, clique)?.clique;
  const declared = set.spec.template.cliques.find(({ name }) => name === role);
  return declared && (declared.persistentVolumeClaimRetentionPolicy ?? {});
}

/** One that somebody made for us is used, but never owned or deleted. */
export function isManaged({ labels }: VolumeClaimView): boolean {
  return labels[Label.managedBy] === managerName;
}

export function claimNameAt(
  clique: string,
  index: number,
  { metadata }: VolumeClaimTemplate,
): string {
  return volumeClaimName(metadata.name ?? "", podHostname(clique, index));
}

/** Each replaces a volume of its name. */
export function withVolumeClaims(
  spec: PodSpec,
  context: CliqueContext,
  { volumeClaimTemplates = [] }: PodTemplate,
  index: number,
): PodSpec {
  if (volumeClaimTemplates.length === 0) return spec;
  const ours = volumeClaimTemplates.map((it) => ({
    name: it.metadata.name ?? "",
    persistentVolumeClaim: { claimName: claimNameAt(context.name, index, it) },
  }));
  const theirs = spec.volumes?.filter(({ name }) => !ours.some((it) => it.name === name));
  return { ...spec, volumes: [...ours, ...(theirs ?? [])] };
}

/** What a scale-in goes by, even if the role has left the template by then. */
export function inUseBy(clique: CliqueView, policy: RetentionPolicy): DesiredMap {
  return {
    [Annotation.claimedBy]: clique.uid,
    [Annotation.whenScaled]: policy.whenScaled === "Delete" ? "Delete" : null,
  };
}

export function createVolumeClaim(
  context: CliqueContext,
  clique: CliqueView,
  index: number,
  recorded: VolumeClaimTemplate,
): Create {
  const { role, replica } = context;
  const { owner: set } = replica.resolved;
  const name = claimNameAt(clique.name, index, recorded);
  // Only its name is part of a revision, so the record's spec may be old.
  const { metadata, spec } =
    role.template.volumeClaimTemplates?.find((it) => it.metadata.name === recorded.metadata.name) ??
    recorded;
  const policy =
    retentionPolicyOf(replica.resolved, clique.name) ??
    replica.resolved.removedRetention.get(role.name) ??
    {};
  const identity = { [Label.volumeOf]: set.name, [Label.clique]: clique.name };
  const { apiVersion, kind } = persistentVolumeClaims;
  const { namespace } = clique;
  return {
    verb: "create",
    resource: persistentVolumeClaims,
    namespace,
    name,
    owner: clique,
    // Claims that go with a deleted clique can be seen to go first, and one made then would stay.
    after: [clique.uid, context.owner.uid],
    object: () => ({
      apiVersion,
      kind,
      metadata: {
        name,
        namespace,
        labels: {
          ...metadata.labels,
          ...setLabels(set.name),
          ...identity,
          [Label.component]: Component.volumeClaim,
        },
        annotations: presentIn({ ...metadata.annotations, ...inUseBy(clique, policy) }),
        ownerReferences: policy.whenDeleted === "Delete" ? [controllerReference(set)] : undefined,
      },
      spec,
    }),
    ifTaken: (existing) => judgeExisting(existing, identity),
    reason: `the pod ${podHostname(clique.name, index)} needs it`,
    subject: clique,
    backoffKey: `create ${kind} ${name}`,
    eventPrefix: "VolumeClaimCreate",
    quiet: true,
  };
}

/** As in a StatefulSet, a claim that was made beforehand is used. The labels keep a second set off it. */
function judgeExisting({ metadata }: KubeObject, identity: Record<string, string>): NameTaken {
  const { labels = {}, ownerReferences } = metadata;
  const isOurs = (key: string): boolean => labels[key] === identity[key];
  if (isOurs(Label.volumeOf) && isOurs(Label.clique)) return { usable: true };
  const set = labels[Label.volumeOf];
  if (set !== undefined && (!isOurs(Label.volumeOf) || Label.clique in labels)) {
    return { usable: false, holder: `is for the clique ${labels[Label.clique]} of the set ${set}` };
  }
  const controller = ownerReferences?.find((owner) => owner.controller);
  if (controller && labels[Label.partOf] !== identity[Label.volumeOf]) {
    return { usable: false, holder: `belongs to ${controller.kind} ${controller.name}` };
  }
  return { usable: true, labels: identity };
}

export function annotateClaim(
  claim: VolumeClaimView,
  annotations: DesiredMap,
  subject: BaseView,
  reason: string,
): Patch {
  const patch = () => ({ metadata: { annotations } });
  return { verb: "patch", target: claim, subject, reason, patch };
}

/** The claim is deleted once its controller is. Without one, it stays. */
export function giveClaimTo(
  claim: VolumeClaimView,
  controller: BaseView | undefined,
  subject: BaseView,
  reason: string,
): Patch {
  const owners = [...claim.otherOwners, ...(controller ? [controllerReference(controller)] : [])];
  const patch = () => ({ metadata: { ownerReferences: owners.length > 0 ? owners : null } });
  return { verb: "patch", target: claim, subject, reason, patch };
}
