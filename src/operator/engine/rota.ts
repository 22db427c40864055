import type { Clock } from "../../kube/clock.ts";

/** Enough for a small set to be made whole in one turn. */
const writesPerTurn = 16;

/** A `new` set has nothing yet. A `flooding` one has many pods waiting for kube-scheduler. */
export type Standing = "ordinary" | "new" | "flooding";

/** New sets that arrive closer together than this are one batch. */
const lull = 5_000;

interface Line {
  /** In the order in which they are served. */
  readonly sets: Set<string>;
  readonly lastJoinedAt: number;
}

/**
 * Decides which set gets the next free slot. Each namespace has its own lines for each standing, so
 * a repair does not queue behind new sets. Lines alternate, their sets take turns, and a turn
 * that has begun is finished first: of a thousand new sets, the first are running early on.
 */
export class Rota {
  readonly #clock: Clock;
  readonly #standingOf: (set: string) => Standing;
  readonly #hasRoom: (namespace: string) => boolean;
  /** None is empty. */
  readonly #lines = new Map<string, Line>();
  /** By set, the line that it waits in. */
  readonly #places = new Map<string, string>();
  /** The lines that may begin a turn, in order. */
  readonly #due = new Set<string>();
  readonly #paused = new Set<string>();
  /** Resumed lines get one turn, however soon they are paused again. */
  readonly #owed = new Set<string>();
  /** How many writes each set whose turn it is has left. */
  readonly #turns = new Map<string, number>();
  /** Those of them that may have something to do. */
  readonly #continuing = new Set<string>();

  /** A namespace without room is passed over, and keeps its places. */
  constructor(
    clock: Clock,
    standingOf: (set: string) => Standing,
    hasRoom: (namespace: string) => boolean,
  ) {
    this.#hasRoom = hasRoom;
    this.#clock = clock;
    this.#standingOf = standingOf;
  }

  get size(): number {
    return this.#places.size + this.#continuing.size;
  }

  /** Whether `take` has a set to give. */
  get hasNext(): boolean {
    return (this.#first(this.#continuing) ?? this.#first(this.#due)) !== undefined;
  }

  /** How many new sets wait in its namespace. */
  newSetsBeside(set: string): number {
    return linesOf(namespaceOf(set), "new").reduce((sum, line) => sum + this.#lengthOf(line), 0);
  }

  /** `set` is `namespace/name`. */
  add(set: string): void {
    if (this.#turns.has(set)) {
      this.#continuing.add(set);
      return;
    }
    const lines = linesOf(namespaceOf(set), this.#standingOf(set));
    if (lines.includes(this.#places.get(set) ?? "")) return;
    this.#leaveLine(set);
    const line = this.#choose(lines);
    const sets = this.#lines.get(line)?.sets ?? new Set<string>();
    this.#places.set(set, line);
    this.#lines.set(line, { sets: sets.add(set), lastJoinedAt: this.#clock.now() });
    this.#review(line);
  }

  take(): string | undefined {
    return this.#shift(this.#continuing) ?? this.#beginTurn();
  }

  /** The set has made a write, and may have more to make. */
  served(set: string): void {
    const left = (this.#turns.get(set) ?? 0) - 1;
    if (left > 0) this.#turns.set(set, left);
    else this.endTurn(set);
    this.add(set);
  }

  endTurn(set: string): void {
    this.#turns.delete(set);
    if (this.#continuing.delete(set)) this.add(set);
  }

  /** Its new and flooding sets keep their places and finish their turns, but begin none. */
  pause(namespace: string): void {
    for (const line of pausableLines(namespace)) {
      this.#paused.add(line);
      this.#review(line);
    }
  }

  resume(namespace: string): void {
    for (const line of pausableLines(namespace)) {
      this.#paused.delete(line);
      if (this.#lines.has(line)) this.#owed.add(line);
      this.#review(line);
    }
  }

  /** A batch stays in one line, which leaves the other to whoever comes after it. */
  #choose(lines: readonly string[]): string {
    const isGrowing = (line: string): boolean =>
      this.#clock.now() < (this.#lines.get(line)?.lastJoinedAt ?? -Infinity) + lull;
    return (
      lines.find(isGrowing) ??
      lines.reduce((best, line) => (this.#lengthOf(line) < this.#lengthOf(best) ? line : best))
    );
  }

  #lengthOf(line: string): number {
    return this.#lines.get(line)?.sets.size ?? 0;
  }

  #beginTurn(): string | undefined {
    const line = this.#shift(this.#due);
    if (line === undefined) return undefined;
    const [set = ""] = this.#lines.get(line)?.sets ?? [];
    this.#owed.delete(line);
    this.#leaveLine(set);
    this.#turns.set(set, writesPerTurn);
    return set;
  }

  /** Sets and lines alike are named after their namespace. */
  #first(queue: ReadonlySet<string>): string | undefined {
    for (const name of queue) if (this.#hasRoom(namespaceOf(name))) return name;
    return undefined;
  }

  #shift(queue: Set<string>): string | undefined {
    const first = this.#first(queue);
    if (first !== undefined) queue.delete(first);
    return first;
  }

  #leaveLine(set: string): void {
    const line = this.#places.get(set);
    if (line === undefined) return;
    this.#places.delete(set);
    const sets = this.#lines.get(line)?.sets;
    sets?.delete(set);
    if (sets?.size === 0) {
      this.#lines.delete(line);
      this.#owed.delete(line);
    }
    this.#review(line);
  }

  #review(line: string): void {
    const mayBegin = !this.#paused.has(line) || this.#owed.has(line);
    if (mayBegin && this.#lines.has(line)) this.#due.add(line);
    else this.#due.delete(line);
  }
}

export function namespaceOf(set: string): string {
  const [namespace = ""] = set.split("/", 1);
  return namespace;
}

function linesOf(namespace: string, standing: Standing): string[] {
  const line = `${namespace}/${standing}`;
  return standing === "new" ? [line, `${line} too`] : [line];
}

function pausableLines(namespace: string): string[] {
  return [...linesOf(namespace, "new"), ...linesOf(namespace, "flooding")];
}
