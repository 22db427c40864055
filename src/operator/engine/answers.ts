/** Holds the API server's answer against the write, since any mutating webhook may have changed it. */
import { podCliques } from "../../api/index.ts";
import { controllerRevisions, pods, services } from "../../api/kubernetes/index.ts";
import type { KubeObject, Resource } from "../../api/kubernetes/resource.ts";
import { Annotation, Component, Label } from "../../api/labels.ts";
import { covers, isObject, type JsonObject, pickKeys } from "../../plan/data/json.ts";
import { clip } from "../../plan/data/text.ts";
import { isOperatorKey } from "../../plan/objects/metadata.ts";

/** The server took the write, but it did not have its effect. */
export class AlteredError extends Error {
  override readonly name = "AlteredError";

  constructor({ path, sent, stored }: Difference) {
    const was =
      sent === null || sent === undefined ? "should be absent" : `was sent as ${show(sent)}`;
    const is = stored === undefined ? "without it" : `as ${show(stored)}`;
    super(`${fieldName(path)} ${was}, but the answer came back ${is}; ${suspects}`);
  }
}

const suspects = "a mutating webhook or policy changes it, or its CRD is too old";

interface Difference {
  readonly path: readonly (string | number)[];
  readonly sent: unknown;
  readonly stored: unknown;
}

/**
 * Judges only the fields by which an object is found and told from others. Sidecars, other people's
 * labels and the like are welcome, and the next plan repairs whatever else it cares about.
 */
export function alteredIdentity(
  resource: Resource,
  sent: object,
  answer: KubeObject,
): AlteredError | undefined {
  const { metadata, spec, data }: JsonObject = { ...sent };
  const { labels, annotations, ownerReferences } = isObject(metadata) ? metadata : noFields;
  const identity = {
    metadata: {
      // Pods need their Service's DNS, which works under any labels. Its name keeps it single.
      labels: resource === services ? undefined : identifying(labels),
      annotations: identifying(annotations),
      ownerReferences,
    },
    spec: resource === pods && isObject(spec) ? { hostname: spec.hostname } : undefined,
    data: resource === controllerRevisions ? data : undefined,
  };
  // A webhook may add owners of its own.
  const controllers = answer.metadata.ownerReferences?.filter((owner) => owner.controller);
  const stored = { ...answer, metadata: { ...answer.metadata, ownerReferences: controllers } };
  return errorOf(differenceOf(identity, stored, [], false));
}

/** A patch holds only what a plan will ask for again, so all of it must have taken. */
export function alteredPatch(
  resource: Resource,
  patch: JsonObject,
  answer: KubeObject,
): AlteredError | undefined {
  // A pod's other labels are sent along with a repair, but never call for one.
  const { metadata } = patch;
  const wanted =
    resource === pods && isObject(metadata)
      ? { ...patch, metadata: { ...metadata, labels: identifying(metadata.labels) } }
      : patch;
  // Plans compare a PodClique's containers whole, so there an addition is a change as well.
  return errorOf(differenceOf(wanted, answer, [], resource === podCliques));
}

const noFields: JsonObject = {};

function identifying(map: unknown): JsonObject | undefined {
  if (!isObject(map)) return undefined;
  return pickKeys(map, (key) => {
    if (key === Label.component) return map[key] === Component.claim;
    return key === Annotation.step || (isOperatorKey(key) && key !== Label.name);
  });
}

function errorOf(difference: Difference | undefined): AlteredError | undefined {
  return difference && new AlteredError(difference);
}

/** The first field that `stored` lacks or has changed. `wholeLists` allows a list's items no more. */
function differenceOf(
  sent: unknown,
  stored: unknown,
  path: Difference["path"],
  wholeLists: boolean,
): Difference | undefined {
  const whole = wholeLists && (Array.isArray(sent) || path.some((it) => typeof it === "number"));
  if (!isObject(sent) && covers(stored, sent) && (!whole || covers(sent, stored))) return undefined;
  let parts: [step: string | number, sent: unknown, stored: unknown][];
  if (isObject(sent)) {
    const fields = isObject(stored) ? stored : noFields;
    const keys = Object.keys(whole ? { ...sent, ...fields } : sent);
    parts = keys.map((key) => [key, sent[key], fields[key]]);
  } else if (Array.isArray(sent) && Array.isArray(stored) && sent.length === stored.length) {
    parts = sent.map((item, index) => [index, item, stored[index]]);
  } else {
    return { path, sent, stored };
  }
  for (const [step, own, theirs] of parts) {
    const difference = differenceOf(own, theirs, [...path, step], wholeLists);
    if (difference) return difference;
  }
  return undefined;
}

function fieldName(path: Difference["path"]): string {
  const steps = path.map((step) =>
    typeof step === "string" && /^\w+$/.test(step) ? `.${step}` : `[${step}]`,
  );
  return steps.join("").slice(1);
}

function show(value: unknown): string {
  return clip(JSON.stringify(value), 100);
}
