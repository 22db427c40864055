/** The annotation `coppice.dev/placement`: which pods made up a gang's last placement as a whole. */
import { isObject, parseOrUndefined } from "../api/json.ts";
import { nameDigest } from "../plan/snapshot/views.ts";

export function digestOf(uid: string): string {
  return nameDigest(uid).toString(36);
}

/** All of an object's annotations must fit in 256 KiB. The last pods to be released tell the most. */
const mostListed = 10_000;

/** Stored in clusters, so change it with care. */
export function encodeRecord(digests: readonly string[]): string {
  return JSON.stringify({ first: { pods: digests.slice(-mostListed) } });
}

export function decodeRecord(text: string | undefined): ReadonlySet<unknown> {
  const stored = parseOrUndefined(text);
  const pods = isObject(stored) && isObject(stored.first) && stored.first.pods;
  return new Set(Array.isArray(pods) ? pods : []);
}
