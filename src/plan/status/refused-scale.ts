/** How a `spec.replicas` past the limits is reported: on its object, and on the set. */
import type { LastError } from "../../api/index.ts";
import { timestamp } from "../data/text.ts";
import type { Refusal } from "../snapshot/scale-limits.ts";
import type { RefusedScale, StatusView } from "../snapshot/views.ts";
import { lastErrorsOf } from "./publish.ts";

export const tooManyReplicas = "ERR_TOO_MANY_REPLICAS";

function describeScale({ asked, kept, limit }: RefusedScale): string {
  return `spec.replicas: ${asked} would pass the set's limit of ${limit}, so it stays at ${kept}; scale it back`;
}

/** Names the largest, which comes last, and counts the rest. */
export function describeRefusals(refusals: readonly Refusal[]): string | undefined {
  const largest = refusals.at(-1);
  if (!largest) return undefined;
  const { resource, name } = largest.view;
  const others = refusals.length > 1 ? ` (and ${refusals.length - 1} more)` : "";
  return `${resource.kind} ${name}${others}: ${describeScale(largest)}`;
}

type Reporting = StatusView<{ readonly lastErrors?: readonly LastError[] }> & {
  readonly refusedScale?: RefusedScale;
};

/** Its failed write, and its refused scale or a set's `description` of all of them. */
export function errorsOf(
  view: Reporting,
  now: number,
  description = view.refusedScale && describeScale(view.refusedScale),
): LastError[] | undefined {
  const failures = lastErrorsOf(view);
  if (!description) return failures;
  const known = view.status?.lastErrors?.find((error) => error.code === tooManyReplicas);
  const observedAt = known?.observedAt ?? timestamp(now);
  return [...(failures ?? []), { code: tooManyReplicas, description, observedAt }];
}
