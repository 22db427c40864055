/** The annotation `coppice.dev/placement`: which pods make up a gang's last placement as a whole. */
import { isObject, parseOrUndefined } from "../../api/json.ts";
import { type PodGroup, podsIn } from "../counts/podgroups.ts";
import { sumOf } from "../data/collections.ts";
import { nameDigest } from "../snapshot/views.ts";

type Pods = readonly { readonly uid: string }[];

export function digestOf(uid: string): string {
  return nameDigest(uid).toString(36);
}

/** All of an object's annotations must fit in 256 KiB. The last pods to be released tell the most. */
const mostListed = 10_000;

function digestsOf(pods: Pods): string[] {
  return pods.slice(-mostListed).map(({ uid }) => digestOf(uid));
}

/** Stored in clusters, so change it with care. */
export function encodeRecord(pods: Pods): string {
  return JSON.stringify({ first: { pods: digestsOf(pods) } });
}

export function decodeRecord(text: string | undefined): ReadonlySet<unknown> {
  const stored = parseOrUndefined(text);
  const pods = isObject(stored) && isObject(stored.first) && stored.first.pods;
  return new Set(Array.isArray(pods) ? pods : []);
}

/** Whether the record lists these pods and no others, in any order. */
export function isRecorded(text: string | undefined, pods: Pods): boolean {
  const [listed, wanted] = [decodeRecord(text), new Set(digestsOf(pods))];
  return listed.size === wanted.size && [...wanted].every((digest) => listed.has(digest));
}

/** A gang that needs all its pods can only be placed whole, so a new one need not be written twice. */
export function firstRecord(podGroups: readonly PodGroup[]): string | undefined {
  const isWhole = podGroups.every(
    ({ count, minimum }) => count.pods === minimum && count.gated === minimum,
  );
  if (!isWhole || sumOf(podGroups, ({ minimum }) => minimum) < 2) return undefined;
  return encodeRecord(podGroups.flatMap(podsIn));
}
