import { podCliqueSets } from "../../api/index.ts";
import {
  customResourceDefinitions,
  namespaces,
  type Resource,
} from "../../api/kubernetes/index.ts";
import { lastAppliedAnnotation } from "../../api/labels.ts";
import type { KubeApi } from "../../kube/api.ts";
import { ApiError, isAlreadyExists, messageOf } from "../../kube/errors.ts";
import { ensureNamespace, untilServed } from "../../sandbox/install.ts";
import { CliError } from "../errors.ts";
import { type Manifest, type ManifestObject, withoutServerFields } from "../manifests/manifests.ts";
import { formatPosition } from "../manifests/position.ts";

/** What others depend on goes first and sets go last, so the order in the files doesn't matter. */
function rank({ object: { kind } }: Manifest): number {
  if (kind === namespaces.kind || kind === customResourceDefinitions.kind) return 0;
  return kind === podCliqueSets.kind ? 2 : 1;
}

/** Applies objects of any kind, and creates the namespaces that they need. */
export async function applyManifests(
  api: KubeApi,
  manifests: readonly Manifest[],
  warn: (message: string) => void,
  signal: AbortSignal,
): Promise<void> {
  const opened = new Set<string>();
  const uids = new Set(manifests.map(({ object }) => object.metadata.uid));

  async function apply(manifest: Manifest, onWarning: (warning: string) => void): Promise<void> {
    const { apiVersion, kind, metadata } = manifest.object;
    if (metadata.name === "") throw new Error("it has no metadata.name");
    const resource = (await api.discover(apiVersion)).find((served) => served.kind === kind);
    if (resource === undefined) {
      throw new Error(
        `the sandbox has no such kind in ${apiVersion}; check both, or add its CRD with -f`,
      );
    }
    const namespace = resource.namespaced ? metadata.namespace || "default" : undefined;
    if (namespace !== undefined && !opened.has(namespace)) {
      await ensureNamespace(api, namespace);
      opened.add(namespace);
    }
    const clean = withoutServerFields(manifest.object);
    const object = { ...clean, metadata: { ...clean.metadata, namespace } };
    // Under kubectl's name, so that the user's next `kubectl apply` meets no conflict.
    const options = { fieldManager: "kubectl", fieldValidation: "Strict", onWarning } as const;
    await api.apply(resource, asLastApplied(object), options).catch(async (error: unknown) => {
      throw (await clearerRefusal(api, resource, object)) ?? error;
    });
    if (kind === customResourceDefinitions.kind) await untilServed(api, metadata.name);
  }

  for (const manifest of manifests.toSorted((a, b) => rank(a) - rank(b))) {
    signal.throwIfAborted();
    const { kind, metadata } = manifest.object;
    const about = (field?: string): string =>
      `${formatPosition(manifest.locate(field))}: ${kind} ${metadata.name}`.trimEnd();
    const owners = Array.isArray(metadata.ownerReferences) ? metadata.ownerReferences : [];
    const owner = owners.find((reference) => reference?.controller);
    // In a dump of a cluster, children come with their owner, which will make them anew.
    if (owner && uids.has(owner.uid)) continue;
    await apply(manifest, (warning) => warn(`${about()}: ${warning}`)).catch((error: unknown) => {
      throw new CliError(`${about(faultyField(error))} was refused: ${messageOf(error)}`);
    });
  }
}

/** Without this record, a plain `kubectl apply` would warn, and keep the fields that a file drops. */
function asLastApplied(object: ManifestObject): ManifestObject {
  // The server fills it in for kubectl's field manager, or drops it if the object is too large.
  const annotations = { ...object.metadata.annotations, [lastAppliedAnnotation]: "{}" };
  return { ...object, metadata: { ...object.metadata, annotations } };
}

/** A create's refusal names unknown and mistyped fields by their path; an apply's does not. */
function clearerRefusal(
  api: KubeApi,
  resource: Resource,
  object: ManifestObject,
): Promise<unknown> {
  return api.create(resource, object, { dryRun: true, fieldValidation: "Strict" }).then(
    () => undefined,
    (error: unknown) => (isAlreadyExists(error) ? undefined : error),
  );
}

function faultyField(error: unknown): string | undefined {
  if (!(error instanceof ApiError)) return undefined;
  const named = /unknown field "([^"]+)"|\b(spec\.[\w.[\]]+):/.exec(error.message);
  return error.causes.find(({ field }) => field)?.field ?? named?.[1] ?? named?.[2];
}
