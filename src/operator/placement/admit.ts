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
import { membershipIn, signatureOf, topologyOf, unitOf } from "./problem.ts";
import { digestOf } from "./record.ts";
import { type Candidate, type GroupStanding, type Lot, placedPods, standIn } from "./standing.ts";
import type { Turn, Waiting } from "./turns.ts";
import { Tier } from "./wants.ts";

export interface Failure {
  readonly waiting: Waiting;
  /** Shared by the turns that must fail alike. */
  readonly signature: string;
  /** Whether a change within its own set could help. */
  readonly dependsOnSet: boolean;
  /** Whether it took the solver to find out. */
  readonly solved?: boolean;
}

const waits = {
  forGrowth: { reason: "WaitingForTurn", message: "waits for the rest of its set to be created" },
  forPredecessors: {
    reason: "WaitingForPredecessors",
    message: "waits for the pods that it replaces to terminate",
  },
  forHigherTier: {
    reason: "Unschedulable",
    message: "waits for its set's other gangs, which come first on the nodes that they can use",
  },
} as const;

/** Promises nodes to a turn's pods, or says why not. */
export function takeTurn(turn: Turn, gang: Gang, books: Books): Failure | undefined {
  if (turn.tier !== Tier.extra) return place(turn.lot, turn.tier, gang, books);
  for (const [group, all] of turn.lot) {
    // Halving finds how many fit in a few tries, even of thousands.
    for (let pods = all, count = all.length; pods.length > 0; ) {
      const failure = place(new Map([[group, pods.slice(0, count)]]), turn.tier, gang, books);
      if (failure && count === 1) return failure;
      if (failure) count >>= 1;
      else pods = pods.slice(count);
      turn.lot = new Map([[group, pods]]);
    }
  }
  return undefined;
}

function place(lot: Lot, tier: Tier, gang: Gang, books: Books): Failure | undefined {
  const { ledger, holds, pencils, turns, clock } = books;
  const pods = [...lot.values()].flat();
  const members = new Map(pods.map((pod) => [pod, memberOf(pod, gang, books)]));
  const own = unitOf(gang, {
    groups: [...lot.keys()],
    pods: (group) => lot.get(group)?.flatMap((pod) => members.get(pod) ?? []) ?? [],
    later: (group) => (tier === Tier.extra ? [] : laterPods(group, gang, group.short)),
    peers: (keys) => ledger.peersOf(keys),
  });
  const inherited = pods.flatMap((pod) => pod.hold ?? []);
  const forReplica = choosesForReplica(gang, own);
  const early = books.growth.has(gang.set) && (tier !== Tier.base || forReplica);
  if (early && inherited.length === 0) {
    return { waiting: waits.forGrowth, signature: gang.set, dependsOnSet: true };
  }

  const allowance = books.wants.allowance(gang.set, tier, ledger.cluster.hosts);
  const dependsOnSet = Boolean(allowance) || unitsOf(own).some(({ peers }) => peers?.length);
  const signature = [
    inherited.length + gang.avoid.size > 0 ? pods[0]?.occupant.uid : "",
    dependsOnSet ? `${gang.set};${allowance?.id}` : "",
    signatureOf(own, [...ledger.cluster.repelledKeys]),
  ].join(";");
  const known = turns.knownFailure(signature);
  if (known) return { waiting: known, signature, dependsOnSet };

  // The room that was pencilled in for these pods is theirs now.
  const bases = tier === Tier.base ? [] : books.gangs.ofReplica(gang.replica, "base");
  for (const { key } of [gang, ...bases]) pencils.erase(key);
  const unit = forReplica ? { ...own, later: scaledPods(gang, books) } : own;
  // Better to wait for the predecessors' nodes than to leave a preferred domain for good.
  const strict = inherited.some((hold) => isAwaited(hold, clock.now()));
  const homes = inherited.flatMap((hold) => ledger.cluster.host(hold.node) ?? []);
  const hosts = allowance && [...new Set([...allowance.hosts, ...homes])];
  const attempt = (): Solution =>
    solve(unit, ledger.cluster, { hosts, levels: topologyOf(gang), strict });
  const solution = holds.lend(inherited, () => pencils.tryAround(attempt));
  if (solution.fits) {
    commit(members, solution.assignment, tier, gang, books);
    if (tier !== Tier.extra) pencilIn(unit, solution.assignment, gang, books);
    return undefined;
  }
  const yields = hosts !== undefined && hosts.length < ledger.cluster.hosts.length;
  const shortage = yields
    ? waits.forHigherTier
    : { reason: "Unschedulable", message: solution.reason };
  return {
    waiting: strict ? waits.forPredecessors : shortage,
    signature,
    dependsOnSet,
    solved: true,
  };
}

function memberOf({ occupant, hold }: Candidate, gang: Gang, { ledger }: Books): Member {
  const { shape, namespace, labels, member } = occupant;
  const avoid = gang.avoid.get(member?.clique ?? "");
  // A shared device is the likeliest cause of a refusal, and then only one node will do.
  const home = (avoid && ledger.claimedNode(occupant)) ?? hold?.node;
  return { shape, namespace, labels, role: member?.role ?? "", home, avoid };
}

/** Stand-ins for a podgroup's pods that have no node, other than `placing` of them. */
function laterPods(group: GroupStanding, gang: Gang, placing: number): readonly Member[] {
  const sample = standIn(group, gang.request.gang.namespace);
  const length = group.unplaced.length + group.missing - placing;
  return Array.from({ length }, () => ({ ...sample }));
}

/** Whether this gang's placement settles the domain of scaled gangs that are yet to be placed. */
function choosesForReplica({ request, standing }: Gang, unit: Unit): boolean {
  return (
    request.tier === "base" &&
    unit.required !== undefined &&
    !unit.peers?.length &&
    standing.some((group) => membershipIn(group)?.group)
  );
}

function scaledPods(base: Gang, books: Books): readonly Member[] {
  return [...books.gangs.ofReplica(base.replica, "scaled")].flatMap((scaled) =>
    scaled.standing.flatMap((group) => laterPods(group, scaled, 0)),
  );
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
    for (const other of hold ? books.gangs.ofClique(hold.clique) : []) {
      if (other !== gang) books.stale.add(other);
    }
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
  (tier === Tier.extra ? books.served : books.stale).add(gang);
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
