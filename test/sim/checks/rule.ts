import type { Stored } from "../model/kinds.ts";
import type { Picture } from "../world/knowledge.ts";
import type { Census } from "./census.ts";
import type { Past } from "./past.ts";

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

export type Rule = (intent: Intent, moment: Moment) => Violation | undefined;

export function violated(check: string, message: string): Violation {
  return { check, message };
}
