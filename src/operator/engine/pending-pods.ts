import type { Clock } from "../../kube/clock.ts";
import { Timers } from "../../kube/timers.ts";
import type { View } from "../../plan/snapshot/views.ts";
import { MultiMap } from "../multimap.ts";

/** A pod counts no longer than this, so a scheduler that is away, or skips it, stops nothing. */
const longestWait = 10_000;

/** Counts, by namespace, our pods that kube-scheduler has yet to bind or to find unschedulable. */
export class PendingPods {
  readonly #byNamespace = new MultiMap<string, string>();
  readonly #expiry: Timers;
  readonly #onDecrease: () => void;

  constructor(clock: Clock, onDecrease: () => void) {
    this.#expiry = new Timers(clock);
    this.#onDecrease = onDecrease;
  }

  countIn(namespace: string): number {
    return this.#byNamespace.get(namespace).size;
  }

  /** Both views are of one object. */
  update(before: View | undefined, after: View | undefined): void {
    if (before && isPending(before) && !isPending(after)) this.#remove(before);
    if (after && isPending(after) && !isPending(before)) this.#add(after);
  }

  stop(): void {
    this.#expiry.clear();
  }

  #add(pod: View): void {
    this.#byNamespace.add(pod.namespace, pod.uid);
    this.#expiry.set(pod.uid, longestWait, () => this.#remove(pod));
  }

  #remove({ namespace, uid }: View): void {
    this.#byNamespace.delete(namespace, uid);
    this.#expiry.delete(uid);
    this.#onDecrease();
  }
}

function isPending(view: View | undefined): boolean {
  return view?.type === "pod" && view.queued;
}
