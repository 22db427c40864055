import type { Outcome, Patch } from "../actions.ts";
import type { Rope } from "../data/rope.ts";
import type { Breach } from "../recovery.ts";
import type { Component } from "../rollout/component.ts";
import type { Incarnation } from "../snapshot/views.ts";
import type { Share } from "./shares.ts";
import type { Tally } from "./tally.ts";

/** What a standalone clique or a scaling group tells its set replica. */
export interface ComponentPlan {
  readonly outcome: Outcome;
  readonly tally: Tally;
  /** Its parts of the gangs that the set replica keeps: all but the scaled ones. */
  readonly shares: Rope<Share>;
  /** It has its minimum ready, or may have once what was orphaned is adopted. */
  readonly mayBeReady: boolean;
  /** Undefined until the object exists. */
  readonly live: LiveComponent | undefined;
}

export interface LiveComponent extends Component {
  /** It has its minimum ready. */
  readonly ready: boolean;
  /** Its progress deadline has passed. */
  readonly stalled: boolean;
  /** Says so if a unit is Ready, but not yet for its `minReadySeconds`. */
  readonly maturing: string | undefined;
  /** Its stored status still says "all updated", and that is no longer so. */
  readonly looksUpdated: boolean;
  readonly breach: Breach | undefined;
  /** The write that raises its set replica's incarnation. */
  restart(incarnation: Incarnation): Patch;
}
