/** Invariant 5: scale-in takes as many replicas as were asked, and the unavailable ones first. */
import { podCliqueScalingGroups, podCliqueSets } from "../../../src/api/index.ts";
import { Annotation } from "../../../src/api/labels.ts";
import { type Check, violated } from "./check.ts";
import { heldBy, listedIn } from "./held-indices.ts";
import type { Replica, SetTree } from "./set-tree.ts";
import { isAvailable, unitServes } from "./unit-state.ts";

export const scaleInChoice: Check = ({ before, after }, context) => {
  const kinds: unknown[] = [podCliqueSets.kind, podCliqueScalingGroups.kind];
  const tree = before && after && kinds.includes(after.kind) ? context.tree() : undefined;
  if (!tree || !before || !after) return undefined;
  const key = Annotation.replicaIndices;
  if (before.metadata.annotations?.[key] === after.metadata.annotations?.[key]) return undefined;

  const asked: number = Object(after.spec).replicas;
  const kept = listedIn(after, key) ?? heldBy(after, asked);
  if (kept.length !== asked)
    return violated("5 (scale-in)", `it keeps ${kept.length} replicas, not ${asked}`);
  const serving = servingIn(tree, after.metadata.uid);
  const lost = serving.find((index) => !kept.includes(index));
  const spared = kept.find((index) => !serving.includes(index));
  return lost === undefined || spared === undefined
    ? undefined
    : violated("5 (scale-in)", `replica ${lost} serves and goes, while ${spared} stays`);
};

/** The indices of the replicas of the set, or of the group, that has this UID. */
function servingIn({ set, replicas }: SetTree, uid: string): number[] {
  const exists = ({ standalone, groups }: Replica) =>
    [...standalone, ...groups].every((it) => it.object ?? it.joining);
  if (set.metadata.uid === uid)
    return replicas.filter((it) => exists(it) && isAvailable(it)).map(({ index }) => index);
  return replicas.flatMap((replica) =>
    replica.groups
      .filter(({ object }) => object?.metadata.uid === uid)
      .flatMap(({ indices, units }) => indices.filter((_, at) => unitServes(replica, units[at]))),
  );
}
