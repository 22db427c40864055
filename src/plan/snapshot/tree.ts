import type { Resource } from "../../api/kubernetes/resource.ts";
import { SparseArray } from "../data/sparse-array.ts";
import type { Address } from "./address.ts";
import {
  type BaseView,
  type ChildView,
  type CliqueView,
  childOf,
  type GangView,
  type GroupView,
  isOwnedBy,
  isStopped,
  type OwnedResourceView,
  type PodView,
} from "./views.ts";
import type { VolumeClaimsByIndex } from "./volume-claims.ts";

/**
 * A set's children, filed by address, in an immutable tree that shares what an event leaves alone.
 * Being filed here is no proof of ownership: plans check each owner's UID.
 */
export interface SetNode {
  readonly owned: OwnedResources;
  readonly replicas: SparseArray<ReplicaNode>;
}

export interface ReplicaNode {
  readonly owned: OwnedResources;
  readonly gangs: ReadonlyMap<string, GangNode>;
  /** By template name, as are groups. */
  readonly cliques: ReadonlyMap<string, CliqueNode>;
  readonly groups: ReadonlyMap<string, GroupNode>;
}

export interface GroupNode {
  readonly owned: OwnedResources;
  readonly group: GroupView | undefined;
  readonly replicas: SparseArray<GroupReplicaNode>;
}

export type GroupReplicaNode = Omit<ReplicaNode, "groups">;

export interface GangNode {
  readonly owned: OwnedResources;
  readonly gang: GangView | undefined;
}

/** By pod index, which a pod shares with its predecessors and duplicates. */
export type PodsByIndex = SparseArray<readonly PodView[]>;

export interface CliqueNode {
  readonly owned: OwnedResources;
  readonly clique: CliqueView | undefined;
  readonly live: PodsByIndex;
  readonly stopped: PodsByIndex;
  readonly terminating: PodsByIndex;
  /** The last pod that this operator saw vanish, until its replacement has a node. */
  readonly gone: PodsByIndex;
  /** By pod index. Empty unless the clique makes claims for each pod. */
  readonly claims: SparseArray<ClaimsNode>;
  /** Empty while there is no PodClique. */
  readonly volumeClaims: VolumeClaimsByIndex;
}

export interface ClaimsNode {
  readonly owned: OwnedResources;
  /** A live pod has its index. */
  readonly occupied: true | undefined;
}

/** By `resourceKey`. */
export type OwnedResources = ReadonlyMap<string, OwnedResourceView>;

export function resourceKey(resource: Resource, name: string): string {
  return `${resource.apiVersion}/${resource.kind}/${name}`;
}

const nothing: ReadonlyMap<string, never> = new Map<string, never>();
const owned = nothing;

export const nothingOwned: OwnedResources = nothing;
export const emptySet: SetNode = { owned, replicas: SparseArray.empty };
export const emptyGroupReplica: GroupReplicaNode = { owned, gangs: nothing, cliques: nothing };
export const emptyReplica: ReplicaNode = { ...emptyGroupReplica, groups: nothing };
export const emptyGroup: GroupNode = { owned, group: undefined, replicas: SparseArray.empty };
export const emptyGang: GangNode = { owned, gang: undefined };
export const emptyClique: CliqueNode = {
  owned,
  clique: undefined,
  live: SparseArray.empty,
  stopped: SparseArray.empty,
  terminating: SparseArray.empty,
  gone: SparseArray.empty,
  claims: SparseArray.empty,
  volumeClaims: SparseArray.empty,
};
const emptyClaims: ClaimsNode = { owned, occupied: undefined };

/** Puts a view into the tree, or takes it out. */
export interface Filing {
  readonly address: Address;
  readonly view: ChildView;
  readonly present: boolean;
  /** It is taken out for good, not to make way for its next version. */
  readonly deleted?: boolean;
  /** They come and go with a PodClique. */
  readonly volumeClaims?: VolumeClaimsByIndex;
}

export function file(node: SetNode, filing: Filing): SetNode {
  const index = filing.address.replica;
  if (index === undefined) return fileOwned(node, filing);
  const replica = fileInReplica(node.replicas.get(index) ?? emptyReplica, filing);
  return { ...node, replicas: node.replicas.with(index, unlessEmpty(replica)) };
}

function fileInReplica(node: ReplicaNode, filing: Filing): ReplicaNode {
  const name = filing.address.group;
  if (name === undefined) return fileInUnit(node, filing);
  const group = fileInGroup(node.groups.get(name) ?? emptyGroup, filing);
  return { ...node, groups: withEntry(node.groups, name, unlessEmpty(group)) };
}

function fileInGroup(node: GroupNode, filing: Filing): GroupNode {
  const { address, view, present } = filing;
  if (view.type === "group") return { ...node, group: present ? view : undefined };
  const index = address.groupReplica;
  if (index === undefined) return fileOwned(node, filing);
  const replica = fileInUnit(node.replicas.get(index) ?? emptyGroupReplica, filing);
  return { ...node, replicas: node.replicas.with(index, unlessEmpty(replica)) };
}

function fileInUnit<Node extends GroupReplicaNode>(node: Node, filing: Filing): Node {
  const { clique, gang } = filing.address;
  if (clique !== undefined) {
    const filed = fileInClique(node.cliques.get(clique) ?? emptyClique, filing);
    return { ...node, cliques: withEntry(node.cliques, clique, unlessEmpty(filed)) };
  }
  if (gang !== undefined) {
    const filed = fileInGang(node.gangs.get(gang) ?? emptyGang, filing);
    return { ...node, gangs: withEntry(node.gangs, gang, unlessEmpty(filed)) };
  }
  return fileOwned(node, filing);
}

function fileInGang(node: GangNode, filing: Filing): GangNode {
  const { view, present } = filing;
  if (view.type !== "gang") return fileOwned(node, filing);
  return { ...node, gang: present ? view : undefined };
}

function fileInClique(node: CliqueNode, filing: Filing): CliqueNode {
  const { address, view, present, deleted } = filing;
  if (view.type === "clique") {
    const gone = deleted || view.spec.replicas === 0 ? SparseArray.empty : node.gone;
    const volumeClaims = (present && filing.volumeClaims) || SparseArray.empty;
    return { ...node, gone, volumeClaims, clique: present ? view : undefined };
  }
  const filed = view.type === "pod" ? filePod(node, view, filing) : node;
  const usesClaims = view.type === "pod" && (view.hasOwnClaims || node.claims.get(view.index));
  const index = usesClaims ? view.index : address.podIndex;
  if (index === undefined) return fileOwned(filed, filing);
  const { owned } = fileOwned(node.claims.get(index) ?? emptyClaims, filing);
  const claims: ClaimsNode = { owned, occupied: filed.live.get(index) && true };
  return { ...filed, claims: node.claims.with(index, unlessEmpty(claims)) };
}

function filePod(node: CliqueNode, view: PodView, { present, deleted }: Filing): CliqueNode {
  const bin = view.terminating ? "terminating" : isStopped(view) ? "stopped" : "live";
  const others = (node[bin].get(view.index) ?? []).filter((pod) => pod.uid !== view.uid);
  const pods = present ? [...others, view] : others;
  const filed = { ...node, [bin]: node[bin].with(view.index, pods.length > 0 ? pods : undefined) };
  if (!deleted && !node.gone.get(view.index)) return filed;

  const { clique, live, gone } = filed;
  const missed = view.index < (clique?.spec.replicas ?? 0) && isOwnedBy(view, clique);
  if (live.get(view.index)?.some((pod) => pod.scheduled)) {
    return { ...filed, gone: gone.with(view.index, undefined) };
  }
  return deleted && missed ? { ...filed, gone: gone.with(view.index, [view]) } : filed;
}

/** What is known of the pods that had this index, and are not live any more. */
export function predecessorsAt(node: CliqueNode, index: number): PodView[] {
  return [node.gone, node.stopped, node.terminating].flatMap((bin) => bin.get(index) ?? []);
}

function fileOwned<Node extends { readonly owned: OwnedResources }>(
  node: Node,
  { view, present }: Filing,
): Node {
  if (view.type !== "owned") return node;
  const key = resourceKey(view.resource, view.name);
  return { ...node, owned: withEntry(node.owned, key, present ? view : undefined) };
}

function withEntry<V>(
  map: ReadonlyMap<string, V>,
  key: string,
  value: V | undefined,
): ReadonlyMap<string, V> {
  const copy = new Map(map);
  if (value === undefined) copy.delete(key);
  else copy.set(key, value);
  return copy;
}

function unlessEmpty<Node extends object>(node: Node): Node | undefined {
  const isEmpty = (field: { readonly size?: number } | undefined): boolean =>
    field === undefined || field.size === 0;
  return Object.values(node).every(isEmpty) ? undefined : node;
}

/** Every clique node of a replica, grouped ones too. */
export function* cliquesIn(node: ReplicaNode | GroupReplicaNode): Generator<CliqueNode, void> {
  yield* node.cliques.values();
  if (!("groups" in node)) return;
  for (const group of node.groups.values()) {
    for (const replica of group.replicas.values()) yield* replica.cliques.values();
  }
}

/**
 * The gang that a set replica or a group replica called `name` came with, if it was taken over.
 * `owner` owns the node's cliques, whose labels outlast a deleted gang.
 */
export function inheritedGangOf(
  set: BaseView,
  name: string,
  node: GroupReplicaNode,
  owner: BaseView,
): string | undefined {
  return [
    ...[...node.gangs.values()].map(({ gang }) => childOf(set, gang)),
    ...[...node.cliques.values()].map(({ clique }) => childOf(owner, clique)),
  ]
    .flatMap((view) => (view?.inheritedGang?.serves === name ? [view.inheritedGang.name] : []))
    .sort()[0];
}
