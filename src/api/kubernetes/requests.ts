import type { Container, PodSpec, PodStatus, Quantity } from "./index.ts";
import { parseQuantity } from "./quantity.ts";

/** Amounts as kube-scheduler counts them: millicores of `cpu`, whole units of everything else. */
export type Amounts = ReadonlyMap<string, number>;

type Quantities = Readonly<Record<string, Quantity>> | undefined;
/** Sums are taken in thousandths and rounded once, as Kubernetes does. */
type Thousandths = Map<string, number>;

export function amountsOf(quantities: Quantities): Amounts {
  return rounded(read(quantities));
}

/** What a pod takes from its node. It also takes one of the node's `pods`. */
export function podRequests(spec: PodSpec, status?: PodStatus): Amounts {
  const running: Thousandths = new Map();
  const infeasible = status?.conditions?.some(
    ({ type, reason }) => type === "PodResizePending" && reason === "Infeasible",
  );
  const startupPeak: Thousandths = new Map();
  for (const container of spec.initContainers ?? []) {
    if (isSidecar(container)) {
      add(running, containerRequests(container, status?.initContainerStatuses, infeasible));
    } else {
      raise(startupPeak, add(containerRequests(container), running));
    }
  }
  for (const container of spec.containers) {
    add(running, containerRequests(container, status?.containerStatuses, infeasible));
  }
  const total = raise(running, startupPeak);
  const whole = read(spec.resources?.requests);
  const held = duringResize(new Map(whole), status, infeasible);
  for (const [name, amount] of whole) total.set(name, held.get(name) ?? amount);
  return rounded(add(total, read(spec.overhead)).set("pods", 1000));
}

export function isSidecar(initContainer: Container): boolean {
  return initContainer.restartPolicy === "Always";
}

/** Devices such as `nvidia.com/gpu`, as opposed to what every node has. */
export function isExtended(resource: string): boolean {
  return resource.includes("/");
}

export function formatAmount(resource: string, amount: number): string {
  if (resource === "cpu") return String(amount / 1000);
  if (isExtended(resource) || resource === "pods" || amount < 2 ** 20) return String(amount);
  const [size, suffix] = amount < 2 ** 30 ? [2 ** 20, "Mi"] : [2 ** 30, "Gi"];
  return `${Number((amount / size).toFixed(2))}${suffix}`;
}

function containerRequests(
  { name, resources }: Container,
  statuses?: PodStatus["containerStatuses"],
  infeasibleResize = false,
): Thousandths {
  // The API server fills requests in from limits, but not in a template.
  const wanted = read(Object.assign({}, resources?.limits, resources?.requests));
  const status = statuses?.find((candidate) => candidate.name === name);
  return duringResize(wanted, status, infeasibleResize);
}

/** While a pod is resized in place, the larger of the old and the new size counts, if it can be had. */
function duringResize(
  wanted: Thousandths,
  status: Pick<PodStatus, "resources" | "allocatedResources"> | undefined,
  infeasibleResize = false,
): Thousandths {
  if (!status?.resources) return wanted;
  const actual = raise(read(status.resources.requests), read(status.allocatedResources));
  return infeasibleResize ? actual : raise(wanted, actual);
}

function read(quantities: Quantities): Thousandths {
  return new Map(
    Object.entries(quantities ?? {}).map(([name, quantity]) => [
      name,
      Math.round((parseQuantity(quantity) ?? 0) * 1000),
    ]),
  );
}

function rounded(thousandths: Thousandths): Amounts {
  const amounts = new Map<string, number>();
  for (const [name, amount] of thousandths) {
    if (amount > 0) amounts.set(name, name === "cpu" ? amount : Math.ceil(amount / 1000));
  }
  return amounts;
}

function add(sum: Thousandths, more: Thousandths): Thousandths {
  for (const [name, amount] of more) sum.set(name, (sum.get(name) ?? 0) + amount);
  return sum;
}

function raise(peak: Thousandths, other: Thousandths): Thousandths {
  for (const [name, amount] of other) peak.set(name, Math.max(peak.get(name) ?? 0, amount));
  return peak;
}
