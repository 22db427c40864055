import type { Clock } from "../../kube/clock.ts";
import type { Gang } from "./gang.ts";
import { Gangs } from "./gangs.ts";
import { Growth } from "./growth.ts";
import { type Hold, Holds } from "./holds.ts";
import { Ledger } from "./ledger.ts";
import type { Occupant } from "./occupant.ts";
import { Pencils } from "./pencils.ts";
import { Suspects } from "./suspects.ts";
import { Turns } from "./turns.ts";
import { Wants } from "./wants.ts";

/** Everything that the admitter knows, and what it has yet to look at. */
export class Books {
  readonly clock: Clock;
  readonly ledger = new Ledger();
  readonly holds = new Holds(this.ledger.cluster);
  /** The UIDs of pods that will leave no hold behind. */
  readonly disinherited = new Set<string>();
  readonly pencils = new Pencils(this.ledger.cluster);
  readonly suspects = new Suspects();
  readonly gangs = new Gangs();
  readonly wants = new Wants();
  readonly growth = new Growth();
  readonly turns = new Turns();
  readonly priorities = new Map<string, number>();
  /** Gangs to review before the next turn is taken. */
  readonly stale = new Set<Gang>();
  /** Gangs that got nodes for extra pods. Their other turns still stand, so the review can wait. */
  readonly served = new Set<Gang>();
  /** Cliques that may have holds which nobody wants. */
  readonly staleHolds = new Set<string>();

  constructor(clock: Clock) {
    this.clock = clock;
  }

  cliqueChanged(clique: string): void {
    for (const gang of this.gangs.ofClique(clique)) this.stale.add(gang);
  }

  /** Gives held room back to everybody. */
  release(holds: readonly Hold[]): void {
    for (const hold of holds) {
      this.holds.close(hold);
      this.cliqueChanged(hold.clique);
      if (!hold.predecessor) this.turns.roomOn(hold.node);
    }
  }

  /** Takes back the node promised to a pod. */
  revoke(pod: Occupant): void {
    const node = this.ledger.promiseOf(pod.uid);
    if (node === undefined || !pod.member) return;
    this.ledger.promise(pod, undefined);
    this.turns.roomOn(node);
    this.turns.wake(pod.member.replica);
  }

  holdsOf(gang: Gang): readonly Hold[] {
    return gang.standing.flatMap(({ clique }) => [...this.holds.of(clique).values()]);
  }
}
