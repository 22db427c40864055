import type { Action } from "../actions.ts";
import type { Rope } from "../data/rope.ts";
import type { GangEntry } from "../objects/gang.ts";
import type { Budget } from "./budget.ts";
import type { Vintage, Vintages } from "./versions.ts";

/** What an update replaces at one go: a pod of a standalone clique, or a replica of a group. */
export interface Unit {
  /** What its replacement adds to a gang. */
  readonly entries: readonly GangEntry[];
  readonly vintage: Vintage;
  /** It counts as down only because a write of ours may have landed, and may well be serving. */
  readonly inDoubt: boolean;
  replace(): Rope<Action>;
}

/** A standalone clique or a scaling group, as an update sees it. */
export interface Component {
  readonly grouped: boolean;
  readonly name: string;
  readonly desired: number;
  readonly minimum: number;
  readonly budget: Budget;
  /** Units that count towards the budget, surge included. */
  readonly available: number;
  /** Whether it has its minimum serving, which is what the set's own budget counts. */
  readonly serving: boolean;
  readonly outdated: boolean;
  readonly outdatedUnits: number;
  /** Its stored `updateProgress` is open: its set replica has the turn. */
  readonly updating: boolean;
  /** The write that opens it. Nothing is taken down before that is stored. */
  begin(): Action;
  /** Outdated units that serve nothing, so that replacing them costs nothing. */
  readonly broken: Rope<Unit>;
  /** The other outdated units, in the order in which they go. */
  readonly sound: Rope<Unit>;
  /** What those run, and what their replacements will. */
  readonly vintages: Vintages;
  readonly latest: Vintage;
}

/** How many more serving units may go down. */
export function roomIn({ available, desired, budget }: Component): number {
  return available - desired + budget.maxUnavailable;
}
