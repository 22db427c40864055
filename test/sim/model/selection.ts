import type { ApiRequest, RawEvent } from "../../../src/kube/transport.ts";
import type { Stored } from "./kinds.ts";
import { parseSelector } from "./label-selector.ts";
import type { Change } from "./storage.ts";

export type Selects = (object: Stored) => boolean;

/** Which objects a list or a watch is about. */
export function selectionOf({ namespace, query = {} }: ApiRequest): Selects {
  const labels = parseSelector(String(query.labelSelector ?? ""));
  const terms = query.fieldSelector ? String(query.fieldSelector).split(",") : [];
  const fields = terms.map(parseFieldTerm);
  return (object) =>
    (!namespace || object.metadata.namespace === namespace) &&
    labels(object.metadata.labels) &&
    fields.every((selects) => selects(object));
}

function parseFieldTerm(term: string): Selects {
  const [path, operator, value] = term.split(/(!=|==?)/);
  const steps = path.split(".");
  return (object) => {
    const found = steps.reduce<unknown>((at, step) => at && Reflect.get(at, step), object);
    return (String(found ?? "") === value) === (operator !== "!=");
  };
}

/** What a watch says about a change: entering and leaving its selection look like birth and death. */
export function eventOf(change: Change, selects: Selects): RawEvent | undefined {
  const { before, object, removed } = change;
  const was = before !== undefined && selects(before);
  if (!removed && selects(object)) return { type: was ? "MODIFIED" : "ADDED", object };
  if (!was) return undefined;
  const { resourceVersion } = object.metadata;
  return {
    type: "DELETED",
    object: { ...before, metadata: { ...before.metadata, resourceVersion } },
  };
}
