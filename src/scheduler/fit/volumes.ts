import type {
  NodeSelectorTerm,
  PersistentVolume,
  PersistentVolumeClaim,
  StorageClass,
} from "../../api/kubernetes/index.ts";
import { Listing } from "./listing.ts";
import { addTo } from "./neighbours.ts";
import type { Tenant } from "./shape.ts";

/** A node must match one of the terms. */
export type NodeChoice = readonly NodeSelectorTerm[];

/** What a pod's volumes ask of its node. */
export interface VolumeNeeds {
  /** Why the pod fits nowhere for now. */
  readonly obstacle: string | undefined;
  readonly required: readonly NodeChoice[];
  /** Where unbound volumes can be made. An existing volume elsewhere may serve as well. */
  readonly preferred: readonly NodeChoice[];
}

export function claimFacts({ metadata, spec, status }: PersistentVolumeClaim) {
  const { annotations = {} } = metadata;
  return {
    volume: spec?.volumeName || undefined,
    bound: "pv.kubernetes.io/bind-completed" in annotations || status?.phase === "Bound",
    lost: status?.phase === "Lost",
    terminating: Boolean(metadata.deletionTimestamp),
    exclusive: spec?.accessModes?.includes("ReadWriteOncePod") ?? false,
    storageClass: annotations["volume.beta.kubernetes.io/storage-class"] ?? spec?.storageClassName,
    selectedNode: annotations["volume.kubernetes.io/selected-node"],
  };
}

type ClaimFacts = ReturnType<typeof claimFacts>;

const zoneKeys = ["topology.kubernetes.io/zone", "topology.kubernetes.io/region"];

/** Its node affinity, and the zone that older volumes give as a label. */
export function volumeFacts({ metadata, spec }: PersistentVolume): readonly NodeChoice[] {
  const zones = zoneKeys.flatMap((key): NodeChoice[] => {
    const values = metadata.labels?.[key]?.split("__");
    if (!values) return [];
    const within = { matchExpressions: [{ key, operator: "In", values } as const] };
    return [[within, { matchExpressions: [{ key, operator: "DoesNotExist" }] }]];
  });
  const terms = spec?.nodeAffinity?.required?.nodeSelectorTerms;
  return terms ? [terms, ...zones] : zones;
}

export function classFacts({ volumeBindingMode, allowedTopologies = [] }: StorageClass) {
  const topologies: NodeChoice = allowedTopologies.map(({ matchLabelExpressions = [] }) => ({
    matchExpressions: matchLabelExpressions.map((one) => ({ ...one, operator: "In" })),
  }));
  return { waitsForPod: volumeBindingMode === "WaitForFirstConsumer", topologies };
}

/** kube-scheduler's VolumeBinding, VolumeZone and VolumeRestrictions, short of binding claims. */
export class Volumes {
  readonly claims = new Listing<ClaimFacts>();
  readonly volumes = new Listing<readonly NodeChoice[]>();
  readonly classes = new Listing<ReturnType<typeof classFacts>>();
  readonly #users = new Map<string, number>();

  count({ namespace, volumeClaims = [] }: Tenant, change: 1 | -1): void {
    for (const { name } of volumeClaims) addTo(this.#users, `${namespace}/${name}`, change);
  }

  needsOf({ namespace, volumeClaims = [] }: Tenant): VolumeNeeds {
    let obstacle: string | undefined;
    const required: NodeChoice[] = [];
    const preferred: NodeChoice[] = [];
    for (const { name, ephemeral } of volumeClaims) {
      const claim = this.claims.get(`${namespace}/${name}`);
      const fault = ephemeral ? undefined : this.#faultOf(claim);
      obstacle ??= fault && `PersistentVolumeClaim ${name} ${fault}`;
      const topologies = this.classes.get(claim?.storageClass ?? "")?.topologies;
      if (claim?.volume) required.push(...(this.volumes.get(claim.volume) ?? []));
      else if (claim?.selectedNode) preferred.push(nodeNamed(claim.selectedNode));
      else if (topologies?.length) preferred.push(topologies);
    }
    return { obstacle, required, preferred };
  }

  /** Why these pods can't all have their volumes, on any nodes. */
  obstacleTo(newcomers: readonly Tenant[]): string | undefined {
    const taken = new Set<string>();
    for (const tenant of newcomers) {
      if (!tenant.volumeClaims) continue;
      const { obstacle } = this.needsOf(tenant);
      if (obstacle) return obstacle;
      for (const { name, ephemeral } of tenant.volumeClaims) {
        const key = `${tenant.namespace}/${name}`;
        if (ephemeral || !this.claims.get(key)?.exclusive) continue;
        if (this.#users.has(key) || taken.has(key)) {
          return `PersistentVolumeClaim ${name} is ReadWriteOncePod, and another pod uses it`;
        }
        taken.add(key);
      }
    }
    return undefined;
  }

  #faultOf(claim: ClaimFacts | undefined): string | undefined {
    if (!claim) return this.claims.isComplete() ? "does not exist" : undefined;
    if (claim.terminating) return "is being deleted";
    if (claim.lost) return "has lost its volume";
    if (claim.bound) return undefined;
    const { storageClass, volume } = claim;
    const waitsForPod =
      storageClass && (this.classes.get(storageClass)?.waitsForPod ?? !this.classes.isComplete());
    if (waitsForPod && !volume) return undefined;
    const lacksClass = storageClass && !volume && !this.classes.get(storageClass);
    return `is not bound yet${lacksClass ? `, and there is no StorageClass ${storageClass}` : ""}`;
  }
}

function nodeNamed(name: string): NodeChoice {
  return [{ matchFields: [{ key: "metadata.name", operator: "In", values: [name] }] }];
}
