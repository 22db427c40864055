import { isObject } from "../../api/json.ts";
import type { KubeObject } from "../../api/kubernetes/resource.ts";
import { quote } from "../../api/validation/report.ts";
import { documentsIn } from "../../api/yaml/documents.ts";
import { Reading } from "../../api/yaml/reading.ts";
import type { Tree } from "../../api/yaml/tree.ts";
import { ManifestError, type PathSegment, type Position, splitPath } from "./position.ts";
import { decodeText, displayName, filesAt, largestFileBytes, readBytes } from "./text.ts";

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
  locate(path?: string | readonly PathSegment[]): Position;
}

export type OnWarning = (position: Position, message: string) => void;

/** A dump of `largestFileBytes` has up to 2 million. */
const mostTokens = 2_500_000;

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
  const [tree, ...more] = documentsIn(readingOf(await readBytes(path), file));
  if (tree === undefined || more.length > 0)
    throw new ManifestError(file, "must hold one document");
  return tree.value;
}

export function parseManifests(bytes: Uint8Array, file: string, onWarning?: OnWarning): Manifest[] {
  const reading = readingOf(bytes, file, onWarning);
  const positionAt = (offset: number): Position => ({ file, ...reading.placeOf(offset) });
  return Array.from(documentsIn(reading), (tree) => manifestsIn(tree, positionAt)).flat();
}

function readingOf(bytes: Uint8Array, file: string, onWarning?: OnWarning): Reading {
  return new Reading(decodeText(bytes, file), {
    mostExpansion: largestFileBytes,
    mostTokens,
    refusal: (place, problem) => new ManifestError({ file, ...place }, problem),
    onRepeat: (place, key) =>
      onWarning?.({ file, ...place }, `${quote(key)} is repeated; the last one counts`),
  });
}

/** `implied` is what a typed list, such as a PodList, says of its items. */
function manifestsIn(
  tree: Tree,
  positionAt: (offset: number) => Position,
  implied: object = {},
): Manifest[] {
  const locate: Manifest["locate"] = (path = []) => positionAt(offsetOf(tree, path));
  if (!isObject(tree.value)) {
    const found = Array.isArray(tree.value) ? 'a list; separate objects with "---"' : "plain text";
    throw new ManifestError(locate(), `expected a Kubernetes object, but this is ${found}`);
  }
  const object: Record<string, unknown> = { ...implied, ...tree.value };
  const requireText = (path: string, value: unknown): string => {
    if (typeof value === "string" && value !== "") return value;
    const problem = (value ?? "") === "" ? "is missing" : "must be text; put it in quotes";
    throw new ManifestError(locate(path), `${path} ${problem}`);
  };
  const apiVersion = requireText("apiVersion", object.apiVersion);
  const kind = requireText("kind", object.kind);
  if (kind.endsWith("List") && (object.items === null || Array.isArray(object.items))) {
    const ofItems = kind === "List" ? {} : { apiVersion, kind: kind.slice(0, -"List".length) };
    const items = tree.fields?.get("items")?.items ?? [];
    return items.flatMap((item) => manifestsIn(item, positionAt, ofItems));
  }
  const metadata = isObject(object.metadata) ? object.metadata : {};
  // Some kinds have no name, such as a Kustomization, and must not spoil the rest of their file.
  if ((metadata.name ?? "") === "") object.metadata = { ...metadata, name: "" };
  else requireText("metadata.name", metadata.name);
  if (metadata.namespace) requireText("metadata.namespace", metadata.namespace);
  return [{ object: object as ManifestObject, locate }];
}

function offsetOf(root: Tree, path: string | readonly PathSegment[]): number {
  const segments = typeof path === "string" ? splitPath(path) : path.map(String);
  let [tree, offset] = [root, root.offset];
  while (segments.length > 0) {
    // A key with dots in it, such as a label's, may have been split.
    const keyOf = (last: number): string => segments.slice(0, last + 1).join(".");
    const childAt = (last: number): Tree | undefined =>
      tree.items ? tree.items[Number(keyOf(last))] : tree.fields?.get(keyOf(last));
    const last = segments.findIndex((_, index) => childAt(index));
    const child = last < 0 ? undefined : childAt(last);
    if (child === undefined) break;
    segments.splice(0, last + 1);
    [tree, offset] = [child, child.keyOffset ?? child.offset];
  }
  return offset;
}

/** Drops what a cluster added to an object that was saved with `kubectl get -o yaml`. */
export function withoutServerFields({ status: _, ...object }: ManifestObject): ManifestObject {
  const { name } = object.metadata;
  const kept = Object.entries(object.metadata).filter(([key]) => !serverMetadata.has(key));
  return { ...object, metadata: { ...Object.fromEntries(kept), name } };
}

const serverMetadata = new Set([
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
