/** When the gangs that wait are due again, without a pass over them. */
import TinyQueue from "tinyqueue";
import type { Gang, Turn } from "./gang.ts";
import { inOrder } from "./gang.ts";

interface EquivalenceClass {
  readonly name: string;
  readonly members: Map<Gang, Turn>;
  /** It may still have the turns of former members. */
  line: TinyQueue<Turn>;
}

/** Gangs that have failed to fit alike. While the first in line still fails, so would the others. */
export class EquivalenceClasses {
  readonly #byName = new Map<string, EquivalenceClass>();
  readonly #byGang = new Map<Gang, EquivalenceClass>();

  /** The size of its class, if another gang is the first of that. Otherwise 0. */
  lineOf(gang: Gang): number {
    const own = this.#byGang.get(gang);
    return own && firstOf(own) !== gang ? own.members.size : 0;
  }

  nameOf(gang: Gang): string | undefined {
    return this.#byGang.get(gang)?.name;
  }

  /** Files the gang under `name`, or under none. Returns the gang that comes first in its stead. */
  move(turn: Turn, name: string | undefined): Gang | undefined {
    const { gang } = turn;
    const former = this.#byGang.get(gang);
    if (former?.name === name) return undefined;
    const wasFirst = former && firstOf(former) === gang;
    this.#byGang.delete(gang);
    former?.members.delete(gang);
    if (former?.members.size === 0) this.#byName.delete(former.name);
    if (name !== undefined) this.#join(turn, name);
    return wasFirst ? firstOf(former) : undefined;
  }

  #join(turn: Turn, name: string): void {
    const own = this.#byName.get(name) ?? { name, members: new Map(), line: lineUp([]) };
    own.members.set(turn.gang, turn);
    own.line.push(turn);
    if (own.line.length > 2 * own.members.size) own.line = lineUp([...own.members.values()]);
    this.#byName.set(name, own);
    this.#byGang.set(turn.gang, own);
  }
}

function lineUp(turns: Turn[]): TinyQueue<Turn> {
  return new TinyQueue(turns, inOrder);
}

function firstOf({ members, line }: EquivalenceClass): Gang | undefined {
  for (let first = line.peek(); first; first = line.peek()) {
    if (members.get(first.gang) === first) return first.gang;
    line.pop();
  }
  return undefined;
}

interface Alarm {
  readonly gang: Gang;
  readonly at: number;
}

/** The gangs' `wakeAt`, soonest first. */
export class Alarms {
  readonly #current = new Map<Gang, Alarm>();
  /** It may still have alarms that have been replaced. */
  #heap = soonestFirst([]);

  get next(): number {
    return this.#peek()?.at ?? Infinity;
  }

  set(gang: Gang, at: number): void {
    if (at === Infinity) return void this.#current.delete(gang);
    if (this.#current.get(gang)?.at === at) return;
    const alarm = { gang, at };
    this.#current.set(gang, alarm);
    this.#heap.push(alarm);
    if (this.#heap.length > 2 * this.#current.size)
      this.#heap = soonestFirst([...this.#current.values()]);
  }

  *takeDue(now: number): Generator<Gang, void> {
    for (let first = this.#peek(); first && first.at <= now; first = this.#peek()) {
      this.#current.delete(first.gang);
      yield first.gang;
    }
  }

  #peek(): Alarm | undefined {
    for (let first = this.#heap.peek(); first; first = this.#heap.peek()) {
      if (this.#current.get(first.gang) === first) return first;
      this.#heap.pop();
    }
    return undefined;
  }
}

function soonestFirst(alarms: Alarm[]): TinyQueue<Alarm> {
  return new TinyQueue(alarms, (a, b) => a.at - b.at);
}
