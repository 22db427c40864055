import type { StringMap } from "../api/kubernetes/resource.ts";
import type { Occupant } from "./cache.ts";
import type { PodInfo } from "./pod-info.ts";
import type { Tier } from "./reservations.ts";

/** By pod UID. */
export type Nodes = ReadonlyMap<string, string>;

/** Why no nodes were found. Gangs that are alike get the same. */
export interface Shortage {
  /** With `turn`, the room is there, but reserved for a gang that has waited longer. */
  readonly cause: "room" | "volume" | "turn";
  readonly message: string;
  /** It would fit, but for its required domains. */
  readonly scattered: boolean;
  /** Equal for the batches that fail alike, if any other can. */
  readonly equivalenceClass?: string;
}

export type Decision =
  /** Released as soon as the planner allows. */
  | {
      readonly type: "Fits";
      readonly nodes: Nodes;
      /** Otherwise kube-scheduler chooses. */
      readonly nominate: boolean;
      /** The reservations of others that it takes. */
      readonly displaced: readonly Occupant[];
    }
  /** It fits once `victims` have been preempted, and they and `leaving` are gone. */
  | {
      readonly type: "Waits";
      readonly nodes: Nodes;
      readonly victims: readonly PodInfo[];
      readonly leaving: readonly PodInfo[];
      readonly displaced: readonly Occupant[];
    }
  | {
      readonly type: "Unschedulable";
      readonly shortage: Shortage;
      /** The room that some of its pods keep, and that which they reserve against starvation. */
      readonly kept: Nodes;
      readonly claimed: Nodes;
      /** By pod UID, the domain in which to ask for a node. */
      readonly domains: ReadonlyMap<string, StringMap>;
    }
  /** A group replica restarts on these nodes, once each of its pods has a placeholder there. */
  | { readonly type: "Moves"; readonly replica: string; readonly nodes: Nodes }
  /** Not tried. */
  | { readonly type: "Held"; readonly reason: HoldReason };

export type HoldReason =
  /** The planner says that the gang can't be released, or its minimum is still waiting. */
  | "NotReleasable"
  | "SetIsGrowing"
  /** A gang of its set lacks its minimum, and could use the free nodes. */
  | "BehindMinimum"
  /** Its base gang does not fit, so it gives up its room too. */
  | "BaseIsUnschedulable"
  | "Resting";

/** What a cycle decided about some pods of one gang. But for a move, they are gated. */
export type Outcome = Decision & { readonly tier: Tier; readonly pods: readonly PodInfo[] };
