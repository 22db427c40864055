import { isObject } from "../../api/json.ts";
import type { KubeObject } from "../../api/kubernetes/resource.ts";
import { quote } from "../../api/validation/report.ts";
import { readYaml, type YamlDocument } from "../../api/yaml/read.ts";
import { ManifestError, type Position, splitPath } from "./position.ts";
import { displayName, filesAt, largestFileBytes, readBytes, textOf } from "./text.ts";

/** Only `apiVersion`, `kind` and the name have been checked. A name that is absent is empty. */
export interface ManifestObject extends KubeObject {
  readonly apiVersion: string;
  readonly kind: string;
  readonly [field: string]: unknown;
}

export interface Manifest {
  /** As written. Parts that came from one anchor are shared, so don't mutate it. */
  readonly object: ManifestObject;
  /** Where a field's key was written; for a field that is absent, its nearest parent. */
  locate(path?: string): Position;
  readonly spellingAt?: YamlDocument["spellingAt"];
}

export type OnWarning = (position: Position, message: string) => void;

/** A dump of `largestFileBytes` has up to 2 million. */
const maxTokens = 2_500_000;

/**
 * Reads the objects in files, directories and `-`, as `kubectl -f` does. Throws `ManifestError`.
 * Those that are not `wanted` are let go file by file.
 */
export async function readManifests(
  paths: readonly string[],
  onWarning?: OnWarning,
  wanted: (object: ManifestObject) => boolean = () => true,
): Promise<Manifest[]> {
  const perFile: Manifest[][] = [];
  for (const path of new Set(paths)) {
    for (const file of await filesAt(path)) {
      const manifests = parseManifests(await readBytes(file), displayName(file), onWarning);
      perFile.push(manifests.filter(({ object }) => wanted(object)));
    }
  }
  return perFile.flat();
}

/** The one document in a file that holds no Kubernetes object, such as a configuration. */
export async function readDocument(path: string): Promise<unknown> {
  const file = displayName(path);
  const [document, ...more] = documentsIn(await readBytes(path), file);
  if (document && more.length === 0) return document.value;
  throw new ManifestError(file, "must hold one document");
}

export function parseManifests(bytes: Uint8Array, file: string, onWarning?: OnWarning): Manifest[] {
  return documentsIn(bytes, file, onWarning).flatMap((document) => manifestsIn(document, file));
}

function documentsIn(bytes: Uint8Array, file: string, onWarning?: OnWarning): YamlDocument[] {
  return readYaml(textOf(bytes, file), {
    maxTokens,
    maxAliasBytes: largestFileBytes,
    errorAt: (place, problem) => new ManifestError({ file, ...place }, problem),
    onRepeatedKey: (place, key) =>
      onWarning?.({ file, ...place }, `${quote(key)} is repeated; the last one counts`),
  });
}

/** `implied` is what a typed list, such as a PodList, says of its items. */
function manifestsIn(document: YamlDocument, file: string, implied: object = {}): Manifest[] {
  const locate = (path = ""): Position => ({ file, ...document.locate(splitPath(path)) });
  if (!isObject(document.value)) {
    const found = Array.isArray(document.value)
      ? 'a list; separate objects with "---"'
      : "plain text";
    throw new ManifestError(locate(), `expected a Kubernetes object, but this is ${found}`);
  }
  const object: Record<string, unknown> = { ...implied, ...document.value };
  const requireText = (path: string, value: unknown): string => {
    if (typeof value === "string" && value !== "") return value;
    const problem = (value ?? "") === "" ? "is missing" : "must be text; put it in quotes";
    throw new ManifestError(locate(path), `${path} ${problem}`);
  };
  const apiVersion = requireText("apiVersion", object.apiVersion);
  const kind = requireText("kind", object.kind);
  if (kind.endsWith("List") && (object.items === null || Array.isArray(object.items))) {
    const ofItems = kind === "List" ? {} : { apiVersion, kind: kind.slice(0, -"List".length) };
    return (object.items ?? []).flatMap((value: unknown, index: number) => {
      const item: YamlDocument = {
        value,
        locate: (path) => document.locate(["items", `${index}`, ...path]),
        spellingAt: (path) => document.spellingAt(["items", `${index}`, ...path]),
      };
      return manifestsIn(item, file, ofItems);
    });
  }
  const metadata = isObject(object.metadata) ? object.metadata : {};
  // Some kinds have no name, such as a Kustomization, and must not spoil the rest of their file.
  if ((metadata.name ?? "") === "") object.metadata = { ...metadata, name: "" };
  else requireText("metadata.name", metadata.name);
  if (metadata.namespace) requireText("metadata.namespace", metadata.namespace);
  return [{ object: object as ManifestObject, locate, spellingAt: document.spellingAt }];
}

/** Drops what a cluster added to an object that was saved with `kubectl get -o yaml`. */
export function withoutServerFields({ status: _, ...object }: ManifestObject): ManifestObject {
  const { name } = object.metadata;
  const kept = Object.entries(object.metadata).filter(([key]) => !serverMetadata.has(key));
  return { ...object, metadata: { ...Object.fromEntries(kept), name } };
}

const serverMetadata: ReadonlySet<string> = new Set([
  "uid",
  "resourceVersion",
  "generation",
  "creationTimestamp",
  "deletionTimestamp",
  "deletionGracePeriodSeconds",
  "managedFields",
  "ownerReferences",
  "selfLink",
]);
