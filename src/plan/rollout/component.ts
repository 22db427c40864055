import type { Action } from "../actions/actions.ts";
import { join, none, type Rope, unroll } from "../data/rope.ts";
import type { GangEntry } from "../objects/gang.ts";
import type { MissingClaim } from "../spec/missing-claims.ts";
import type { Budget } from "./budget.ts";
import type { RevisionCounts, UnitRevision } from "./unit-revisions.ts";

/** What an update replaces at one go: a pod of a standalone clique, or a replica of a group. */
export interface Unit {
  /** What its replacement adds to a gang. */
  readonly entries: readonly GangEntry[];
  readonly revision: UnitRevision;
  readonly ready: boolean;
  replace(): Rope<Action>;
}

/** A component's outdated units, by how they go. Each is in one of these at most, in order. */
export interface Candidates {
  /** They have nothing to lose, so they go outside the limit. */
  readonly expendable: Rope<Unit>;
  /** A write that takes them down may have landed, so they count as in flight. */
  readonly unconfirmed: Rope<Unit>;
  readonly unready: Rope<Unit>;
  readonly serving: Rope<Unit>;
}

export const noCandidates: Candidates = {
  expendable: none,
  unconfirmed: none,
  unready: none,
  serving: none,
};

export function joinCandidates(parts: readonly Candidates[]): Candidates {
  const filled = parts.filter((part) => part !== noCandidates);
  if (filled.length <= 1) return filled[0] ?? noCandidates;
  const all = (kind: keyof Candidates): Rope<Unit> => join(filled.map((part) => part[kind]));
  return {
    expendable: all("expendable"),
    unconfirmed: all("unconfirmed"),
    unready: all("unready"),
    serving: all("serving"),
  };
}

/** A standalone clique or a scaling group, as an update sees it. */
export interface Component {
  readonly grouped: boolean;
  readonly name: string;
  /** Its name in the template. */
  readonly role: string;
  readonly desired: number;
  readonly minimum: number;
  readonly budget: Budget;
  /** Units that count towards the budget, surge included. */
  readonly available: number;
  /** Units that are taken down, about to be, or added, and not yet available on the target. */
  readonly inFlight: number;
  /** Units that have their nodes, up to `desired`. */
  readonly scheduled: number;
  /** How many units it lacks for want of room. */
  readonly unschedulable: number;
  /** How many of those don't count against the update. Only the whole set can tell. */
  readonly excused: number;
  /** Whether it has its minimum serving, which is what the set's own budget counts. */
  readonly serving: boolean;
  /** The units that its partition holds back. They are no candidates, and don't count as outdated. */
  readonly heldUnits: number;
  readonly outdated: boolean;
  readonly outdatedUnits: number;
  readonly expendableUnits: number;
  /** Its status has let go of units that are still there. `replace` takes them, or takes that back. */
  readonly retainsTooFew: boolean;
  readonly candidates: Candidates;
  /** What its serving candidates run, and what their replacements will. */
  readonly revisions: RevisionCounts;
  readonly latest: UnitRevision;
  /** A claim or a ComputeDomain without which it can't replace what it takes down. */
  readonly missingClaim: MissingClaim | undefined;
  /** What its update waits for, in plain words. */
  readonly waitingFor: string | undefined;
  /** Its stored `updateProgress` is open. */
  readonly updating: boolean;
  /** It has replaced units since it opened, be it for an earlier edit, or some are on their way. */
  readonly begun: boolean;
  /** The write that opens it. Nothing is taken down before that is stored. */
  begin(): Action;
  replace(units: readonly Unit[]): Rope<Action>;
  /** Closes it, if every unit is replaced, and available but for so many that have no room. */
  endWithout(excused: number | "all"): Rope<Action>;
}

/** What a strategy does next: for each component the units that go, and any write of its own. */
export interface Move {
  readonly units: readonly (readonly Unit[])[];
  readonly work: Rope<Action>;
}

/** How many more serving units may go down. */
export function budgetLeftIn({ available, desired, budget, excused }: Component): number {
  return available - (desired - excused) + budget.maxUnavailable;
}

/** How many more units may be in flight. */
function slotsIn({ budget, inFlight, excused }: Component): number {
  return budget.maxUnavailable + budget.maxSurge - (inFlight - excused);
}

/** As many of these as its limits allow. Losing one that is not Ready costs a slot, but no availability. */
export function affordable(component: Component, candidates: Rope<Unit>): Unit[] {
  const units: Unit[] = [];
  const slots = slotsIn(component);
  let budgetLeft = budgetLeftIn(component);
  if (slots <= 0) return units;
  for (const unit of unroll<Unit>(candidates)) {
    if (unit.ready && budgetLeft-- <= 0) break;
    if (units.push(unit) >= slots) break;
  }
  return units;
}

/** A takedown of unknown outcome is repeated only while the limits still cover it. */
export function repeatable(component: Component): Unit[] {
  if (slotsIn(component) < 0) return [];
  const covered = budgetLeftIn(component) >= 0;
  return [...unroll<Unit>(component.candidates.unconfirmed)].filter(
    (unit) => covered || !unit.ready,
  );
}
