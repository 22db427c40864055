import type {
  CliqueTemplate,
  RestartPolicy,
  RollingUpdate,
  UpdateStrategy,
} from "../../../src/api/index.ts";
import type { Propagation } from "../../../src/kube/api.ts";
import type { Fate, WatchFault } from "../model/network.ts";
import type { Release } from "../model/server.ts";
import type { Damage } from "../world/damaged-metadata.ts";

/** One run, as plain data: the same scenario always plays out the same way. */
export interface Scenario {
  /** Decides latencies and the other small chances within the run. */
  readonly seed: number;
  readonly cluster: ClusterDesign;
  readonly steps: readonly Step[];
}

export interface ClusterDesign {
  readonly gangs: "unenforced" | "kai-scheduler" | "volcano" | "built-in";
  readonly release: Release;
  /** The longest that each takes, in milliseconds. */
  readonly hop: number;
  readonly turn: number;
  readonly podStart: number;
  readonly podStop: number;
  readonly collection: number;
  readonly longestPage: number;
  /** How much is planned at a time. A little makes small sets pause as huge ones do. */
  readonly planBudget: number;
  /** How many pods make the scheduler's queue long. A few do the same. */
  readonly maxPendingPods: number;
  /** Whether sets are stored with their defaults. */
  readonly webhooks: boolean;
}

/** The name of a standalone clique or a group, and what the template says about it. */
export interface ComponentDesign {
  readonly name: string;
  readonly replicas: number;
  readonly minAvailable: number;
  readonly rollingUpdate?: RollingUpdate;
  readonly members?: readonly ComponentDesign[];
}

export const extras = [
  "startup-order",
  "claims",
  "autoscaling",
  "disruption-budget",
  "foreign-gate",
  "short-history",
  "rack",
] as const;

/** The PriorityClasses. A pod that names none has priority 0. */
export const priorities = {
  low: { value: -10 },
  high: { value: 1000 },
  patient: { value: 1000, preemptionPolicy: "Never" },
  top: { value: 1_000_000 },
} as const;

export type Priority = keyof typeof priorities;

export interface VolumesDesign {
  readonly names: readonly string[];
  readonly policy: CliqueTemplate["persistentVolumeClaimRetentionPolicy"];
}

export interface SetDesign {
  readonly volumes?: VolumesDesign;
  readonly priority?: Priority;
  readonly replicas: number;
  readonly components: readonly ComponentDesign[];
  readonly strategy?: UpdateStrategy;
  readonly terminationDelay?: string;
  readonly extras?: readonly (typeof extras)[number][];
}

/** Pods of these images never become Ready. */
export const brokenImages = ["crashes", "unready", "unpullable", "hangs"] as const;

export type PodFault = "deleted" | "vanishes" | "failed" | "flaps" | "crashes" | "sticks";

export const shapeEdits = [
  "add-clique",
  "add-group",
  "add-member",
  "remove-clique",
  "remove-group",
  "rename",
  "minimum",
  "order",
  "repack",
  "undo",
] as const;
export type ShapeEdit = (typeof shapeEdits)[number];

/** A `which` in [0, 1) picks among the objects that exist at that moment. */
export type UserAction = { readonly set: string } & (
  | { readonly do: "create"; readonly design: SetDesign }
  | { readonly do: "delete"; readonly policy: Propagation }
  | { readonly do: "edit"; readonly which: number | "all"; readonly image: string }
  | { readonly do: "annotate"; readonly which: number; readonly note: string }
  | { readonly do: "scale"; readonly replicas: number }
  | { readonly do: "resize-template"; readonly which: number; readonly replicas: number }
  | { readonly do: "resize-member"; readonly which: number; readonly replicas: number }
  | { readonly do: "volumes"; readonly which: number | "all"; readonly volumes: VolumesDesign }
  | { readonly do: "reshape"; readonly edit: ShapeEdit; readonly which: number }
  | { readonly do: "expect-updated" }
  | { readonly do: "strategy"; readonly strategy: UpdateStrategy }
  | { readonly do: "pace"; readonly which: number; readonly rollingUpdate: RollingUpdate }
  | { readonly do: "partition"; readonly which: number | "all"; readonly partition: number }
  | { readonly do: "scale-child"; readonly which: number; readonly replicas: number }
  | { readonly do: "scale-group"; readonly which: number; readonly replicas: number }
  | { readonly do: "group-minimum"; readonly which: number; readonly minAvailable: number }
  | { readonly do: "delete-child"; readonly which: number; readonly policy: Propagation }
  | {
      readonly do: "restart-policy";
      readonly which?: number;
      readonly restartPolicy: RestartPolicy;
      readonly maxGroupRestarts?: number;
    }
  | { readonly do: "restart"; readonly which: number }
  | { readonly do: "tamper"; readonly which: number }
);

export type Disruption =
  | {
      readonly do: "pod";
      readonly which: number | "all";
      readonly fault: PodFault;
      readonly for: number;
    }
  | {
      readonly do: "fill-nodes";
      readonly nodes: number;
      readonly spare?: number;
      readonly for: number;
    }
  | {
      readonly do: "batch";
      readonly pods: number;
      readonly priority?: Priority;
      readonly for: number;
    }
  | { readonly do: "restart-scheduler"; readonly for: number }
  | { readonly do: "foreign-pod"; readonly which: number }
  | {
      readonly do: "relabel";
      readonly which: number | "all";
      readonly labels: readonly string[];
      readonly is: Damage;
    };

/** What a webhook does to an object. */
export type Effect =
  | { readonly label: string; readonly is: Damage }
  | "strips-annotations"
  | "sets-hostname"
  | "adds-sidecar"
  | "adds-label"
  | "stamps-time";

export interface Policy {
  readonly do: "webhook";
  readonly kinds: readonly string[];
  readonly verbs: readonly ("create" | "patch")[];
  readonly effects: readonly Effect[];
  readonly refuses?: boolean;
  readonly delay: number;
  /** Without it, the webhook stays. */
  readonly for?: number;
}

/** Back to the last backup. */
export interface Restore {
  readonly do: "restore";
  /** The server's, beside the operator's, when that reconnects. `bumped` is compacted too. */
  readonly version: "behind" | "overtaken" | "bumped";
  readonly for: number;
}

export type ClusterFault = Policy | { readonly do: "backup" } | Restore;

export type Fault =
  | {
      readonly do: "crash";
      /** How many more writes it gets to make. */
      readonly writes: number;
      readonly when: "before" | "after";
      readonly for: number;
    }
  | { readonly do: "delay-watch"; readonly kind: string; readonly for: number }
  | { readonly do: "break-watch"; readonly kind: string | undefined; readonly fault: WatchFault }
  | { readonly do: "storm"; readonly fate: Fate; readonly share: number; readonly for: number };

/** It happens `after` so many milliseconds from the step before. */
export type Step = { readonly after: number } & (UserAction | Disruption | Fault | ClusterFault);
