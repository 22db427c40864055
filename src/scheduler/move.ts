/** Finds another domain for a group replica that can't be repaired in its own. It changes nothing. */
import type { PodSpec } from "../api/kubernetes/index.ts";
import { isExtended } from "../api/kubernetes/requests.ts";
import { groupBy } from "../plan/data/collections.ts";
import { type Cache, isLeaving } from "./cache.ts";
import type { Tenant } from "./fit/shape.ts";
import { solve } from "./fit/solve.ts";
import { levelsOf, type Member } from "./fit/unit.ts";
import { type Gang, type PodGroup, podsIn } from "./gang.ts";
import type { Nodes, Outcome } from "./outcome.ts";
import type { PodInfo } from "./pod-info.ts";
import { Tier } from "./reservations.ts";
import { roleOf, unitOf } from "./units.ts";

/** One at a time, of those that the plan offers. A move takes only free room. */
export function findMove(gang: Gang, cache: Cache, now: number): Outcome | undefined {
  const offered = gang.groups.filter(({ request }) => request.move);
  for (const [replica = "", groups] of groupBy(offered, ({ scope }) => scope.groupReplica)) {
    const own = groups.flatMap(({ scope }) => [...cache.reservations.index.in(scope.clique)]);
    const move = cache.without(own, () => moveOf(gang, replica, groups, cache, now));
    if (move) return move;
  }
  return undefined;
}

function moveOf(
  gang: Gang,
  replica: string,
  groups: readonly PodGroup[],
  cache: Cache,
  now: number,
): Outcome | undefined {
  const tier = Tier[gang.request.tier];
  const lost = new Set(
    groups.flatMap(({ request }) => request.pods().flatMap((it) => (it.nodeLost ? it.uid : []))),
  );
  const released = groups.flatMap((group) => group.released());
  // Pods may tolerate the taints of a dead node.
  const dead = new Set(released.filter(({ uid }) => lost.has(uid)).map(({ node }) => node));
  const hosts = cache.cluster.hosts.filter(({ name }) => !dead.has(name));
  const place = (choose: (group: PodGroup) => PodInfo[], keeps = gang.keeps): Nodes | undefined => {
    const memberOf = (group: PodGroup, pod: PodInfo): PodInfo & Member => ({
      ...successorOf(pod, group, cache),
      role: roleOf(group),
      home: cache.reservations.of(pod.slot)?.node,
    });
    const pods = new Map(groups.map((it) => [it, choose(it).map((pod) => memberOf(it, pod))]));
    const unit = unitOf({ ...gang, keeps }, { tier, pods }, cache);
    const solution = solve(unit, cache.cluster, { hosts, levels: levelsOf(gang.request.levels) });
    if (!solution.fits) return undefined;
    return new Map(
      [...pods.values()].flat().map((it) => [it.uid, solution.assignment.get(it) ?? ""]),
    );
  };

  const lacking = (group: PodGroup): PodInfo[] => {
    const isThere = (pod: PodInfo): boolean => pod.node !== undefined && !lost.has(pod.uid);
    const short = group.request.minimum - group.released().filter(isThere).length;
    return podsIn(group)
      .filter((pod) => !isThere(pod))
      .slice(0, Math.max(0, short));
  };
  const leaving = [...cache.terminating].filter((pod) => isLeaving(pod, now));
  const unbound = released.filter(({ node }) => !node);
  if (cache.without([...leaving, ...unbound], () => place(lacking))) return undefined;

  const moving = new Set(released);
  const keeps = (pod: PodInfo): boolean => gang.keeps(pod) && !moving.has(pod);
  const nodes = cache.without(released, () => place(podsIn, keeps));
  const pods = groups.flatMap((it) => podsIn(it).map((pod) => successorOf(pod, it, cache)));
  return nodes && { type: "Moves", replica, nodes, tier, pods };
}

/** The cache keeps of a bound pod only the room that it takes, and not how it chose its node. */
function successorOf(pod: PodInfo, { request, gated }: PodGroup, cache: Cache): PodInfo {
  if (pod.gated) return pod;
  const successor = madeFrom(pod, request.podSpec, cache);
  return { ...successor, shape: gated[0]?.shape ?? successor.shape };
}

export function madeFrom<T extends Tenant>(pod: T, podSpec: PodSpec, { cluster }: Cache): T {
  // Clusters that taint their GPU nodes add these at admission.
  const tolerations = pod.shape.requests
    .filter(({ resource }) => isExtended(resource))
    .map(({ resource }) => ({ key: resource, operator: "Exists", effect: "NoSchedule" }) as const);
  const spec = { ...podSpec, tolerations: [...(podSpec.tolerations ?? []), ...tolerations] };
  return {
    ...pod,
    shape: cluster.shapeOf(spec),
    volumeClaims: pod.volumeClaims?.filter(({ ephemeral }) => !ephemeral),
    deviceClaims: undefined,
  };
}
