import type { Stored } from "../model/kinds.ts";
import type { Picture } from "../world/knowledge.ts";
import type { Census } from "./census.ts";

export interface Violation {
  /** Which check; the same kind of failure always has the same name. */
  readonly check: string;
  readonly message: string;
}

/** What the operator means to do to one object. */
export interface Intent {
  readonly before: Stored | undefined;
  /** Absent for a delete. */
  readonly after: Stored | undefined;
}

/** One view of the cluster just before a write. */
export interface Moment {
  readonly now: number;
  readonly picture: Picture;
  /** Of the set that the write is about. */
  census(): Census | undefined;
  readonly past: Past;
}

/** What has really happened so far, as far as a rule needs to know. */
export interface Past {
  /** Whether a pod of this gang was ever released. */
  wasReleased(gang: string): boolean;
  /** How many pods of the clique of this name were ever given a node. */
  everBound(clique: string): number;
  /** By set replica, the cliques and groups that an update has left short since they were whole. */
  disrupted(setUid: string): ReadonlyMap<number, readonly string[]>;
}

export type Rule = (intent: Intent, moment: Moment) => Violation | undefined;

export function violated(check: string, message: string): Violation {
  return { check, message };
}
