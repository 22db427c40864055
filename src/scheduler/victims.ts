/** Who may preempt whom. */
import { type Cache, isReservation, type Occupant } from "./cache.ts";
import { preemptsFrom } from "./failed-placement.ts";
import { isBound } from "./gang.ts";
import type { PodInfo } from "./pod-info.ts";
import { findVictims, type Preemption } from "./preemption.ts";
import type { Problem } from "./problem.ts";
import { Tier } from "./reservations.ts";
import { timing } from "./timing.ts";

export function preempt(problem: Problem, cache: Cache, now: number): Preemption | undefined {
  const { gang, tier } = problem.batch;
  // Nobody dies for pods that something else may yet keep from running.
  const isNext = gang.request.releasable && (tier !== Tier.extra || isBound(gang));
  if (!isNext || now < preemptsFrom(gang) || problem.pods.some((pod) => pod.hasOtherGates))
    return undefined;
  const { lowestPriority } = cache;
  if (!problem.pods.some((pod) => pod.mayPreempt && pod.priority > lowestPriority))
    return undefined;
  const eligible = (victim: Occupant, pod: PodInfo): boolean => {
    if (!pod.mayPreempt || victim.priority >= pod.priority) return false;
    if (isReservation(victim)) return victim.scope.set !== gang.set && victim.purpose !== "Release";
    // One on its way to a node can be taken in a moment. One that is overdue may never go.
    const runs = victim.live && victim.node !== undefined;
    return runs && victim.slot?.scope.set !== gang.set && !cache.unpreemptable.has(victim.uid);
  };
  const search = (): Preemption | undefined => findVictims(problem, cache, eligible);
  // In a moment it will be clear whether these pods are replaced. If not, their room costs no victim.
  const inDoubt = [...cache.reservations.all()].filter(
    (it) => it.gang === undefined && now < it.since + timing.unclaimed && cache.holds(it),
  );
  const hasBegun = problem.pods.some(({ slot }) => cache.reservations.of(slot)?.purpose === "Wait");
  const certain = cache.without(inDoubt, () => {
    const first = search();
    if (!first) return undefined;
    const needed = cache.without(first.victims, () => problem.inTheWay(first.nodes, inDoubt));
    return needed.length === 0 || (hasBegun && staysPut(problem, first)) ? first : undefined;
  });
  // A gang that has begun to wait can find out only where it is: to pause would give up its nodes.
  const found = certain ?? (hasBegun && inDoubt.length > 0 ? search() : undefined);
  if (!found) return undefined;
  const rivals = [...cache.unschedulable].filter(
    (pod) => !pod.gated && !pod.nominated && pod.priority > gang.priority,
  );
  return outlasts(rivals, found, search, cache, mostRounds) ? found : undefined;
}

function staysPut({ pods }: Problem, { nodes }: Preemption): boolean {
  return pods.every((pod) => nodes.get(pod.uid) === pod.home);
}

const mostRounds = 8;

/** Pending pods of a higher priority get the victims' room first. Would there be victims enough after that? */
function outlasts(
  rivals: readonly PodInfo[],
  { victims }: Preemption,
  search: () => Preemption | undefined,
  cache: Cache,
  rounds: number,
): boolean {
  const { cluster } = cache;
  const hosts = [...new Set(victims.flatMap((it) => cluster.host(cache.nodeOf(it) ?? "") ?? []))];
  const seated = new Map<PodInfo, string>();
  cache.without(rivals.length > 0 ? victims : [], () => {
    for (const rival of rivals) {
      const host = hosts.find((it) => it.slots(rival) > 0);
      if (host) cluster.add(host.name, rival);
      if (host) seated.set(rival, host.name);
    }
  });
  if (seated.size === 0) return true;
  try {
    const next = rounds > 0 ? search() : undefined;
    return (
      next !== undefined &&
      outlasts(
        rivals.filter((it) => !seated.has(it)),
        next,
        search,
        cache,
        rounds - 1,
      )
    );
  } finally {
    for (const [rival, node] of seated) cluster.remove(node, rival);
  }
}
