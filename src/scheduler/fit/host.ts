import type { Node, StringMap, Taint } from "../../api/kubernetes/index.ts";
import { type Amounts, amountsOf, isExtended } from "../../api/kubernetes/requests.ts";
import { labelOf, matchesNode, tolerates } from "../../api/kubernetes/selectors.ts";
import type { Cluster } from "./cluster.ts";
import type { PodRules } from "./pod-rules.ts";
import { type Shape, sharePort, type Tenant } from "./shape.ts";
import type { Level } from "./unit.ts";
import type { NodeChoice, VolumeNeeds } from "./volumes.ts";

/** What placement reads of a Node. */
export interface NodeFacts {
  readonly name: string;
  readonly labels: StringMap;
  /** A cordon is among them. */
  readonly taints: readonly Taint[];
  readonly allocatable: Amounts;
}

/** What other pods and its volumes have to say about a pod's node. */
export interface Rules {
  readonly pods: PodRules;
  readonly volumes: VolumeNeeds;
}

/** Why a node would refuse a pod even if it were empty. */
export type Objection = "cordon" | "taint" | "selector" | "size";

const cordon: Taint = { key: "node.kubernetes.io/unschedulable", effect: "NoSchedule" };

export function nodeFacts({ metadata, spec, status }: Node): NodeFacts {
  const taints = (spec?.taints ?? []).map(({ key, value, effect }) => ({ key, value, effect }));
  return {
    name: metadata.name,
    labels: metadata.labels ?? {},
    taints: spec?.unschedulable ? [cordon, ...taints] : taints,
    allocatable: amountsOf(status?.allocatable),
  };
}

/** A node and the pods that take up room on it. */
export class Host {
  readonly name: string;
  readonly facts: NodeFacts;
  readonly tenants = new Set<Tenant>();
  readonly #free: Map<string, number>;
  readonly #devices: readonly string[];
  readonly #domains = new Map<string, string | undefined>();
  readonly #cluster: Cluster;
  /** A deploy asks every node about one shape, gang after gang. */
  #last:
    | { readonly shape: Shape; readonly welcomes: boolean; readonly reluctance: number }
    | undefined;

  constructor(facts: NodeFacts, cluster: Cluster) {
    this.#cluster = cluster;
    this.name = facts.name;
    this.facts = facts;
    this.#free = new Map(facts.allocatable);
    this.#devices = [...facts.allocatable.keys()].filter(isExtended);
  }

  add(tenant: Tenant): void {
    if (this.tenants.has(tenant)) return;
    this.tenants.add(tenant);
    this.#count(tenant, 1);
  }

  remove(tenant: Tenant): void {
    if (this.tenants.delete(tenant)) this.#count(tenant, -1);
  }

  #count(tenant: Tenant, sign: 1 | -1): void {
    for (const { resource, amount } of tenant.shape.requests) {
      this.#free.set(resource, (this.#free.get(resource) ?? 0) - sign * amount);
    }
    this.#cluster.neighbours.count(this, tenant, sign);
  }

  free(resource: string): number {
    return Math.max(0, this.#balance(resource));
  }

  /** Negative if more is asked of the node than it has. */
  #balance(resource: string): number {
    const free = this.#free.get(resource) ?? 0;
    return free > 0 ? free : free + this.#fromDra(resource);
  }

  #fromDra(resource: string): number {
    if (this.facts.allocatable.has(resource)) return 0;
    return this.#cluster.devices.supply(this.name, resource);
  }

  label(key: string): string | undefined {
    return labelOf(this.facts.labels, key);
  }

  /** Whether it has devices, and all are free: it can still take a pod that needs a whole node. */
  get isUntouched(): boolean {
    const { allocatable } = this.facts;
    return (
      this.#devices.length > 0 &&
      this.#devices.every((device) => this.free(device) === allocatable.get(device))
    );
  }

  /** How many more pods of this size its free resources hold. */
  capacity({ requests }: Shape): number {
    let count = Number.POSITIVE_INFINITY;
    for (const { resource, amount } of requests) {
      const free = this.#balance(resource);
      if (free < amount) return 0;
      count = Math.min(count, Math.floor(free / amount));
    }
    return count;
  }

  /** Whether more is asked of it than it has, of something that this shape needs. */
  isOverbooked({ requests }: Shape): boolean {
    return requests.some(({ resource }) => this.#balance(resource) < 0);
  }

  /**
   * At most how many more pods like this one kube-scheduler would bind here; if any, it would bind
   * one. With `eventually`, affinity and skew are taken to be met by pods that are yet to come.
   */
  slots(tenant: Tenant, eventually = false): number {
    const { shape } = tenant;
    let slots = this.capacity(shape);
    if (slots === 0 || !this.#judge(shape).welcomes) return 0;
    if (shape.hostPorts.length > 0 || shape.channel) {
      for (const neighbour of this.tenants) if (this.#clash(tenant, neighbour)) return 0;
      slots = 1;
    }
    const rules = this.#cluster.rulesFor(tenant);
    if (!rules) return slots;
    if (!this.#reaches(rules.volumes) || !(eventually || rules.pods.admitsNow(this))) return 0;
    return Math.min(slots, rules.pods.limit(this));
  }

  /** Whether the pod may be on this node, whatever its size and whoever else is here. */
  allows(tenant: Tenant): boolean {
    return (
      !this.untolerated(tenant.shape) && this.isSelectedBy(tenant.shape) && this.reaches(tenant)
    );
  }

  /** Whether the pod's bound volumes can be used here. */
  reaches(tenant: Tenant): boolean {
    const volumes = tenant.volumeClaims && this.#cluster.rulesFor(tenant)?.volumes;
    return !volumes || this.#reaches(volumes);
  }

  objection(shape: Shape): Objection | undefined {
    const taint = this.untolerated(shape);
    if (taint) return taint.key === cordon.key ? "cordon" : "taint";
    if (!this.isSelectedBy(shape)) return "selector";
    const size = (resource: string): number =>
      this.facts.allocatable.get(resource) ?? this.#fromDra(resource);
    return shape.requests.some((r) => r.amount > size(r.resource)) ? "size" : undefined;
  }

  /** How far this node is from what the pod would like, other pods aside. Lower is better. */
  reluctance(tenant: Tenant): number {
    const { reluctance } = this.#judge(tenant.shape);
    const volumes = tenant.volumeClaims && this.#cluster.rulesFor(tenant)?.volumes;
    // kube-scheduler will most likely refuse a node where a volume can't be made.
    return volumes?.preferred.some((choice) => !this.#isIn(choice)) ? reluctance + 1e7 : reluctance;
  }

  /** What its labels and taints make of a shape, which never changes. */
  #judge(shape: Shape): { readonly welcomes: boolean; readonly reluctance: number } {
    if (this.#last?.shape === shape) return this.#last;
    const { name, labels, taints } = this.facts;
    // A preferred term weighs 1 to 100: more than devices left idle, less than a soft taint.
    let reluctance = shape.devices === 0 && this.#devices.length > 0 ? 0.5 : 0;
    for (const taint of taints) if (!tolerates(shape.tolerations, taint)) reluctance += 1000;
    for (const { preference, weight } of shape.preferredNodeTerms) {
      if (matchesNode(preference, name, labels)) reluctance -= weight;
    }
    const welcomes = !this.untolerated(shape) && this.isSelectedBy(shape);
    this.#last = { shape, welcomes, reluctance };
    return this.#last;
  }

  /** The node's domain at a level, qualified by the wider ones: two blocks may each have a rack-1. */
  domain(level: Level): string | undefined {
    const cached = this.#domains.get(level.id);
    if (cached !== undefined || this.#domains.has(level.id)) return cached;
    const own = labelOf(this.facts.labels, level.key);
    const path = level.keys.map((key) => labelOf(this.facts.labels, key) ?? "");
    const domain = own === undefined ? undefined : path.join("/");
    this.#domains.set(level.id, domain);
    return domain;
  }

  untolerated(shape: Shape): Taint | undefined {
    for (const taint of this.facts.taints) {
      if (taint.effect !== "PreferNoSchedule" && !tolerates(shape.tolerations, taint)) return taint;
    }
    return undefined;
  }

  isSelectedBy({ nodeSelector, nodeTerms }: Shape): boolean {
    for (const [key, value] of nodeSelector) if (this.facts.labels[key] !== value) return false;
    return nodeTerms.length === 0 || this.#isIn(nodeTerms);
  }

  #isIn(choice: NodeChoice): boolean {
    return choice.some((term) => matchesNode(term, this.name, this.facts.labels));
  }

  #reaches({ required }: VolumeNeeds): boolean {
    return required.every((choice) => this.#isIn(choice));
  }

  #clash(one: Tenant, other: Tenant): boolean {
    return (
      sharePort(one, other) || (one.shape.channel && this.#cluster.devices.holdsChannel(other))
    );
  }
}
