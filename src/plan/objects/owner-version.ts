/**
 * Which version of grove.io an owner reference names. Kubernetes' garbage collector watches the
 * cluster's preferred one, and checks a reference to any other with two reads, which for a fleet
 * keep it busy for many minutes. Dynamo follows only the stored version, from cliques and groups.
 */
import { podGangs } from "../../api/index.ts";
import { pods, services } from "../../api/kubernetes/index.ts";
import type { KubeObject, Resource } from "../../api/kubernetes/resource.ts";
import { storedApiVersion } from "../../api/versions.ts";

/** Only the numerous kinds, since a return to CRDs without that version must rewrite them. */
export function namesPreferredVersion(resource: Resource): boolean {
  return resource === pods || resource === services || resource === podGangs;
}

/** A new child as it is sent to a cluster that prefers this `apiVersion`. */
export function withOwnersAt(preferred: string, resource: Resource, child: KubeObject): KubeObject {
  if (!namesPreferredVersion(resource)) return child;
  const ownerReferences = child.metadata.ownerReferences?.map((owner) =>
    owner.apiVersion === storedApiVersion ? { ...owner, apiVersion: preferred } : owner,
  );
  return { ...child, metadata: { ...child.metadata, ownerReferences } };
}
