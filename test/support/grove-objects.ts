import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { expect } from "vitest";
import { startupNames } from "../../src/api/names.ts";
import { SandboxAnnotation } from "../../src/sandbox/nodes/annotations.ts";
import { type Cluster, isReady, type TestNamespace } from "./cluster.ts";

export const shared = (path: string): string =>
  fileURLToPath(new URL(`../../../shared/${path}`, import.meta.url));

/** What a real Grove left in one namespace, owners first. */
export function captured(name: string) {
  return JSON.parse(readFileSync(shared(`captures/${name}.json`), "utf8")).items;
}

export const ofKind = (items, kind: string) => items.filter((item) => item.kind === kind);

/** A captured object, with the version that Grove 0.2 and Coppice name in the owners of these kinds. */
export function withLaterOwners(item) {
  if (!["Pod", "Service", "PodGang"].includes(item.kind)) return item;
  const ownerReferences = item.metadata.ownerReferences.map((owner) => ({
    ...owner,
    apiVersion: "grove.io/v1beta1",
  }));
  return { ...item, metadata: { ...item.metadata, ownerReferences } };
}

export function resourceOf({ apiVersion, kind }) {
  return { apiVersion, kind, plural: `${kind.toLowerCase()}s`, namespaced: true };
}

/** Grove's schema for it was not captured, and Coppice only deletes them. */
export const podGangMapDefinition = {
  metadata: { name: "podgangmaps.grove.io" },
  spec: {
    group: "grove.io",
    scope: "Namespaced",
    names: { kind: "PodGangMap", plural: "podgangmaps" },
    versions: [
      {
        name: "v1alpha1",
        served: true,
        storage: true,
        schema: {
          openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true },
        },
      },
    ],
  },
};

/**
 * Recreates the objects in a namespace. No operator and no webhook may be running. With `applied`,
 * the set comes by a server-side apply, so that the schema's defaults have no manager.
 */
export async function restore(
  cluster: Cluster,
  ns: TestNamespace,
  items,
  { applied = false } = {},
): Promise<void> {
  const created = new Map<string, Promise<{ metadata: { uid?: string } }>>();
  let account: Promise<unknown> | undefined;
  async function create(item) {
    const { uid, resourceVersion, generation, creationTimestamp, ...metadata } = item.metadata;
    for (const owner of metadata.ownerReferences ?? []) {
      owner.uid = (await created.get(owner.uid))?.metadata.uid;
    }
    // Kubernetes deletes a token whose account doesn't exist.
    if (item.kind === "Secret") await account;
    delete metadata.annotations?.["kubernetes.io/service-account.uid"];
    const { status, ...object } = { ...item, metadata };
    const resource = resourceOf(item);
    const stored = await (applied && item.kind === "PodCliqueSet"
      ? cluster.api.apply(resource, object, { fieldManager: "kubectl" })
      : ns.create(resource, item.kind === "Pod" ? replayed(object, item) : object));
    if (!status || !/grove\.io|kueue/.test(item.apiVersion)) return stored;
    if (status.observedGeneration) {
      status.observedGeneration = Number(status.observedGeneration === generation);
    }
    return cluster.api.update(resource, { ...stored, status }, { subresource: "status" });
  }
  const text = JSON.stringify(items).replace(/"namespace":"[^"]*"/g, `"namespace":"${ns.name}"`);
  for (const item of JSON.parse(text)) {
    const creation = create(item);
    created.set(item.metadata.uid, creation);
    if (item.kind === "ServiceAccount") account = creation;
  }
  await Promise.all(created.values());
  const pods = ofKind(items, "Pod");
  await ns.eventually(async () => {
    const now = await ns.pods();
    expect(now.filter(isReady)).toHaveLength(pods.filter(isReady).length);
    expect(now.filter((pod) => pod.spec.nodeName && pod.status.phase === "Pending")).toEqual([]);
  });
  for (const pod of pods.filter(({ status }) => status.phase === "Failed")) {
    await ns.patch(
      resourceOf(pod),
      pod.metadata.name,
      { status: pod.status },
      { subresource: "status" },
    );
  }
}

/** A simulated kubelet starts each pod anew, so it is told where a running one had got to. */
function replayed(pod, original) {
  if (!pod.spec.nodeName) return pod;
  const initContainers = pod.spec.initContainers?.filter(
    ({ name }) => name !== startupNames.container,
  );
  const faulty = pod.metadata.annotations?.[SandboxAnnotation.fail];
  const probing = !isReady(original) && !faulty && { [SandboxAnnotation.startSeconds]: "3600" };
  return {
    ...pod,
    metadata: { ...pod.metadata, annotations: { ...pod.metadata.annotations, ...probing } },
    spec: { ...pod.spec, initContainers },
  };
}

/** Lets the restored pods that were in their startup probe pass it. */
export async function passProbes(ns: TestNamespace): Promise<void> {
  const annotations = { [SandboxAnnotation.startSeconds]: null };
  for (const pod of await ns.pods()) {
    if (!pod.metadata.annotations?.[SandboxAnnotation.startSeconds]) continue;
    await ns.patch(resourceOf(pod), pod.metadata.name, { metadata: { annotations } });
  }
}
