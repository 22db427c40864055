/**
 * What the startup order's init container asks for: what one of the pod's own containers has, cut
 * down to what it needs or the namespace demands. As it never runs beside them, the pod keeps its QoS
 * class and its effective requests and limits, and passes any LimitRange or quota that it would alone.
 * A plain copy would too, but a kubelet would pin the copy's CPUs and memory away from the GPUs.
 */
import type {
  LimitRangeItem,
  PodSpec,
  Quantity,
  ResourceRequirements,
} from "../../api/kubernetes/index.ts";
import { parseQuantity } from "../../api/kubernetes/quantity.ts";

const ample: Readonly<Record<string, Quantity>> = {
  cpu: "100m",
  memory: "128Mi",
  "ephemeral-storage": "128Mi",
};

/** Under a lower limit it could be killed, so it is better refused. */
export const leastStartupMemory = "64Mi";

interface Allowance {
  readonly request: Quantity | undefined;
  readonly limit: Quantity | undefined;
}

/** `ranges` are the items of all the namespace's LimitRanges. */
export function startupResources(
  spec: PodSpec,
  ranges: readonly LimitRangeItem[],
): ResourceRequirements {
  const rules = ranges.filter(({ type }) => type === "Container");
  // A stored `min` or `max` implies a `defaultRequest`. Left out, a device would get that default.
  const ruled = rules.flatMap((it) =>
    Object.keys({ ...it.defaultRequest, ...it.maxLimitRequestRatio }),
  );
  const requests: Record<string, Quantity> = {};
  const limits: Record<string, Quantity> = {};
  for (const name of new Set(["cpu", "memory", ...ruled])) {
    const { request, limit } = allowanceOf(name, spec, rules);
    if (request !== undefined) requests[name] = request;
    if (limit !== undefined) limits[name] = limit;
  }
  const memory = amountOf(limits.memory);
  if (memory > 0 && memory < amountOf(leastStartupMemory)) {
    requests.memory = limits.memory = leastStartupMemory;
  }
  return { requests, limits };
}

function allowanceOf(
  name: string,
  { containers }: PodSpec,
  rules: readonly LimitRangeItem[],
): Allowance {
  const stated = (field: Exclude<keyof LimitRangeItem, "type">): Quantity[] =>
    ascending(rules.flatMap((rule) => rule[field]?.[name] ?? []));
  const [[defaultRequest], [defaultLimit]] = [stated("defaultRequest"), stated("default")];
  const size = ({ limit }: Allowance): number => amountOf(limit ?? Number.MAX_SAFE_INTEGER);
  const [largest] = containers
    .map(({ resources: { requests, limits } = {} }) => ({
      request: requests?.[name] ?? limits?.[name] ?? defaultRequest,
      limit: limits?.[name] ?? defaultLimit,
    }))
    .sort((a, b) => size(b) - size(a) || amountOf(b.request) - amountOf(a.request));

  // It needs nothing else, but no ratio admits 0.
  const need = ample[name] ?? (stated("maxLimitRequestRatio").length > 0 ? undefined : "0");
  const cut = (own: Quantity | undefined): Quantity | undefined => {
    if (own === undefined) return undefined;
    const [lesser = own] = ascending([own, need ?? own]);
    return ascending([lesser, ...stated("min")]).at(-1);
  };
  return { request: cut(largest?.request), limit: cut(largest?.limit) };
}

function ascending(quantities: readonly Quantity[]): Quantity[] {
  return quantities.toSorted((a, b) => amountOf(a) - amountOf(b));
}

function amountOf(quantity: Quantity | undefined): number {
  return parseQuantity(quantity) ?? 0;
}
