import {
  type Pod,
  type PodDisruptionBudget,
  podDisruptionBudgets,
} from "../../api/kubernetes/index.ts";
import type { Clock } from "../../kube/clock.ts";
import type { StartInformer } from "../../kube/informer.ts";
import type { Logger } from "../../kube/log.ts";
import { Timers } from "../../kube/timers.ts";
import type { Action } from "../../plan/actions/actions.ts";
import type { GangRequest } from "../../plan/actions/gang-request.ts";
import { MultiMap } from "../../plan/data/multimap.ts";
import type { Rope } from "../../plan/data/rope.ts";
import type { GangView, PlacementResult, PodView } from "../../plan/snapshot/views.ts";
import { Cache, type DisruptionBudget } from "../../scheduler/cache.ts";
import { runCycle } from "../../scheduler/cycle.ts";
import { type Gang, isShort } from "../../scheduler/gang.ts";
import { nominationsToTend, tend } from "../../scheduler/nominations.ts";
import { keepingRoom } from "../../scheduler/placeholders.ts";
import { type PodInfo, podInfoOf } from "../../scheduler/pod-info.ts";
import { Queue, stillStands } from "../../scheduler/queue.ts";
import { keyOf } from "../../scheduler/scope.ts";
import { scoreGang, waitOf } from "../../scheduler/verdict.ts";
import { writesOf } from "../../scheduler/writes.ts";
import { watchCluster } from "./cluster-watches.ts";
import { Verdicts } from "./verdicts.ts";

/** What the engine offers to the scheduler. A set's key is `namespace/name`. */
export interface SchedulerHost {
  readonly clock: Clock;
  readonly log: Logger;
  /** False until all that plans read is known, and while some of it is being listed again. */
  isCurrent(): boolean;
  /** The least time between two runs of the executor. More cycles than runs would only cost plans. */
  interval(): number;
  /** Plans these sets for a moment, and says whether all are done. If not, ask again soon. */
  planAhead(sets: Iterable<string>): boolean;
  /** From a fresh plan; none once the set is gone. */
  requestsOf(set: string): Rope<GangRequest>;
  /** Whether the set's plan still has objects to create, so that more requests may follow. */
  isGrowing(set: string): boolean;
  viewOf(uid: string): PodView | undefined;
  /** Tells the executor that `actionsFor(set)` may have more for it. */
  wake(set: string): void;
  /** For the gang's status. */
  judge(gang: GangView, verdict: PlacementResult): void;
}

/** In milliseconds: more time between two cycles, for each pod that the last one read. */
const pause = { eachPod: 0.04, afterError: 1_000 };
const tendingInterval = 1_000;
/** How soon a deletion that waits for a binding is offered again. */
const bindingInterval = 250;

/** Feeds the gang scheduler's cache and queue, runs its cycles, and offers their writes to the executor. */
export class GangScheduler {
  readonly #host: SchedulerHost;
  readonly #cache = new Cache();
  readonly #queue = new Queue();
  readonly #timers: Timers;
  readonly #verdicts: Verdicts;
  readonly #unread = new Set<string>();
  /** By set, the gangs that may have writes to make. */
  readonly #writing = new MultiMap<string, Gang>();
  #toTend = new MultiMap<string, PodInfo>();
  #notBefore = 0;
  #stopped = false;

  constructor(host: SchedulerHost) {
    this.#host = host;
    this.#timers = new Timers(host.clock);
    this.#verdicts = new Verdicts(host.clock, host.judge);
  }

  watch(start: StartInformer, startIfAllowed: StartInformer): void {
    const cache = this.#cache;
    watchCluster(start, startIfAllowed, cache.cluster, (node) => {
      cache.nodeChanged(node);
      this.poll();
    });
    startIfAllowed<PodDisruptionBudget, DisruptionBudget>({
      resource: podDisruptionBudgets,
      project: ({ metadata: { namespace = "" }, spec, status }) => ({
        namespace,
        selector: spec?.selector,
        allowed: status?.disruptionsAllowed ?? 0,
        disrupted: Object.keys(status?.disruptedPods ?? {}),
      }),
      onChange(before, after) {
        if (before) cache.budgets.delete(before.namespace, before);
        if (after) cache.budgets.add(after.namespace, after);
      },
    });
  }

  projectPod(pod: Pod, view: PodView | undefined, previous: PodInfo | undefined): PodInfo {
    return podInfoOf(pod, view, previous, {
      cluster: this.#cache.cluster,
      now: this.#host.clock.now(),
    });
  }

  podChanged(before: PodInfo | undefined, after: PodInfo | undefined): void {
    const { version } = this.#cache;
    this.#cache.updatePod(before, after, this.#host.clock.now());
    if (version !== this.#cache.version || after?.placeholderFor) this.poll();
  }

  gangChanged(gang: GangView, exists: boolean): void {
    const key = keyOf(gang.namespace, gang.name);
    if (exists) this.#cache.gangs.set(key, gang);
    else this.#cache.gangs.delete(key);
  }

  requestsChanged(set: string): void {
    this.#unread.add(set);
    this.poll();
  }

  /** The writes wanted now. The executor skips those that are in flight or backing off. */
  *actionsFor(set: string): Generator<Action> {
    const [cache, now] = [this.#cache, this.#host.clock.now()];
    const gangs = this.#writing.get(set);
    // The next cycle may find that the plan is taking a gang apart, or holds it back.
    const isUnread = gangs.size > 0 && this.#unread.has(set);
    const fresh = isUnread && this.#queue.read(set, this.#host.requestsOf(set));
    for (const gang of gangs) {
      if (fresh && !stillStands(gang, fresh.get(gang.key))) continue;
      let isIdle = true;
      for (const action of writesOf(gang, { cache, now, viewOf: this.#host.viewOf })) {
        isIdle = false;
        yield action;
      }
      if (isIdle) this.#writing.delete(set, gang);
    }
    yield* tend(this.#toTend.get(set), cache, now);
  }

  /** A plan's action, or what must be written first so that it loses no room. Nothing while it must wait. */
  before(set: string, action: Action): Action | undefined {
    if (action.verb !== "delete") return action;
    const next = keepingRoom(action, this.#cache, this.#host.clock.now());
    if (!next) this.#timers.set(`wake ${set}`, bindingInterval, () => this.#host.wake(set));
    return next;
  }

  /** Schedules a cycle. */
  poll(at = 0): void {
    const due = Math.max(at, this.#notBefore, this.#host.clock.now());
    if (this.#stopped || due >= (this.#timers.expiresAt("cycle") ?? Infinity)) return;
    this.#timers.set("cycle", due - this.#host.clock.now(), () => {
      if (!this.#host.isCurrent()) return;
      try {
        this.#cycle();
      } catch (err) {
        // The gang that it failed on is no longer active, so it can't stop the others.
        this.#host.log.error({ err }, "A cycle of the gang scheduler failed");
        this.#notBefore = this.#host.clock.now() + pause.afterError;
        this.poll();
      }
    });
  }

  stop(): void {
    this.#stopped = true;
    this.#timers.clear();
    this.#verdicts.stop();
  }

  #cycle(): void {
    const [host, cache, queue] = [this.#host, this.#cache, this.#queue];
    if (!host.planAhead(this.#unread)) {
      this.poll();
      return;
    }
    const now = host.clock.now();
    for (const set of [...this.#unread]) {
      this.#unread.delete(set);
      queue.update(set, host.requestsOf(set), host.isGrowing(set), cache, now);
    }
    const { decided, withdrawn, podsRead, wakeAt } = runCycle(cache, queue, now);
    for (const gang of withdrawn) {
      this.#writing.delete(gang.set, gang);
      this.#verdicts.tell(gang.request.gang, { score: this.#finalScore(gang) });
    }
    for (const gang of decided) {
      this.#writing.add(gang.set, gang);
      host.wake(gang.set);
      const score = isShort(gang) ? undefined : scoreGang(gang, cache);
      this.#verdicts.tell(gang.request.gang, { score, waiting: waitOf(gang, now) });
    }
    // However long cycles take, they leave the event loop half of its time.
    const took = host.clock.now() - now;
    this.#notBefore =
      now + took + Math.ceil(Math.max(took, host.interval() + podsRead * pause.eachPod));
    this.#tendSoon();
    this.poll(this.#unread.size > 0 ? 0 : wakeAt);
  }

  /** Its pods may all have been bound between two cycles. */
  #finalScore(gang: Gang): number | undefined {
    const isPlaced = gang.groups.every(
      ({ scope }) => this.#cache.released.in(scope.clique).size > 0,
    );
    return isPlaced ? scoreGang(gang, this.#cache) : undefined;
  }

  #tendSoon(): void {
    const { nominations, placeholders } = this.#cache;
    if (this.#timers.expiresAt("tend") !== undefined || nominations.size + placeholders.size === 0)
      return;
    this.#timers.set("tend", tendingInterval, () => {
      this.#toTend = nominationsToTend(this.#cache, this.#host.clock.now());
      for (const set of this.#toTend.keys()) this.#host.wake(set);
      this.#tendSoon();
    });
  }
}
