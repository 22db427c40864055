import type { Action } from "../actions/actions.ts";
import { join, mapLazily, none, type Rope, take, unroll } from "../data/rope.ts";
import type { ReplicaContext } from "../spec/context.ts";
import { advanceCoherently, blocksBaseGang, isHalfTaken, type StepState } from "./coherent.ts";
import { affordable, type Component, type Move, repeatable, type Unit } from "./component.ts";
import { excuse, excusedReplicas, isExcusedReplica, type Shortage } from "./shortage.ts";

/** A set replica that an update has yet to finish. */
export interface QueuedReplica {
  readonly context: ReplicaContext;
  readonly components: readonly Component[];
  readonly step: StepState;
  /** Its pods make it available, whatever our writes under way will do to them. */
  readonly ready: boolean;
  /** It looks down only for want of pods that are not its own yet. */
  readonly awaitsAdoption: boolean;
  /** Ready, and not being taken down by a write of ours. */
  readonly serving: boolean;
  /** What its update waits for, in plain words. */
  readonly waitingFor: string | undefined;
  readonly reshape: Reshape | undefined;
  /** Its replacements would have nowhere to go, for all that is known so far. */
  readonly awaitsDomains: boolean;
  /** Kueue has not granted what they need. */
  readonly awaitsQuota: boolean;
}

/** What a set replica's turn holds besides the units of its components. */
export interface Reshape {
  readonly begun: boolean;
  /** Of whatever must restart as a whole. They come before all else. */
  readonly restarts: readonly Action[];
  readonly waitingFor: string | undefined;
  /** With `maySpare`, the set can do without this replica for a while. */
  advance(maySpare: boolean): Rope<Action>;
  /** Defined if it is down for a removed role that has nothing to lose. The next step to be rid of that. */
  readonly removeFailed: (() => Rope<Action>) | undefined;
  /** When a further removed role has nothing to lose. */
  readonly wakeAt: number;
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
export type Queue = Readonly<Record<Rank | "expendable", Rope<QueuedReplica>>>;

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

type Components = Pick<QueuedReplica, "components"> & Partial<Pick<QueuedReplica, "reshape">>;

export function enqueue(replica: QueuedReplica, scheduledPods: number): Queue {
  const needsNoTurn =
    hasNothingToLose(replica) ||
    replica.reshape?.removeFailed !== undefined ||
    replica.components.some((it) => it.retainsTooFew);
  const expendable = needsNoTurn ? [replica] : none;
  return { ...emptyQueue, expendable, [rankOf(replica, scheduledPods)]: [replica] };
}

function isOpen({ components, reshape }: Components): boolean {
  return reshape?.begun || components.some((component) => component.updating);
}

function hasBegun({ components, reshape }: QueuedReplica): boolean {
  return reshape?.begun || components.some((it) => it.begun);
}

function isShort(replica: QueuedReplica): boolean {
  const lacksUnits = (it: Component): boolean =>
    it.updating && it.available + it.excused < it.desired;
  return hasBegun(replica) && replica.components.some(lacksUnits);
}

/** Its update is open, or it can't serve without units that have nothing to lose. */
export function hasNothingToLose(replica: Components): boolean {
  const open = isOpen(replica);
  return replica.components.some(
    ({ expendableUnits, desired, minimum, serving }) =>
      expendableUnits > 0 && (open || (!serving && desired - expendableUnits < minimum)),
  );
}

function rankOf(replica: QueuedReplica, scheduledPods: number): Rank {
  const { serving, awaitsAdoption } = replica;
  const down = !serving && !awaitsAdoption;
  if (isShort(replica)) return down ? "down" : "short";
  if (hasBegun(replica)) return "begun";
  if (isOpen(replica)) return "opened";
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

/**
 * Several may have begun, since units with nothing to lose go out of turn. That earns no turn, so
 * `holders` go first, beside any that an earlier turn has left in the middle of a move.
 */
export function inOrder(
  queue: Queue,
  holders: ReadonlySet<number> = new Set(),
): Rope<QueuedReplica> {
  const holds = ({ context }: QueuedReplica): number => Number(holders.has(context.index));
  const hadTurn = (it: QueuedReplica): boolean =>
    holds(it) > 0 || it.reshape?.begun || isHalfTaken(it.step);
  const begun = ranks.slice(0, ranks.indexOf("begun") + 1);
  const those = (test: (it: QueuedReplica) => boolean): Rope<QueuedReplica> =>
    begun.map(
      (rank) => () =>
        [...unroll<QueuedReplica>(queue[rank])].filter(test).sort((a, b) => holds(b) - holds(a)),
    );
  const rest = ranks.slice(begun.length).map((rank) => queue[rank]);
  return [those(hadTurn), those((it) => !hadTurn(it)), rest];
}

/** The set's own budget, and what is counted against it. */
export interface SetBudget {
  readonly maxUnavailable: number;
  /** Replicas that don't serve, for whatever reason. */
  readonly unavailable: number;
  readonly serving: number;
  readonly shortage: Shortage;
  /** The set's status has recorded the update and its shortage, so units may go. */
  readonly recorded: boolean;
  /** The replicas whose turn it is, by the set's status. */
  readonly holders: ReadonlySet<number>;
}

export interface Turns {
  readonly turns: readonly QueuedReplica[];
  /** A serving replica is next, but others that are down use up the set's budget. */
  readonly budgetSpent: boolean;
  readonly work: Rope<Action>;
}

export function takeTurns(queue: Queue, budget: SetBudget): Turns {
  const { maxUnavailable, shortage, recorded, holders } = budget;
  const judged = (replica: QueuedReplica): QueuedReplica => ({
    ...replica,
    components: replica.components.map((it) => excuse(it, shortage)),
  });
  const short = countShort(mapLazily(queue.short, judged), maxUnavailable + 1);
  const spare = maxUnavailable - (budget.unavailable - excusedReplicas(shortage)) - short;

  let budgetLeft = spare;
  let budgetSpent = false;
  const turns: QueuedReplica[] = [];
  const work: Rope<Action>[] = [];
  const next = take(inOrder(queue, holders), maxUnavailable);
  // A turn that is taken over counts only once it is stored, or it could go back after one unit.
  const handsOver = displacesHolder(queue, next, holders);
  for (const replica of next.map(judged)) {
    // One that is short, or may not be down after all, is counted already: the budget must still cover that.
    const mayBeUp = replica.ready || replica.awaitsAdoption;
    const uncounted = replica.serving && !isShort(replica);
    const mayTakeDown = uncounted ? budgetLeft-- > 0 : !mayBeUp || spare >= 0;
    budgetSpent ||= !mayTakeDown;
    if (!mayTakeDown && !isOpen(replica)) continue;
    turns.push(replica);
    if (handsOver && !holders.has(replica.context.index)) continue;
    work.push([() => advance(replica, mayTakeDown, budget)]);
  }
  const hasTurn = new Set(turns.map(({ context }) => context.index));
  const outOfTurn = function* (): Generator<Rope<Action>> {
    for (const replica of unroll<QueuedReplica>(queue.expendable)) {
      if (hasTurn.has(replica.context.index)) continue;
      yield replaceExpendable(replica, recorded);
      // Or it would wait for a turn that can't end while it is down.
      if (budgetSpent && recorded) yield replica.reshape?.removeFailed?.() ?? none;
    }
  };
  if (queue.expendable.length > 0) work.push([outOfTurn]);
  return { turns, budgetSpent, work: join(work) };
}

/** Whether a replica that has begun in its turn is not among the next. */
function displacesHolder(
  { down, short, begun }: Queue,
  next: readonly QueuedReplica[],
  holders: ReadonlySet<number>,
): boolean {
  const passedOver = new Set(holders);
  for (const { context } of next) passedOver.delete(context.index);
  if (passedOver.size === 0) return false;
  return [...unroll<QueuedReplica>([down, short, begun])].some((it) =>
    passedOver.has(it.context.index),
  );
}

/** Replicas that serve, though their update has units down. */
function countShort(replicas: Rope<QueuedReplica>, most: number): number {
  let count = 0;
  for (const replica of unroll<QueuedReplica>(replicas)) {
    if (replica.serving && isShort(replica) && ++count >= most) break;
  }
  return count;
}

function expendableOf(component: Component): Unit[] {
  return [...unroll<Unit>(component.candidates.expendable)];
}

function replaceExpendable({ components }: QueuedReplica, recorded: boolean): Rope<Action> {
  if (!recorded) return none;
  return components
    .filter((it) => it.expendableUnits > 0 || it.retainsTooFew)
    .map((it) => (it.updating ? it.replace(expendableOf(it)) : it.begin()));
}

/** One pass of the one algorithm. The strategies differ only in which units go next. */
function advance(replica: QueuedReplica, mayTakeDown: boolean, budget: SetBudget): Rope<Action> {
  const { context, components, step, reshape } = replica;
  const unopened = components.filter((it) => it.outdated && !it.updating);
  if (unopened.length > 0) return unopened.map((component) => component.begin());
  if (!budget.recorded) return none;
  if (reshape?.restarts.length)
    return mayTakeDown && !replica.awaitsQuota ? reshape.restarts : none;

  const updating = components.filter((component) => component.updating);
  const coherent = context.resolved.strategy === "Coherent";
  const halfTaken = coherent && isHalfTaken(step);
  // A coherent step can't do without any of its roles.
  const lacking =
    replica.awaitsDomains ||
    replica.awaitsQuota ||
    (coherent && updating.some((it) => it.missingClaim));
  const mayGoOn = (mayTakeDown || (coherent && blocksBaseGang(context, step))) && !lacking;
  // A step is for every outdated role, and one that is yet to be adopted can't be judged.
  const mayChoose = mayGoOn && !(coherent && replica.awaitsAdoption && !halfTaken);
  const strategy = coherent ? advanceCoherently : advanceInParallel;
  const next = mayChoose ? strategy(updating, context, step) : undefined;
  const excusedWhole = !replica.ready && isExcusedReplica(components, budget.shortage);
  return [
    ...updating.map((it, index) => [
      it.replace([
        ...expendableOf(it),
        ...(mayGoOn && !it.missingClaim ? repeatable(it) : []),
        ...(next?.units[index] ?? []),
      ]),
      it.endWithout(excusedWhole ? "all" : it.excused),
    ]),
    next?.work ?? none,
    reshape?.advance(
      mayTakeDown && !replica.awaitsQuota && budget.serving > Number(replica.serving),
    ) ?? none,
  ];
}

function advanceInParallel(components: readonly Component[]): Move {
  const units = components.map((it) =>
    it.missingClaim ? [] : affordable(it, [it.candidates.unready, it.candidates.serving]),
  );
  return { units, work: none };
}
