import { Heap } from "../../placement/heap.ts";
import type { GangVerdict } from "../../plan/snapshot/views.ts";
import type { Lot } from "./standing.ts";
import type { Tier } from "./wants.ts";

export type Waiting = NonNullable<GangVerdict["waiting"]>;

/** Some pods of one gang, in line for nodes. */
export interface Turn {
  readonly gang: string;
  readonly priority: number;
  readonly tier: Tier;
  readonly createdAt: number;
  /** A minimum goes all or nothing. Of extra pods, as many go as fit. */
  lot: Lot;
  state: "due" | "stuck" | "over";
  /** The crowd that it waits in, or leads back into line. */
  crowd: Crowd | undefined;
}

/** Stuck turns that are all alike: if the first doesn't fit, none does. */
export interface Crowd {
  readonly signature: string;
  /** The set whose own changes may help it, besides new room. */
  readonly set: string | undefined;
  readonly turns: Heap<Turn>;
  size: number;
  reason: Waiting;
  /** Whether things have changed since one of them last failed. */
  hopeful: boolean;
}

function inOrder(a: Turn, b: Turn): number {
  return (
    b.priority - a.priority ||
    a.tier - b.tier ||
    a.createdAt - b.createdAt ||
    // Creation times are whole seconds. This puts web-2 before web-10.
    a.gang.length - b.gang.length ||
    Number(a.gang > b.gang) - Number(a.gang < b.gang)
  );
}

/** Who is next. New room costs one try for each kind of waiting gang, however many there are. */
export class Turns {
  readonly #due = new Heap<Turn>(inOrder);
  readonly #crowds = new Map<string, Crowd>();

  get anyDue(): boolean {
    return this.#due.size > 0;
  }

  add(turn: Turn): void {
    this.#due.push(turn);
  }

  next(): Turn | undefined {
    for (;;) {
      const turn = this.#due.pop();
      if (turn?.state !== "over") return turn;
    }
  }

  /** The turn is served, or no longer wanted. */
  end(turn: Turn): void {
    this.#leaveCrowd(turn);
    turn.state = "over";
    turn.lot = new Map();
  }

  /** Why turns with this signature don't fit, if nothing has changed since that was found. */
  knownFailure(signature: string): Waiting | undefined {
    const crowd = this.#crowds.get(signature);
    return crowd?.hopeful === false ? crowd.reason : undefined;
  }

  /** Parks a turn until `wake`. It returns whether the others in its crowd have a new reason. */
  park(turn: Turn, signature: string, reason: Waiting, set: string | undefined): boolean {
    const crowd = this.#crowds.get(signature) ?? {
      signature,
      set,
      turns: new Heap<Turn>(inOrder),
      size: 0,
      reason,
      hopeful: false,
    };
    this.#crowds.set(signature, crowd);
    const revised = crowd.reason.message !== reason.message;
    crowd.reason = reason;
    crowd.hopeful = false;
    crowd.size++;
    this.#leaveCrowd(turn);
    crowd.turns.push(turn);
    turn.crowd = crowd;
    turn.state = "stuck";
    return revised;
  }

  /** There may be room now: for everybody, or only for the turns that depend on one set. */
  wake(set?: string): void {
    for (const crowd of this.#crowds.values()) {
      if (crowd.hopeful || (set !== undefined && crowd.set !== set)) continue;
      crowd.hopeful = true;
      this.#sendFirst(crowd);
    }
  }

  #leaveCrowd(turn: Turn): void {
    const { crowd } = turn;
    if (!crowd) return;
    turn.crowd = undefined;
    if (--crowd.size === 0) this.#crowds.delete(crowd.signature);
    else if (crowd.hopeful && turn.state === "due") this.#sendFirst(crowd);
  }

  #sendFirst(crowd: Crowd): void {
    let turn = crowd.turns.pop();
    while (turn?.state === "over") turn = crowd.turns.pop();
    if (!turn) return;
    turn.state = "due";
    this.#due.push(turn);
  }
}
