import type { Stored } from "../model/kinds.ts";
import type { ClusterView } from "../world/knowledge.ts";
import type { History } from "./history.ts";
import type { SetTree } from "./set-tree.ts";

export interface Violation {
  /** Which check; the same kind of failure always has the same name. */
  readonly check: string;
  readonly message: string;
}

/** What the operator means to do to one object. */
export interface Write {
  readonly before: Stored | undefined;
  /** Absent for a delete. */
  readonly after: Stored | undefined;
}

/** One view of the cluster just before a write. */
export interface CheckContext {
  readonly now: number;
  readonly view: ClusterView;
  /** Of the set that the write is about. */
  tree(): SetTree | undefined;
  readonly history: History;
  /** Whether the operator schedules gangs itself. */
  readonly builtIn: boolean;
  /** KAI and Volcano hold a new pod to the domain of those that run. */
  readonly repacksWhole: boolean;
}

export type Check = (write: Write, context: CheckContext) => Violation | undefined;

export function violated(check: string, message: string): Violation {
  return { check, message };
}
