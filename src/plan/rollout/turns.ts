import type { Action } from "../actions/actions.ts";
import { join, mapLazily, none, type Rope, take, unroll } from "../data/rope.ts";
import type { ReplicaSite } from "../spec/context.ts";
import { advanceCoherently, isHalfTaken, isPressing, type StepState } from "./coherent.ts";
import { affordable, type Component, type Move, repeatable, type Unit } from "./component.ts";
import { excuse, excusedReplicas, isExcusedReplica, type Shortage } from "./shortage.ts";

/** A set replica that an update has yet to finish. */
export interface Contender {
  readonly site: ReplicaSite;
  readonly components: readonly Component[];
  readonly step: StepState;
  /** Its pods make it available, whatever our writes under way will do to them. */
  readonly ready: boolean;
  /** It looks down only for want of pods that are not its own yet. */
  readonly awaitsAdoption: boolean;
  /** Ready, and not being taken down by a write of ours. */
  readonly serving: boolean;
  /** What its update waits for, in plain words. */
  readonly delay: string | undefined;
}

/**
 * Contenders in the order in which they get a turn, each rank by index. A replica whose update has
 * begun keeps its turn until it is done, whatever else breaks, so a bad template stops there.
 */
const ranks = [
  "down",
  "short",
  "begun",
  "opened",
  "unscheduled",
  "unavailable",
  "untouched",
] as const;
type Rank = (typeof ranks)[number];

/** `expendable` holds, once more, those with units that may go without a turn. */
export type Queue = Readonly<Record<Rank | "expendable", Rope<Contender>>>;

export const emptyQueue: Queue = {
  down: none,
  short: none,
  begun: none,
  opened: none,
  unscheduled: none,
  unavailable: none,
  untouched: none,
  expendable: none,
};

export function enqueue(contender: Contender, scheduledPods: number): Queue {
  const expendable = hasNothingToLose(contender) ? [contender] : none;
  return { ...emptyQueue, expendable, [rankOf(contender, scheduledPods)]: [contender] };
}

function isOpen({ components }: Contender): boolean {
  return components.some((component) => component.updating);
}

/** Some of its units have been replaced, or are on their way. */
function hasBegun({ components }: Contender): boolean {
  return components.some((it) => it.updating && it.outdatedUnits < it.desired);
}

function isShort(contender: Contender): boolean {
  const lacksUnits = (it: Component): boolean =>
    it.updating && it.available + it.excused < it.desired;
  return hasBegun(contender) && contender.components.some(lacksUnits);
}

/** Its update is open, or it can't serve without units that have nothing to lose. */
function hasNothingToLose(contender: Contender): boolean {
  const open = isOpen(contender);
  return contender.components.some(
    ({ expendableUnits, desired, minimum, serving }) =>
      expendableUnits > 0 && (open || (!serving && desired - expendableUnits < minimum)),
  );
}

function rankOf(contender: Contender, scheduledPods: number): Rank {
  const { serving, awaitsAdoption } = contender;
  const down = !serving && !awaitsAdoption;
  if (isShort(contender)) return down ? "down" : "short";
  if (hasBegun(contender)) return "begun";
  if (isOpen(contender)) return "opened";
  if (scheduledPods === 0 && !awaitsAdoption) return "unscheduled";
  return down ? "unavailable" : "untouched";
}

export function mergeQueues(queues: readonly Queue[]): Queue {
  const filled = queues.filter((queue) => queue !== emptyQueue);
  if (filled.length <= 1) return filled[0] ?? emptyQueue;
  const merged = { ...emptyQueue };
  for (const rank of [...ranks, "expendable"] as const) {
    merged[rank] = join(filled.map((queue) => queue[rank]));
  }
  return merged;
}

export function inOrder(queue: Queue): Rope<Contender> {
  return join(ranks.map((rank) => queue[rank]));
}

/** The set's own budget, and what is counted against it. */
export interface SetBudget {
  readonly maxUnavailable: number;
  /** Replicas that don't serve, for whatever reason. */
  readonly unavailable: number;
  readonly shortage: Shortage;
  /** The set's status has recorded the update and its shortage, so units may go. */
  readonly recorded: boolean;
}

export interface Turns {
  readonly turns: readonly Contender[];
  /** A serving replica is next, but others that are down use up the set's budget. */
  readonly budgetSpent: boolean;
  readonly work: Rope<Action>;
}

export function takeTurns(queue: Queue, budget: SetBudget): Turns {
  const { maxUnavailable, shortage, recorded } = budget;
  const judged = (contender: Contender): Contender => ({
    ...contender,
    components: contender.components.map((it) => excuse(it, shortage)),
  });
  const short = countShort(mapLazily(queue.short, judged), maxUnavailable + 1);
  const spare = maxUnavailable - (budget.unavailable - excusedReplicas(shortage)) - short;

  let budgetLeft = spare;
  let budgetSpent = false;
  const turns: Contender[] = [];
  const work: Rope<Action>[] = [];
  for (const contender of take(inOrder(queue), maxUnavailable).map(judged)) {
    // One that is short, or may not be down after all, is counted already: the budget must still cover that.
    const mayBeUp = contender.ready || contender.awaitsAdoption;
    const uncounted = contender.serving && !isShort(contender);
    const mayTakeDown = uncounted ? budgetLeft-- > 0 : !mayBeUp || spare >= 0;
    budgetSpent ||= !mayTakeDown;
    if (!mayTakeDown && !isOpen(contender)) continue;
    turns.push(contender);
    work.push([() => advance(contender, mayTakeDown, budget)]);
  }
  const hasTurn = new Set(turns.map(({ site }) => site.index));
  const outOfTurn = function* (): Generator<Rope<Action>> {
    for (const contender of unroll<Contender>(queue.expendable)) {
      if (!hasTurn.has(contender.site.index)) yield replaceExpendable(contender, recorded);
    }
  };
  if (queue.expendable.length > 0) work.push([outOfTurn]);
  return { turns, budgetSpent, work: join(work) };
}

/** Replicas that serve, though their update has units down. */
function countShort(contenders: Rope<Contender>, most: number): number {
  let count = 0;
  for (const contender of unroll<Contender>(contenders)) {
    if (contender.serving && isShort(contender) && ++count >= most) break;
  }
  return count;
}

function expendableOf(component: Component): Unit[] {
  return [...unroll<Unit>(component.candidates.expendable)];
}

function replaceExpendable({ components }: Contender, recorded: boolean): Rope<Action> {
  if (!recorded) return none;
  return components
    .filter((it) => it.expendableUnits > 0)
    .map((it) => (it.updating ? it.replace(expendableOf(it)) : it.begin()));
}

/** One pass of the one algorithm. The strategies differ only in which units go next. */
function advance(contender: Contender, mayTakeDown: boolean, budget: SetBudget): Rope<Action> {
  const { site, components, step } = contender;
  const unopened = components.filter((it) => it.outdated && !it.updating);
  if (unopened.length > 0) return unopened.map((component) => component.begin());
  if (!budget.recorded) return none;

  const updating = components.filter((component) => component.updating);
  const coherent = site.blueprint.strategy === "Coherent";
  const halfTaken = coherent && isHalfTaken(step);
  // A coherent step can't do without any of its roles.
  const lacking = coherent && updating.some((it) => it.lack);
  const mayGoOn = (mayTakeDown || (coherent && isPressing(site, step))) && !lacking;
  // A step is for every outdated role, and one that is yet to be adopted can't be judged.
  const mayChoose = mayGoOn && !(coherent && contender.awaitsAdoption && !halfTaken);
  const strategy = coherent ? advanceCoherently : advanceInParallel;
  const next = mayChoose ? strategy(updating, site, step) : undefined;
  const forgone = isExcusedReplica(components, budget.shortage);
  return [
    ...updating.map((it, index) => [
      it.replace([
        ...expendableOf(it),
        ...(mayGoOn && !it.lack ? repeatable(it) : []),
        ...(next?.units[index] ?? []),
      ]),
      it.endWithout(forgone ? "all" : it.excused),
    ]),
    next?.work ?? none,
  ];
}

function advanceInParallel(components: readonly Component[]): Move {
  const units = components.map((it) =>
    it.lack ? [] : affordable(it, [it.candidates.unready, it.candidates.sound]),
  );
  return { units, work: none };
}
