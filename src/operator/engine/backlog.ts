import type { Action } from "../../plan/actions/actions.ts";
import { namespaceOf } from "./rota.ts";

/** A generous guess at what each new object costs the scheduler and the kubelets. */
const millisecondsPerCreate = 20;
/** The same for a small set that has yet to begin. */
const millisecondsPerSet = 10 * millisecondsPerCreate;
const longestBacklog = 30_000;

/**
 * Estimates how long the cluster will be busy with what a namespace has just created. Until then,
 * its new objects are bound to be unready, and saying so of each would only make them wait longer.
 */
export class Backlog {
  /** By namespace, in the order of their last creates. */
  readonly #clearsAt = new Map<string, number>();

  add(set: string, action: Action, now: number, waitingSets: number): void {
    if (action.verb !== "create") return;
    const namespace = namespaceOf(set);
    // A slow cluster takes creates too slowly for them to add up, so the waiting sets count too.
    const busyUntil = Math.max(
      this.#clearsAt.get(namespace) ?? 0,
      now + waitingSets * millisecondsPerSet,
    );
    this.#clearsAt.delete(namespace);
    this.#clearsAt.set(
      namespace,
      Math.min(busyUntil + millisecondsPerCreate, now + longestBacklog),
    );
    this.#forgetCleared(now);
  }

  /** The earliest that the action is worth making. */
  opensAt(set: string, { canWaitUntil }: Action): number {
    return canWaitUntil ? Math.min(canWaitUntil, this.#clearsAt.get(namespaceOf(set)) ?? 0) : 0;
  }

  #forgetCleared(now: number): void {
    for (const [namespace, clearsAt] of this.#clearsAt) {
      if (clearsAt > now) return;
      this.#clearsAt.delete(namespace);
    }
  }
}
