/** What each clique must know of its replica's restart policy before it is planned. */

import type { RestartPolicy } from "../../api/index.ts";
import type { RestartScope } from "../actions/actions.ts";

export interface RestartFields {
  readonly restartPolicy?: RestartPolicy;
  readonly maxGroupRestarts?: number;
}

export interface RestartState {
  /** Whose policy covers the clique: its group's if that has one, else its set's, or none. */
  readonly scope: RestartScope | undefined;
  readonly afterStart: boolean;
  /** The replica has used up `maxGroupRestarts`, so its pods are replaced singly. */
  readonly spent: boolean;
  /** The replica has its nodes, and under `RecreateGroupAfterStart` no Pending pod. */
  readonly started: boolean;
  /** Pods from before the replica's restart may still run, so the new ones stay at the gate. */
  readonly awaitsOldPods: boolean;
  /** A policy or a request restarted this group replica, and not its set replica. */
  readonly restartedAlone?: boolean;
}

export const noRestarts: RestartState = {
  scope: undefined,
  afterStart: false,
  spent: false,
  started: false,
  awaitsOldPods: false,
};

export function hasPolicy({ restartPolicy = "None" }: RestartFields): boolean {
  return restartPolicy !== "None";
}

export function restartStateOf(
  scope: RestartState["scope"],
  { restartPolicy, maxGroupRestarts = Infinity }: RestartFields,
  replica: { readonly restarts: number; readonly placed: boolean; readonly pending: number },
): RestartState {
  const afterStart = restartPolicy === "RecreateGroupAfterStart";
  return {
    scope,
    afterStart,
    spent: replica.restarts >= maxGroupRestarts,
    started: replica.placed && !(afterStart && replica.pending > 0),
    awaitsOldPods: false,
  };
}
