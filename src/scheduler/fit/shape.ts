import type {
  NodeSelectorTerm,
  Pod,
  PodAffinityTerm,
  PodSpec,
  PodStatus,
  PreferredSchedulingTerm,
  StringMap,
  Toleration,
  TopologySpreadConstraint,
  WeightedPodAffinityTerm,
} from "../../api/kubernetes/index.ts";
import { isExtended, isSidecar, podRequests } from "../../api/kubernetes/requests.ts";
import { mnnvlClaim } from "../../api/mnnvl.ts";
import { sameJson } from "../../plan/data/json.ts";

export const hostnameKey = "kubernetes.io/hostname";

export interface Request {
  readonly resource: string;
  readonly amount: number;
}

export interface HostPort {
  readonly port: number;
  readonly protocol: string;
  /** Undefined for every address. */
  readonly address: string | undefined;
}

/** The part of a pod spec that decides where it fits. */
export interface Shape {
  /** Shapes with one id are alike. */
  readonly id: number;
  readonly requests: readonly Request[];
  /** How many GPUs and other extended resources it asks for. */
  readonly devices: number;
  readonly nodeSelector: readonly (readonly [key: string, value: string])[];
  /** A node must match one of these, if there are any. */
  readonly nodeTerms: readonly NodeSelectorTerm[];
  readonly preferredNodeTerms: readonly PreferredSchedulingTerm[];
  readonly tolerations: readonly Toleration[];
  readonly hostPorts: readonly HostPort[];
  /** Its required pod anti-affinity and affinity. */
  readonly repels: readonly PodAffinityTerm[];
  readonly attracts: readonly PodAffinityTerm[];
  /** Those of anti-affinity have negative weights. */
  readonly preferredPodTerms: readonly WeightedPodAffinityTerm[];
  readonly spreads: readonly TopologySpreadConstraint[];
  /** Whether it has any of those four. */
  readonly hasPodTerms: boolean;
  /** It takes its node's one MNNVL channel. */
  readonly channel: boolean;
  /** How many other ResourceClaims are made for it alone. */
  readonly ownClaims: number;
}

/** A pod, as far as it matters to a node and to its neighbours there. */
export interface Tenant {
  readonly shape: Shape;
  readonly namespace: string;
  readonly labels: StringMap;
  readonly terminating?: boolean | undefined;
  /** Its PersistentVolumeClaims, if any. An ephemeral one is made for this pod alone. */
  readonly volumeClaims?: readonly { name: string; ephemeral: boolean }[] | undefined;
  /** The names of its ResourceClaims, if any. */
  readonly deviceClaims?: readonly string[] | undefined;
}

const mostShapes = 5000;

/** Thousands of pods share a handful of shapes. Forgetting one only costs that sharing. */
export class ShapePool {
  readonly #known = new Map<string, Shape>();
  #lastId = 0;

  shapeOf(spec: PodSpec, status?: PodStatus): Shape {
    const traits = traitsOf(spec, status);
    const key = JSON.stringify(traits);
    const known = this.#known.get(key);
    if (known) return known;
    if (this.#known.size >= mostShapes) this.#known.clear();
    const shape = { id: ++this.#lastId, ...traits };
    this.#known.set(key, shape);
    return shape;
  }
}

function traitsOf(spec: PodSpec, status?: PodStatus): Omit<Shape, "id"> {
  const requests = [...podRequests(spec, status)].map(([resource, amount]) => ({
    resource,
    amount,
  }));
  // A bound pod only takes up room: how it chose its node no longer matters.
  const choice = spec.nodeName ? undefined : spec;
  const { nodeAffinity, podAffinity, podAntiAffinity } = choice?.affinity ?? {};
  const disliked = podAntiAffinity?.preferredDuringSchedulingIgnoredDuringExecution ?? [];
  const podTerms = {
    repels: spec.affinity?.podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? [],
    attracts: podAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? [],
    preferredPodTerms: [
      ...(podAffinity?.preferredDuringSchedulingIgnoredDuringExecution ?? []),
      ...disliked.map((term) => ({ ...term, weight: -term.weight })),
    ],
    spreads: choice?.topologySpreadConstraints ?? [],
  };
  return {
    requests,
    devices: requests.reduce((sum, r) => sum + (isExtended(r.resource) ? r.amount : 0), 0),
    nodeSelector: Object.entries(choice?.nodeSelector ?? {}),
    nodeTerms:
      nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms ?? [],
    preferredNodeTerms: nodeAffinity?.preferredDuringSchedulingIgnoredDuringExecution ?? [],
    tolerations: choice?.tolerations ?? [],
    hostPorts: hostPortsOf(spec),
    ...podTerms,
    hasPodTerms: Object.values(podTerms).some((terms) => terms.length > 0),
    channel: spec.resourceClaims?.some(({ name }) => name === mnnvlClaim) ?? false,
    ownClaims: (spec.resourceClaims ?? []).filter(
      ({ name, resourceClaimTemplateName }) => resourceClaimTemplateName && name !== mnnvlClaim,
    ).length,
  };
}

/** Gives `previous` itself if nothing has changed, and else shares its labels if it can. */
export function tenantOf({ metadata, spec, status }: Pod, shape: Shape, previous?: Tenant): Tenant {
  const { name, namespace = "", labels = {} } = metadata;
  const volumeClaims = spec?.volumes?.flatMap(({ persistentVolumeClaim: claim, ...volume }) => {
    if (volume.ephemeral) return { name: `${name}-${volume.name}`, ephemeral: true };
    return claim ? { name: claim.claimName, ephemeral: false } : [];
  });
  const deviceClaims = [...(spec?.resourceClaims ?? []), ...(status?.resourceClaimStatuses ?? [])]
    .filter((claim) => claim.name !== mnnvlClaim)
    .flatMap(({ resourceClaimName }) => resourceClaimName ?? []);
  const tenant: Tenant = {
    shape,
    namespace,
    labels: previous && sameJson(previous.labels, labels) ? previous.labels : labels,
    terminating: Boolean(metadata.deletionTimestamp),
    volumeClaims: volumeClaims?.length ? volumeClaims : undefined,
    deviceClaims: deviceClaims.length > 0 ? deviceClaims : undefined,
  };
  const isSame = (key: string): boolean =>
    sameJson(tenant[key as keyof Tenant], previous?.[key as keyof Tenant]);
  return previous?.shape === shape && Object.keys(tenant).every(isSame) ? previous : tenant;
}

/** Without whatever else it is. */
export function tenantIn(it: Tenant): Tenant {
  const { shape, namespace, labels, terminating, volumeClaims, deviceClaims } = it;
  return { shape, namespace, labels, terminating, volumeClaims, deviceClaims };
}

export function requestOf(shape: Shape, resource: string): number {
  return shape.requests.find((request) => request.resource === resource)?.amount ?? 0;
}

function hostPortsOf(spec: PodSpec): readonly HostPort[] {
  return [...(spec.initContainers ?? []).filter(isSidecar), ...spec.containers]
    .flatMap((container) => container.ports ?? [])
    .map(({ hostPort, containerPort, protocol = "TCP", hostIP }) => ({
      port: hostPort || (spec.hostNetwork ? containerPort : 0),
      protocol,
      address: hostIP && hostIP !== "0.0.0.0" ? hostIP : undefined,
    }))
    .filter(({ port }) => port > 0);
}

export function sharePort(one: Tenant, other: Tenant): boolean {
  const clash = (a: HostPort, b: HostPort): boolean =>
    a.port === b.port &&
    a.protocol === b.protocol &&
    (!a.address || !b.address || a.address === b.address);
  return one.shape.hostPorts.some((a) => other.shape.hostPorts.some((b) => clash(a, b)));
}
