import type { Cancel, Clock } from "../../kube/clock.ts";
import type { View } from "../../plan/snapshot/views.ts";
import { MultiMap } from "../multimap.ts";
import { setKeyOf } from "./catalog.ts";

/** No pause lasts longer, so a scheduler that is slow or away stops nothing. */
const longestPause = 4_000;

export interface SchedulerQueueOptions {
  readonly clock: Clock;
  /** How many of one namespace's pods make the queue long. A set with a quarter of that floods it. */
  readonly limit: number;
  pause(namespace: string): void;
  resume(namespace: string): void;
}

/** One namespace's part of the queue. */
interface Part {
  /** Each pod's set, by UID, in order of arrival. */
  readonly pods: Map<string, string>;
  cancelPause: Cancel | undefined;
  /** The scheduler has answered for none of them since the last pause began. */
  silent: boolean;
}

/**
 * Follows our pods through kube-scheduler's queue, and pauses a namespace's deploys while many of its
 * pods are in there. Pods of one priority are served in order of arrival, so creating them faster
 * than they are bound starts none sooner, and makes everyone else's wait behind them.
 */
export class SchedulerQueue {
  readonly #options: SchedulerQueueOptions;
  readonly #parts = new Map<string, Part>();
  readonly #podsBySet = new MultiMap<string, string>();

  constructor(options: SchedulerQueueOptions) {
    this.#options = options;
  }

  isFloodedBy(set: string): boolean {
    return this.#podsBySet.get(set).size >= this.#options.limit / 4;
  }

  /** Both views are of one object. */
  update(before: View | undefined, after: View | undefined): void {
    const pod = after ?? before;
    if (!pod || isQueued(before) === isQueued(after)) return;
    const { namespace, uid } = pod;
    const part = this.#parts.get(namespace) ?? {
      pods: new Map<string, string>(),
      cancelPause: undefined,
      silent: false,
    };
    if (isQueued(after)) this.#add(part, uid, setKeyOf(pod));
    else if (after && !after.terminating) this.#answered(part, uid);
    else this.#remove(part, uid);

    if (part.pods.size > 0) this.#parts.set(namespace, part);
    else this.#parts.delete(namespace);
    if (part.pods.size < this.#options.limit) {
      part.silent = false;
      this.#resume(namespace, part);
    } else if (isQueued(after) && !part.silent) {
      // Only for a further pod: after a pause that ran out, writes that add none go unhindered.
      this.#pause(namespace, part);
    }
  }

  stop(): void {
    for (const part of this.#parts.values()) part.cancelPause?.();
  }

  #add(part: Part, uid: string, set: string): void {
    part.pods.set(uid, set);
    this.#podsBySet.add(set, uid);
  }

  #remove(part: Part, uid: string): void {
    this.#podsBySet.delete(part.pods.get(uid) ?? "", uid);
    part.pods.delete(uid);
  }

  /** Pods that the scheduler has passed over wait for something else, such as a claim. */
  #answered(part: Part, uid: string): void {
    if (!part.pods.has(uid)) return;
    part.silent = false;
    for (const earlier of part.pods.keys()) {
      this.#remove(part, earlier);
      if (earlier === uid) return;
    }
  }

  #pause(namespace: string, part: Part): void {
    if (part.cancelPause) return;
    part.silent = true;
    part.cancelPause = this.#options.clock.after(longestPause, () => this.#resume(namespace, part));
    this.#options.pause(namespace);
  }

  #resume(namespace: string, part: Part): void {
    if (!part.cancelPause) return;
    part.cancelPause();
    part.cancelPause = undefined;
    this.#options.resume(namespace);
  }
}

function isQueued(view: View | undefined): boolean {
  return view?.type === "pod" && view.queued;
}
