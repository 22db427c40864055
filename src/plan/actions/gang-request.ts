import type { GangTopologyConstraint, TopologyLevel } from "../../api/index.ts";
import type { PodSpec } from "../../api/kubernetes/index.ts";
import type { GangView, PodView } from "../snapshot/views.ts";

/** One podgroup of a gang that is not fully scheduled. */
export interface PodGroupRequest {
  /** The PodClique's name. */
  readonly name: string;
  readonly minimum: number;
  /** How many pods it will have once replacements on their way exist. */
  readonly expected: number;
  /** The size of the whole PodClique, whose pods a coherent update spreads over several gangs. */
  readonly replicas: number;
  /** What its next pod is made from. */
  readonly podSpec: PodSpec;
  /** Its live pods, without those that are about to be replaced. */
  pods(): readonly PodView[];
}

/**
 * Offered to built-in placement for each gang with a pod that is missing, gated or unbound.
 * A request keeps its identity for as long as nothing in its set replica changes.
 */
export interface GangRequest {
  /** Its spec is up to date, with the translated constraints and the priority class. */
  readonly gang: GangView;
  readonly tier: "base" | "scaled";
  /** Its minimum exists and is listed, and nothing else (its base gang, say) holds it back. */
  readonly releasable: boolean;
  /** The set replica's name, which is also its pods' `subdomain`. */
  readonly replica: string;
  /** The set's own constraint, which binds all gangs of one set replica together. */
  readonly replicaConstraint: GangTopologyConstraint | undefined;
  /** The levels of the set's topology, widest first. */
  readonly levels: readonly TopologyLevel[];
  /** In the order of `gang.spec.podgroups`. */
  readonly groups: readonly PodGroupRequest[];
}
