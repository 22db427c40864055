import type { Cancel } from "../../kube/clock.ts";
import type { Action } from "../../plan/actions.ts";
import type { Admitter, AdmitterHost } from "../engine/admitter.ts";
import { takeTurn } from "./admit.ts";
import { Books } from "./books.ts";
import { type Gang, newGang, sameRequest } from "./gang.ts";
import { MultiMap } from "./multimap.ts";
import { keyOf } from "./occupant.ts";
import { restore } from "./restore.ts";
import { forget, review, reviewHolds } from "./review.ts";
import { timing } from "./timing.ts";
import type { Turn } from "./turns.ts";
import { verdictOf } from "./verdicts.ts";
import { type Watches, watchCluster } from "./watches.ts";
import { hasWrites, writesOf } from "./writes.ts";

export function startAdmitter(host: AdmitterHost): Admitter {
  return new PlacingAdmitter(host);
}

/** Events are gathered for this many milliseconds, and longer after a round with much to read. */
const shortestPause = 5;
const pausePerItemRead = 0.02;
/** A round hands back the event loop after about this many visits to nodes. */
const visitsPerRound = 100_000;
/** Restating why gangs wait costs a write each, so it happens the less often the more there are. */
const restatePause = { least: 1_000, perGang: 50 };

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
  #roundDue = false;
  #restateDue = false;
  #itemsRead = 0;

  constructor(host: AdmitterHost) {
    this.#host = host;
    this.#books = new Books(host.clock);
    this.#watches = watchCluster(host, this.#books, {
      changed: () => this.#scheduleRound(),
      held: (clique) => this.#after(timing.claim, () => this.#books.staleHolds.add(clique)),
    });
    this.synced = this.#watches.synced.then(() => this.#reached("sync"));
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
    for (const gang of this.#writing.get(set)) {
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
    this.#after(Math.ceil(shortestPause + this.#itemsRead * pausePerItemRead), () => {
      this.#roundDue = false;
      this.#round();
    });
  }

  #round(): void {
    const books = this.#books;
    this.#itemsRead = 0;
    for (const set of drain(this.#unread)) this.#read(set);
    if (this.#state === "starting") restore(books);
    this.#state = "running";

    for (
      let visits = 0;
      visits < visitsPerRound;
      visits += 100 + books.ledger.cluster.hosts.length
    ) {
      this.#settle();
      const turn = books.turns.next();
      if (!turn) return;
      this.#serve(turn);
    }
    this.#settle();
  }

  #read(set: string): void {
    const { gangs, stale } = this.#books;
    const withdrawn = new Set(gangs.ofSet(set));
    for (const request of this.#host.requestsOf(set)) {
      this.#itemsRead++;
      const known = gangs.get(keyOf(request.gang.namespace, request.gang.name));
      if (known) withdrawn.delete(known);
      if (known?.request === request) continue;
      if (known?.request.gang.uid === request.gang.uid && sameRequest(known, request)) continue;
      if (known && known.request.gang.uid !== request.gang.uid) this.#withdraw(known);
      const gang = gangs.get(known?.key ?? "") ?? newGang(set, request);
      gangs.assign(gang, request);
      stale.add(gang);
    }
    for (const gang of withdrawn) this.#withdraw(gang);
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
    for (const group of gang.request.groups) this.#itemsRead += group.expected;
    gang.cancelAlarm?.();
    gang.cancelAlarm =
      wakeAt === Number.POSITIVE_INFINITY
        ? undefined
        : this.#after(Math.max(1, wakeAt - clock.now()), () => stale.add(gang));
    this.#publish(gang);
  }

  #serve(turn: Turn): void {
    const { gangs, turns } = this.#books;
    const gang = gangs.get(turn.gang);
    const outcome = gang && takeTurn(turn, gang, this.#books);
    if (!gang || !outcome || outcome.placed) {
      turns.end(turn);
      return;
    }
    const { signature, reason, dependsOnSet } = outcome;
    const revised = turns.park(turn, signature, reason, dependsOnSet ? gang.set : undefined);
    if (revised) this.#restateSoon();
    if (!this.#books.stale.has(gang)) this.#publish(gang);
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
    const { gangs } = this.#books;
    this.#after(restatePause.least + restatePause.perGang * gangs.size, () => {
      this.#restateDue = false;
      for (const gang of gangs.all()) if (gang.verdict.waiting) this.#judge(gang);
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
