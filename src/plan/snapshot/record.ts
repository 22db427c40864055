import type { DefaultedTemplate } from "../../api/defaults.ts";
import { isObject, parseOrUndefined } from "../../api/json.ts";
import type { StringMap } from "../../api/kubernetes/resource.ts";
import type { SchedulerName } from "../../api/settings.ts";

/** Ties a template to its hashes. Clusters store it: every later release must read this format. */
export interface RevisionRecord {
  readonly setUid: string;
  readonly scheduler: SchedulerName;
  /** Whether the set may read claim templates in other namespaces. */
  readonly authorChecked?: boolean;
  readonly generationHash: string;
  readonly cliqueHashes: StringMap;
  /** By group, the `minAvailable` that names its scaled gangs, if the template's is another. */
  readonly firstScaled?: Readonly<Record<string, number>>;
  /** Names its layout, unless that is the set's first. */
  readonly layout?: string | undefined;
  /** The omitted fields that take v1beta1's defaults, as the set's annotation lists them. */
  readonly v1beta1Defaults?: string | undefined;
  /** It was read off running objects, so it does only for keeping them: no set may take its template. */
  readonly rebuilt?: boolean;
  readonly template: DefaultedTemplate;
}

const format = 1;

/**
 * A ControllerRevision's `data`. It is immutable byte for byte, yet any patch, the garbage
 * collector's too, has it serialised again by Go. Base64 under sorted keys comes out the same.
 */
export function encodeRecord(record: RevisionRecord): { format: number; record: string } {
  return { format, record: Buffer.from(JSON.stringify(record)).toString("base64") };
}

/** Undefined for anything but a record of ours. */
export function decodeRecord(data: unknown): RevisionRecord | undefined {
  if (!isObject(data) || data.format !== format || typeof data.record !== "string")
    return undefined;
  const record = parseOrUndefined(Buffer.from(data.record, "base64").toString());
  return isRecord(record) ? record : undefined;
}

function isRecord(value: unknown): value is RevisionRecord {
  if (!isObject(value) || typeof value.generationHash !== "string") return false;
  const { cliqueHashes, template } = value;
  return isObject(cliqueHashes) && isObject(template) && Array.isArray(template.cliques);
}
