import { isObject } from "../../api/json.ts";
import { nameDigest } from "../../plan/snapshot/views.ts";

/** What the annotation `coppice.dev/placement` holds. Stored in clusters, so change it with care. */
export interface PlacementRecord {
  /** For each podgroup, the node of each pod index. */
  readonly nodes: Readonly<Record<string, readonly (string | null)[]>>;
  /** The last placement of the gang as a whole. */
  readonly first?: FirstPlacement | undefined;
}

export interface FirstPlacement {
  /** Digests of the UIDs of its minimum. While one of these pods is unbound, it is incomplete. */
  readonly pods: readonly string[];
  /** When it began to go wrong, after which some of those pods may be gone. */
  readonly troubledAt?: number | undefined;
}

export function digestOf(uid: string): string {
  return nameDigest(uid).toString(36);
}

/** All of an object's annotations must fit in 256 KiB. */
const longestRecord = 200_000;

/** A gang too large to list loses only the protection of its promises over a restart. */
export function encodeRecord(record: PlacementRecord): string {
  const text = JSON.stringify(record);
  if (text.length <= longestRecord) return text;
  const first = record.first && { ...record.first, pods: record.first.pods.slice(-1000) };
  return JSON.stringify({ nodes: {}, first });
}

/** Anybody can edit an annotation, so what can't be read counts as absent. */
export function decodeRecord(text: string | undefined): PlacementRecord {
  const stored = parse(text);
  if (!isObject(stored)) return { nodes: {} };
  const lists = Object.entries(isObject(stored.nodes) ? stored.nodes : {});
  const nodes = Object.fromEntries(lists.map(([podgroup, list]) => [podgroup, texts(list)]));
  if (!isObject(stored.first)) return { nodes };
  const { pods, troubledAt } = stored.first;
  return {
    nodes,
    first: {
      pods: texts(pods).filter((digest) => digest !== null),
      troubledAt: typeof troubledAt === "number" ? troubledAt : undefined,
    },
  };
}

export function recordedNodes(
  record: PlacementRecord,
  podgroup: string,
): readonly (string | null)[] {
  return (Object.hasOwn(record.nodes, podgroup) && record.nodes[podgroup]) || [];
}

function texts(list: unknown): readonly (string | null)[] {
  return Array.isArray(list) ? list.map((item) => (typeof item === "string" ? item : null)) : [];
}

function parse(text: string | undefined): unknown {
  try {
    return JSON.parse(text ?? "null");
  } catch {
    return undefined;
  }
}
