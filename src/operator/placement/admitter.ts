import type { Cancel } from "../../kube/clock.ts";
import type { Action } from "../../plan/actions/actions.ts";
import { sameJson } from "../../plan/data/json.ts";
import type { Admitter, AdmitterHost } from "../engine/admitter.ts";
import { MultiMap } from "../multimap.ts";
import { takeTurn } from "./admit.ts";
import { Books } from "./books.ts";
import { expectedPods, type Gang, newGang, sameRequest } from "./gang.ts";
import { giveUpRoom, reviewHolds } from "./inheritance.ts";
import { keyOf } from "./occupant.ts";
import { restore, type StoredRecord } from "./restore.ts";
import { forget, review } from "./review.ts";
import { offerUnneededRoom, pencilInBefore } from "./sequels.ts";
import { timing } from "./timing.ts";
import { planPardon } from "./trials.ts";
import type { Turn } from "./turns.ts";
import { verdictOf } from "./verdicts.ts";
import { Tier } from "./wants.ts";
import { type Watches, watchCluster } from "./watches.ts";
import { hasWrites, writesOf } from "./writes.ts";

export function startAdmitter(host: AdmitterHost): Admitter {
  return new PlacingAdmitter(host);
}

/** Events are gathered for this many milliseconds, and longer after a round with much to read. */
const shortestPause = 5;
const pausePerItemRead = 0.02;
/** After a round that read plans the next waits this long, so that one plan answers many events. */
const readingInterval = 80;
/** A round hands back the event loop after about this many visits to nodes. */
const visitsPerRound = 100_000;
const visitsPerTurn = 100;
/** Bringing a waiting gang's figures up to date costs a write, so a long line gets it bit by bit. */
const restating = { pause: 1_000, gangs: 3 };

/** Works in rounds: read the requests that changed, review their gangs, serve the line in order. */
class PlacingAdmitter implements Admitter {
  readonly synced: Promise<void>;
  readonly #host: AdmitterHost;
  readonly #books: Books;
  readonly #watches: Watches;
  readonly #unread = new Set<string>();
  /** By set, the gangs that may have something for the executor. */
  readonly #writing = new MultiMap<string, Gang>();
  readonly #timers = new Set<Cancel>();
  readonly #awaited = new Set(["sync", "open"]);
  #state: "starting" | "running" | "stopped" = "starting";
  #records: readonly StoredRecord[] = [];
  #roundDue = false;
  #restateDue = false;
  #itemsRead = 0;
  #lastReadAt = -Infinity;

  constructor(host: AdmitterHost) {
    this.#host = host;
    this.#books = new Books(host.clock);
    this.#watches = watchCluster(host, this.#books, {
      changed: () => this.#scheduleRound(),
      held: (clique) => this.#after(timing.claim, () => this.#books.staleHolds.add(clique)),
    });
    this.synced = this.#watches.synced.then((records) => {
      this.#records = records;
      this.#reached("sync");
    });
  }

  open(): void {
    this.#reached("open");
  }

  requestsChanged(set: string): void {
    this.#unread.add(set);
    this.#scheduleRound();
  }

  *actionsFor(set: string): Generator<Action> {
    const { ledger, stale } = this.#books;
    const writing = this.#writing.get(set);
    // The next round may withdraw a gang that the plan is taking apart, or hold one whose base is.
    const unread = writing.size > 0 && this.#unread.has(set);
    const releasable =
      unread &&
      new Map(Array.from(this.#host.requestsOf(set), (it) => [it.gang.uid, it.releasable]));
    for (const gang of writing) {
      if (releasable && releasable.get(gang.request.gang.uid) !== gang.request.releasable) continue;
      // One record should cover the minimum and the extra pods that are next in line.
      if (gang.recordText === undefined && (stale.has(gang) || gang.turns.some(isDue))) continue;
      yield* writesOf(gang, ledger, (view) => this.#host.latest(view));
    }
  }

  stop(): void {
    this.#state = "stopped";
    this.#watches.stop();
    for (const cancel of this.#timers) cancel();
  }

  #reached(milestone: "sync" | "open"): void {
    this.#awaited.delete(milestone);
    this.#scheduleRound();
  }

  /** Runs `act` later, followed by a round if that left anything to do. */
  #after(milliseconds: number, act: () => void): Cancel {
    if (this.#state === "stopped") return () => {};
    const cancel = this.#host.clock.after(milliseconds, () => {
      this.#timers.delete(cancel);
      act();
      this.#scheduleRound();
    });
    this.#timers.add(cancel);
    return () => {
      this.#timers.delete(cancel);
      cancel();
    };
  }

  #scheduleRound(): void {
    const { stale, staleHolds, turns } = this.#books;
    if (this.#roundDue || this.#awaited.size > 0) return;
    const unread = this.#unread.size + stale.size + staleHolds.size > 0;
    if (!unread && !turns.anyDue && this.#state !== "starting") return;
    this.#roundDue = true;
    const gathering = Math.ceil(shortestPause + this.#itemsRead * pausePerItemRead);
    const untilNextRead = this.#lastReadAt + readingInterval - this.#host.clock.now();
    this.#after(Math.max(gathering, untilNextRead), () => {
      this.#roundDue = false;
      try {
        this.#round();
      } catch (err) {
        // What failed has left its queue, so one gang can't stop the others, nor the process.
        this.#host.log.error({ err }, "a round of gang placement failed");
      }
    });
  }

  #round(): void {
    const books = this.#books;
    this.#itemsRead = 0;
    if (!this.#host.planAhead(this.#unread)) return;
    if (this.#unread.size > 0) this.#lastReadAt = this.#host.clock.now();
    for (const set of drain(this.#unread)) this.#read(set);
    if (this.#state === "starting") {
      this.#state = "running";
      restore(books, this.#records);
    }

    for (let visits = 0; visits < visitsPerRound; visits += visitsPerTurn) {
      this.#settle();
      const turn = books.turns.next();
      if (!turn) break;
      if (this.#serve(turn) === "solved") visits += books.ledger.cluster.hosts.length;
    }
    for (const gang of drain(books.served)) books.stale.add(gang);
    this.#settle();
  }

  #read(set: string): void {
    const { gangs, stale, growth } = this.#books;
    const withdrawn = new Set(gangs.ofSet(set));
    let anyNew = false;
    for (const request of this.#host.requestsOf(set)) {
      this.#itemsRead++;
      const known = gangs.get(keyOf(request.gang.namespace, request.gang.name));
      const same =
        known?.set === set && known.request.gang.uid === request.gang.uid ? known : undefined;
      if (known) withdrawn.delete(known);
      if (same && (same.request === request || sameRequest(same, request))) {
        // Next time, its identity will say so.
        same.request = request;
        continue;
      }
      if (known && !same) this.#withdraw(known);
      if (same) offerUnneededRoom(same, request, this.#books);
      anyNew ||= !same;
      const gang = same ?? newGang(set, request);
      gangs.assign(gang, request);
      stale.add(gang);
    }
    for (const gang of withdrawn) this.#withdraw(gang);

    const stall = (): void => this.#endGrowth(set, "stalled");
    if (!this.#host.isGrowing(set)) this.#endGrowth(set, "complete");
    else growth.continue(set, anyNew, () => this.#after(timing.growth, stall));
  }

  #endGrowth(set: string, how: "complete" | "stalled"): void {
    const { growth, staleHolds, turns } = this.#books;
    const postponed = growth.end(set, how);
    if (!postponed) return;
    for (const clique of postponed) staleHolds.add(clique);
    turns.wake(set);
  }

  #withdraw(gang: Gang): void {
    forget(gang, this.#books);
    this.#writing.delete(gang.set, gang);
    if (gang.verdict.waiting) this.#host.judge(gang.request.gang, { score: gang.verdict.score });
  }

  /** No turn is taken while a gang, or a hold, is out of date. */
  #settle(): void {
    const books = this.#books;
    while (books.stale.size + books.staleHolds.size > 0) {
      for (const gang of drain(books.stale)) this.#review(gang);
      for (const clique of drain(books.staleHolds)) reviewHolds(clique, books);
    }
  }

  #review(gang: Gang): void {
    const { clock, stale } = this.#books;
    const wakeAt = review(gang, this.#books);
    this.#itemsRead += expectedPods(gang.request);
    gang.cancelAlarm?.();
    gang.cancelAlarm =
      wakeAt === Number.POSITIVE_INFINITY
        ? undefined
        : this.#after(Math.max(1, wakeAt - clock.now()), () => stale.add(gang));
    this.#publish(gang);
  }

  #serve(turn: Turn): "solved" | "recalled" {
    const { gangs, turns } = this.#books;
    const gang = gangs.get(turn.gang);
    if (gang && pencilInBefore(gang, this.#books)) {
      turns.add(turn);
      return "solved";
    }
    const failure = gang && takeTurn(turn, gang, this.#books);
    if (!gang || !failure) {
      turns.end(turn);
      return "solved";
    }
    const { setback, solved } = failure;
    if (turns.park(turn, setback)) this.#restateSoon();
    planPardon(gang, this.#books);
    if (turn.tier !== Tier.extra && setback.waiting.reason === "Unschedulable")
      giveUpRoom(gang, this.#books);
    // Of a large gang's many turns, only the last one speaks.
    if (!this.#books.stale.has(gang) && !gang.turns.some(isDue)) this.#publish(gang);
    return solved ? "solved" : "recalled";
  }

  #publish(gang: Gang): void {
    this.#judge(gang);
    if (!hasWrites(gang, this.#books.ledger)) {
      this.#writing.delete(gang.set, gang);
      return;
    }
    this.#writing.add(gang.set, gang);
    this.#host.wake(gang.set);
  }

  #judge(gang: Gang): void {
    gang.verdict = verdictOf(gang, this.#host.clock.now());
    this.#host.judge(gang.request.gang, gang.verdict);
  }

  #restateSoon(): void {
    if (this.#restateDue) return;
    this.#restateDue = true;
    this.#after(restating.pause, () => {
      this.#restateDue = false;
      let left = restating.gangs;
      for (const gang of this.#books.gangs.all()) {
        const { verdict } = gang;
        if (verdict.waiting) this.#judge(gang);
        if (!sameJson(verdict, gang.verdict) && --left === 0) return this.#restateSoon();
      }
    });
  }
}

function isDue(turn: Turn): boolean {
  return turn.state === "due";
}

/** Yields each item as it removes it, including those added meanwhile. */
function* drain<T>(items: Set<T>): Generator<T> {
  for (const item of items) {
    items.delete(item);
    yield item;
  }
}
