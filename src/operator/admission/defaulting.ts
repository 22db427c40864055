import { defaultingWarnings, withoutMinimums, withStoredDefaults } from "../../api/defaults.ts";
import type { PodCliqueSet } from "../../api/index.ts";
import { canonicalJson, isObject } from "../../api/json.ts";
import { resizing } from "./resizing.ts";
import { type AdmissionRequest, type AdmissionResponse, allow } from "./review.ts";

interface Operation {
  readonly op: "add" | "replace";
  readonly path: string;
  readonly value: unknown;
}

export function defaultSet({
  object,
  oldObject,
}: AdmissionRequest<PodCliqueSet>): AdmissionResponse {
  if (!object) return allow;
  // An edit of metadata alone, such as the removal of a finalizer, must not raise the generation.
  if (oldObject && canonicalJson(oldObject.spec) === canonicalJson(object.spec)) return allow;
  try {
    return defaulted(object, oldObject ?? undefined);
  } catch (error) {
    // This webhook runs before the schema is checked, and the schema names what is misshapen.
    if (error instanceof TypeError) return allow;
    throw error;
  }
}

function defaulted(set: PodCliqueSet, previous: PodCliqueSet | undefined): AdmissionResponse {
  const { following, claims, warnings } = resizing(set, previous);
  const { spec } = withStoredDefaults(withoutMinimums(set, following), previous);
  const operations: Operation[] = [
    ...additions(set.spec, spec, "/spec"),
    ...claims.map((path) => ({ op: "add", path, value: {} }) as const),
  ];
  if (operations.length === 0) return allow;
  const patch = Buffer.from(JSON.stringify(operations)).toString("base64");
  return {
    allowed: true,
    patchType: "JSONPatch",
    patch,
    warnings: [...defaultingWarnings(set, previous), ...warnings],
  };
}

/** The JSON Patch from `before` to `after`, which removes no field and resizes no list. */
function* additions(before: unknown, after: unknown, path: string): Generator<Operation> {
  if (before === after) return;
  if (Array.isArray(before) && Array.isArray(after)) {
    for (const [index, item] of after.entries())
      yield* additions(before[index], item, `${path}/${index}`);
  } else if (isObject(before) && isObject(after)) {
    for (const [key, value] of Object.entries(after)) {
      yield* additions(
        before[key],
        value,
        `${path}/${key.replaceAll("~", "~0").replaceAll("/", "~1")}`,
      );
    }
  } else if (before === undefined || before === null) {
    yield { op: "add", path, value: after };
  } else if (typeof before !== "object" && typeof after !== "object") {
    yield { op: "replace", path, value: after };
  }
}
