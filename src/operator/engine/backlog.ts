import type { Action } from "../../plan/actions.ts";

/** A generous guess at what each new object costs the scheduler and the kubelets. */
const millisecondsPerCreate = 20;
const longestBacklog = 30_000;

/**
 * Estimates how long the cluster will be busy with what has just been created. Until then, new
 * objects are bound to be unready, and saying so of each would only make them wait longer.
 */
export class Backlog {
  #clearsAt = 0;

  add(action: Action, now: number): void {
    if (action.verb !== "create") return;
    const clearsAt = Math.max(this.#clearsAt, now) + millisecondsPerCreate;
    this.#clearsAt = Math.min(clearsAt, now + longestBacklog);
  }

  /** The earliest that the action is worth making. */
  opensAt(action: Action): number {
    return Math.min(action.canWaitUntil ?? 0, this.#clearsAt);
  }
}
