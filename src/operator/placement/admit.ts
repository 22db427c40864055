import type { Host } from "../../placement/host.ts";
import { shrank } from "../../placement/shape.ts";
import { type Solution, solve } from "../../placement/solve.ts";
import {
  type Assignment,
  type Member,
  membersOf,
  type Unit,
  unitsOf,
} from "../../placement/unit.ts";
import type { Books } from "./books.ts";
import type { Gang } from "./gang.ts";
import { isAwaited } from "./holds.ts";
import { signatureOf, topologyOf, unitOf } from "./problem.ts";
import { digestOf } from "./record.ts";
import { type Candidate, type GroupStanding, placedPods, standIn } from "./standing.ts";
import { doubled, refusalBackoff } from "./timing.ts";
import type { Turn } from "./turns.ts";
import { Tier } from "./wants.ts";

export type Outcome =
  | { readonly placed: true }
  | {
      readonly placed: false;
      readonly reason: string;
      /** Shared by the turns that must fail alike. */
      readonly signature: string;
      /** Whether a change within its own set could help. */
      readonly dependsOnSet: boolean;
    };

/** Promises nodes to a turn's pods, or says why not. */
export function takeTurn(turn: Turn, gang: Gang, books: Books): Outcome {
  books.pencils.erase(gang.key);
  if (turn.tier !== Tier.base) {
    for (const base of books.gangs.ofReplica(gang.replica, "base")) books.pencils.erase(base.key);
  }
  if (turn.tier !== Tier.extra) {
    const outcome = place(turn.pods, turn.tier, gang, books);
    if (!outcome.placed) giveUpRoom(gang, books);
    return outcome;
  }
  // Halving finds how many fit in a few tries, even of thousands.
  for (let count = turn.pods.length; turn.pods.length > 0; ) {
    const outcome = place(turn.pods.slice(0, count), turn.tier, gang, books);
    if (outcome.placed) turn.pods = turn.pods.slice(count);
    else if (count > 1) count >>= 1;
    else return outcome;
  }
  return { placed: true };
}

function place(pods: readonly Candidate[], tier: Tier, gang: Gang, books: Books): Outcome {
  const { ledger, holds, pencils, turns, clock } = books;
  const members = new Map(pods.map((pod) => [pod, memberOf(pod, gang)]));
  const unit = withScaledGangs(
    gang,
    tier,
    books,
    unitOf(gang, {
      pods: ({ unplaced }) => unplaced.flatMap((pod) => members.get(pod) ?? []),
      later: (group) => (tier === Tier.extra ? [] : laterPods(group, gang, group.short)),
      peers: (keys) => ledger.peersOf(keys),
    }),
  );
  const inherited = pods.flatMap((pod) => pod.hold ?? []);
  const allowance = books.wants.allowance(gang.set, tier, ledger.cluster.hosts);
  const dependsOnSet = Boolean(allowance) || unitsOf(unit).some(({ peers }) => peers?.length);
  const signature = [
    inherited.length + gang.avoid.size > 0 ? pods[0]?.occupant.uid : "",
    dependsOnSet ? `${gang.set};${allowance?.id}` : "",
    signatureOf(unit, [...ledger.cluster.repelledKeys]),
  ].join(";");
  const known = turns.knownFailure(signature);
  if (known !== undefined) return { placed: false, reason: known, signature, dependsOnSet };

  // Better to wait for the predecessors' nodes than to leave a preferred domain for good.
  const strict = inherited.some((hold) => isAwaited(hold, clock.now()));
  const homes = inherited.flatMap((hold) => ledger.cluster.host(hold.node) ?? []);
  const hosts: readonly Host[] | undefined = allowance && [
    ...new Set([...allowance.hosts, ...homes]),
  ];
  const attempt = (): Solution =>
    solve(unit, ledger.cluster, { hosts, levels: topologyOf(gang), strict });
  const solution = holds.lend(inherited, () => pencils.tryAround(attempt));
  if (solution.fits) {
    commit(members, solution.assignment, tier, gang, books);
    if (tier !== Tier.extra) pencilIn(unit, solution.assignment, gang, books);
    return { placed: true };
  }

  if (gang.avoid.size > 0 && gang.pardonAt === undefined) {
    gang.pardonAt = clock.now() + doubled(refusalBackoff, gang.refusals);
    books.stale.add(gang);
  }
  const yields = hosts && hosts.length < ledger.cluster.hosts.length;
  const reason = strict
    ? "waits for the pods that it replaces to terminate"
    : yields
      ? "waits for its set's other gangs, which come first on the nodes that they can use"
      : solution.reason;
  return { placed: false, reason, signature, dependsOnSet };
}

function memberOf({ occupant, hold }: Candidate, gang: Gang): Member {
  const { shape, namespace, labels, member } = occupant;
  const avoid = gang.avoid.get(member?.clique ?? "");
  return { shape, namespace, labels, role: member?.role ?? "", home: hold?.node, avoid };
}

/** Stand-ins for a podgroup's pods that have no node, other than `placing` of them. */
function laterPods(group: GroupStanding, gang: Gang, placing: number): readonly Member[] {
  const sample = standIn(group, gang.request.gang.namespace);
  const length = group.unplaced.length + group.missing - placing;
  return Array.from({ length }, () => ({ ...sample }));
}

/** A base gang chooses the domain for its whole set replica, so the scaled gangs count too. */
function withScaledGangs(gang: Gang, tier: Tier, books: Books, unit: Unit): Unit {
  if (tier !== Tier.base || !unit.required || unit.peers?.length) return unit;
  const later = [...books.gangs.ofReplica(gang.replica, "scaled")].flatMap((scaled) =>
    scaled.standing.flatMap((group) => laterPods(group, scaled, 0)),
  );
  return { ...unit, later };
}

function commit(
  members: ReadonlyMap<Candidate, Member>,
  assignment: Assignment,
  tier: Tier,
  gang: Gang,
  books: Books,
): void {
  for (const [{ occupant, hold }, member] of members) {
    const node = assignment.get(member);
    books.ledger.promise(occupant, node);
    if (hold) books.holds.close(hold);
    if (hold && (hold.node !== node || shrank(hold.shape, occupant.shape))) books.turns.wake();
    books.cliqueChanged(occupant.member?.clique ?? "");
  }
  if (tier !== Tier.extra && placedPods(gang.standing).length === 0) {
    gang.trial = {
      pinning: false,
      startedAt: books.clock.now(),
      troubledAt: undefined,
      failed: false,
    };
    const pods = [...members.keys()].map(({ occupant }) => digestOf(occupant.uid));
    gang.record = { ...gang.record, first: { pods } };
  }
  gang.recordText = undefined;
  gang.gatheringSince = undefined;
  books.stale.add(gang);
}

/** Keeps other gangs from choosing the room that this one's later pods are bound to need. */
function pencilIn(placed: Unit, assignment: Assignment, gang: Gang, books: Books): void {
  const units = unitsOf(placed);
  if (!units.some((unit) => unit.required) || !units.some((unit) => unit.later?.length)) return;
  const sequel = (unit: Unit): Unit => ({
    ...unit,
    peers: [...(unit.peers ?? []), ...membersOf(unit).flatMap((pod) => assignment.get(pod) ?? [])],
    pods: unit.later ?? [],
    later: [],
    parts: (unit.parts ?? []).map(sequel),
  });
  const solution = solve(sequel(placed), books.ledger.cluster, { levels: topologyOf(gang) });
  if (solution.fits) books.pencils.draw(gang.key, solution.assignment);
}

/**
 * A gang with no pod placed that does not fit even in its predecessors' room gives that room up,
 * or two such gangs could wait for each other for ever. So do the scaled gangs that wait for it.
 */
function giveUpRoom(gang: Gang, books: Books): void {
  const now = books.clock.now();
  const isDown = (one: Gang): boolean =>
    placedPods(one.standing).length === 0 &&
    !books.holdsOf(one).some((hold) => isAwaited(hold, now));
  if (!isDown(gang)) return;
  const waiting = gang.request.tier === "base" ? books.gangs.ofReplica(gang.replica, "scaled") : [];
  books.release([gang, ...waiting].filter(isDown).flatMap((one) => books.holdsOf(one)));
}
