import type { Action } from "../actions.ts";
import { join, none, type Rope, take, unroll } from "../data/rope.ts";
import type { ReplicaSite } from "../objects/site.ts";
import { advanceCoherently, isHalfTaken, type StepState } from "./coherent.ts";
import { type Component, roomIn, type Unit } from "./component.ts";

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
 * units down keeps its turn whatever else breaks, so a bad template stops at the first replica.
 * Broken replicas come next, so that a corrected template gets through.
 */
export const ranks = ["disrupted", "unscheduled", "unavailable", "begun", "untouched"] as const;
export type Rank = (typeof ranks)[number];
export type Queue = Readonly<Record<Rank, Rope<Contender>>>;

export const emptyQueue: Queue = {
  disrupted: none,
  unscheduled: none,
  unavailable: none,
  begun: none,
  untouched: none,
};

export function enqueue(contender: Contender, scheduledPods: number): Queue {
  return { ...emptyQueue, [rankOf(contender, scheduledPods)]: [contender] };
}

function rankOf({ components, serving, awaitsAdoption }: Contender, scheduledPods: number): Rank {
  const begun = components.filter((component) => component.updating);
  if (begun.some((component) => component.available < component.desired)) return "disrupted";
  if (scheduledPods === 0 && !awaitsAdoption) return "unscheduled";
  if (!serving && !awaitsAdoption) return "unavailable";
  return begun.length > 0 ? "begun" : "untouched";
}

export function mergeQueues(queues: readonly Queue[]): Queue {
  const filled = queues.filter((queue) => queue !== emptyQueue);
  if (filled.length <= 1) return filled[0] ?? emptyQueue;
  const merged = { ...emptyQueue };
  for (const rank of ranks) merged[rank] = join(filled.map((queue) => queue[rank]));
  return merged;
}

export interface Turns {
  readonly turns: readonly Contender[];
  /** A serving replica is next, but others that are down use up the set's budget. */
  readonly budgetSpent: boolean;
  readonly work: Rope<Action>;
}

export function takeTurns(queue: Queue, maxUnavailable: number, unavailable: number): Turns {
  const spare = maxUnavailable - unavailable;
  let room = spare;
  let budgetSpent = false;
  const turns: Contender[] = [];
  const work: Rope<Action>[] = [];
  for (const contender of take(join(ranks.map((rank) => queue[rank])), maxUnavailable)) {
    // One that may not be down after all is counted already, which the budget must still cover.
    const mayBeUp = contender.ready || contender.awaitsAdoption;
    const mayTakeDown = contender.serving ? room-- > 0 : !mayBeUp || spare >= 0;
    budgetSpent ||= !mayTakeDown;
    if (!mayTakeDown && !contender.components.some((component) => component.updating)) continue;
    turns.push(contender);
    work.push([() => advance(contender, mayTakeDown)]);
  }
  return { turns, budgetSpent, work: join(work) };
}

/** Broken units go at once. One in doubt is counted as down already, which both budgets must still cover. */
function repairsOf(component: Component, mayTakeDown: boolean): Rope<Action> {
  if (component.broken.length === 0) return none;
  return [
    function* () {
      for (const unit of unroll<Unit>(component.broken)) {
        if (!unit.inDoubt || (mayTakeDown && roomIn(component) >= 0)) yield unit.replace();
      }
    },
  ];
}

/** One pass of the one algorithm. The strategies differ only in which sound units go next. */
function advance(contender: Contender, mayTakeDown: boolean): Rope<Action> {
  const unopened = contender.components.filter((it) => it.outdated && !it.updating);
  if (unopened.length > 0) return unopened.map((component) => component.begin());

  const updating = contender.components.filter((component) => component.updating);
  const coherent = contender.site.blueprint.strategy === "Coherent";
  const mayGoOn = mayTakeDown || (coherent && isHalfTaken(contender.step));
  const repairs = updating.map((component) => repairsOf(component, mayGoOn));
  // Without its claims and ComputeDomains, a replica can't replace what it takes down.
  if (!mayGoOn || !contender.site.provisioned) return join(repairs);
  if (coherent) {
    // A step is for every outdated role, and one that is yet to be adopted can't be judged.
    if (contender.awaitsAdoption && !isHalfTaken(contender.step)) return join(repairs);
    return join([...repairs, advanceCoherently(contender.site, updating, contender.step)]);
  }
  const next = updating.flatMap((component) => take(component.sound, roomIn(component)));
  return join([...repairs, next.map((unit) => unit.replace())]);
}
