import type { Settings } from "../../api/settings.ts";
import type { ControllerContext } from "../../kube/context.ts";
import type { Action } from "../../plan/actions/actions.ts";
import type { GangRequest } from "../../plan/actions/gang-request.ts";
import type { BaseView, GangView, PlacementResult } from "../../plan/snapshot/views.ts";

/**
 * What the engine offers to the cluster's admitter. A set's key is `namespace/name`.
 * `api` is for reading only: the executor makes every write.
 */
export interface AdmitterHost extends ControllerContext {
  readonly settings: Settings;
  /** Plans these sets for a moment, and says whether all are done. If not, ask again soon. */
  planAhead(sets: Iterable<string>): boolean;
  /** The set's requests, from a fresh plan; none once it is gone. It costs O(requests). */
  requestsOf(set: string): Iterable<GangRequest>;
  /** Whether the set's plan still has objects to create, so that more requests may follow. */
  isGrowing(set: string): boolean;
  /** The newest view of the same object, in O(1). */
  latest<V extends BaseView>(view: V): V | undefined;
  /** Tells the executor that `actionsFor(set)` may have more for it. */
  wake(set: string): void;
  /** For the gang's status. A verdict equal to the last costs nothing. */
  judge(gang: GangView, verdict: PlacementResult | undefined): void;
}

/** Decides, across sets, which gated pods go to which nodes. */
export interface Admitter {
  readonly synced: Promise<void>;
  /** The set's requests may have changed. */
  requestsChanged(set: string): void;
  /** Every set has been announced once, so all promises from before a restart can be seen. */
  open(): void;
  /**
   * The writes wanted now, which the executor takes before the set's other work, a few at a time.
   * It skips those whose target has a write in flight or is backing off, so yield each one, lazily,
   * until a request shows that it is done.
   */
  actionsFor(set: string): Iterable<Action>;
  stop(): void;
}
