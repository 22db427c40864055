/** What one of a role's outdated units runs, which says where the role started if no status does. */

import { declaredSize } from "../snapshot/sizes.ts";
import type { GroupNode, GroupReplicaNode } from "../snapshot/tree.ts";
import { type CliqueView, childOf } from "../snapshot/views.ts";
import type { ResolvedSpec } from "../spec/resolve.ts";
import { revisionsMatching } from "../spec/revision-match.ts";

/** The revisions that a standalone clique's old pods could be from, newest first. */
export function oldPodRevisions(
  resolved: ResolvedSpec,
  role: string,
  view: CliqueView | undefined,
): readonly string[] {
  const hash = view?.status?.retained?.podTemplateHash;
  return hash === undefined ? [] : revisionsMatching(resolved, [{ role, hash }]);
}

interface Found {
  readonly wakeAt?: never;
  readonly revisions: readonly string[];
}

const notFound: Found = { revisions: [] };

/** The revisions that a group's lowest old replica could be from, newest first. */
export function oldReplicaRevisions(
  resolved: ResolvedSpec,
  name: string,
  { group, replicas }: GroupNode,
): readonly string[] {
  return resolved.cache.fold<GroupReplicaNode, Found>(replicas, {
    name: "oldReplica",
    inputs: [resolved, name, group?.uid],
    now: 0,
    leaf({ cliques }) {
      const members = [...cliques].flatMap(([role, { clique }]) => {
        const view = childOf(group, clique);
        return view ? [{ role, hash: view.hash, replicas: declaredSize(view) }] : [];
      });
      const revisions = members.length > 0 ? revisionsMatching(resolved, members, name) : [];
      return revisions.includes(resolved.generationHash) ? notFound : { revisions };
    },
    merge: (parts) => parts.find(({ revisions }) => revisions.length > 0) ?? notFound,
  }).revisions;
}
