import type { Books } from "./books.ts";
import type { Gang } from "./gang.ts";
import { digestOf, recordedNodes } from "./record.ts";
import { placedPods, standIn, standingOf } from "./standing.ts";

/** After a restart, takes up the first placements and promises that the gangs' records describe. */
export function restore(books: Books): void {
  const gangs = [...books.gangs.all()];
  for (const gang of gangs) {
    gang.standing = standingOf(gang.request, books.ledger, books.holds);
    resumeTrial(gang, books.clock.now());
  }
  // A record may name nodes that its gang gave up since. Those of a placement under way are surest.
  for (const gang of gangs) if (gang.trial) restoreHolds(gang, books);
  for (const gang of gangs) if (!gang.trial) restoreHolds(gang, books);
}

function resumeTrial(gang: Gang, now: number): void {
  const { first } = gang.record;
  if (!first) return;
  const lastScheduled = Date.parse(gang.request.gang.status?.lastScheduled ?? "") || 0;
  // Status times are whole seconds.
  const troubled = first.troubledAt !== undefined && lastScheduled + 1000 <= first.troubledAt;
  const listed = new Set(first.pods);
  const unbound = gang.standing
    .flatMap((group) => [...group.placed, ...group.unplaced])
    .some(({ occupant }) => !occupant.bound && listed.has(digestOf(occupant.uid)));
  if (!troubled && !unbound) return;
  const pinning = placedPods(gang.standing).length > 0;
  gang.trial = { pinning, startedAt: now, troubledAt: undefined, failed: false };
}

function restoreHolds(gang: Gang, { ledger, holds }: Books): void {
  for (const group of gang.standing) {
    const { clique, request, placed, unplaced } = group;
    const taken = new Set(placed.map(({ view }) => view.index));
    const waiting = new Map(unplaced.map(({ view, occupant }) => [view.index, occupant]));
    let { missing } = group;
    for (const [index, node] of recordedNodes(gang.record, request.name).entries()) {
      if (node === null || taken.has(index) || (!waiting.has(index) && missing-- <= 0)) continue;
      const { shape, namespace, labels } =
        waiting.get(index) ?? standIn(group, gang.request.gang.namespace);

      const hold = {
        shape,
        namespace,
        labels,
        set: gang.set,
        clique,
        index,
        node,
        keptUntil: 0,
        predecessor: undefined,
      };
      const alreadyHeld = holds.of(clique).get(index)?.node === node;
      if (!alreadyHeld && ledger.cluster.host(node)?.slots(hold)) holds.open(hold);
    }
  }
}
