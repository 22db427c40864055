/** Keeps a set's lower tiers off the nodes that its waiting minimums could use. */

import { Annotation } from "../api/labels.ts";
import type { Cache } from "./cache.ts";
import type { Context } from "./decide.ts";
import type { Host } from "./fit/host.ts";
import { type Gang, lacksQuota, lacksRoom, minimumOf } from "./gang.ts";
import { covers, type Reach, reachesOf } from "./reach.ts";
import { Tier } from "./reservations.ts";

/** The nodes that the set's gangs leave to one of its tiers. Undefined if they want none. */
export function nodesLeftTo(
  tier: Tier,
  set: string,
  { cache, queue }: Context,
): Host[] | undefined {
  const reaches = new Map<string, Reach>();
  const classes = new Set<string | undefined>();
  for (const gang of queue.aheadOf(tier, set)) {
    const [own, kind] = [Tier[gang.request.tier], queue.classes.nameOf(gang)];
    if ((kind && classes.has(kind)) || lacksQuota(gang)) continue;
    if (!lacksRoom(gang, cache) || awaitsTakedown(gang, cache)) continue;
    classes.add(kind);
    for (const reach of reachesOf(
      gang,
      gang.groups.filter((it) => it.short > 0),
      own,
      cache,
    )) {
      reaches.set(`${reach.shape.id};${reach.level?.id};${reach.domain}`, reach);
    }
  }
  const wanted = [...reaches.values()];
  if (wanted.length === 0) return undefined;
  return cache.cluster.hosts.filter((host) => !wanted.some((reach) => covers(reach, host)));
}

/** A coherent step's takedowns may be waiting for the very pods that it would keep out. */
function awaitsTakedown(gang: Gang, cache: Cache): boolean {
  return Annotation.step in gang.request.gang.annotations && !minimumOf(gang, cache);
}
