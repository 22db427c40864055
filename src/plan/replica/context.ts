import { componentName, memberName, replicaName } from "../../api/names.ts";
import { type CliqueLookup, dependencyState } from "../clique/dependencies.ts";
import { representativeOf } from "../clique/representative.ts";
import type { Indices } from "../data/indices.ts";
import { latestTime } from "../data/text.ts";
import { noRestarts } from "../restart/policy.ts";
import { activeStep } from "../rollout/coherent.ts";
import { highestShared } from "../rollout/gang-termination.ts";
import { partitionsIn } from "../rollout/partition.ts";
import { heldInGroup } from "../snapshot/held-indices.ts";
import { emptyGroup, inheritedGangOf, type ReplicaNode } from "../snapshot/tree.ts";
import { childOf, isUpdating } from "../snapshot/views.ts";
import type { BaseRole, Dependency, ReplicaContext } from "../spec/context.ts";
import { keyOfMissing, type MissingClaim } from "../spec/missing-claims.ts";
import type { ResolvedSpec, Role } from "../spec/resolve.ts";

/** Works out what the parts of a set replica must know of each other before any is planned. */
export function replicaContext(
  resolved: ResolvedSpec,
  indices: Indices,
  index: number,
  node: ReplicaNode,
  missingClaims: readonly MissingClaim[],
): ReplicaContext {
  const { owner, name: set } = resolved;
  const components = [
    ...resolved.standalone.map(({ name }) => childOf(owner, node.cliques.get(name)?.clique)),
    ...resolved.groups.map(({ name }) => childOf(owner, node.groups.get(name)?.group)),
  ];
  const incarnation = highestShared(components.map((view) => view?.incarnation));

  const base = new Map<string, BaseRole & { readonly cliques: Dependency[] }>();
  const groupBases = new Map<string, Indices>();
  let baseScheduled = true;
  const addToBase = (role: Role, name: string, place: CliqueLookup): void => {
    const { exists, scheduled, minAvailable, watchable } = dependencyState(resolved, role, place);
    const known = base.get(role.name) ?? { cliques: [], exist: true, watchable: true };
    known.cliques.push({ clique: name, count: minAvailable });
    base.set(role.name, {
      cliques: known.cliques,
      exist: known.exist && exists,
      watchable: known.watchable && (watchable || !role.awaited),
    });
    baseScheduled &&= scheduled;
  };
  for (const role of resolved.standalone) {
    const place = { owner, node: node.cliques.get(role.name), incarnation };
    addToBase(role, componentName(set, index, role.name), place);
  }
  for (const group of resolved.groups) {
    const groupNode = node.groups.get(group.name);
    const view = childOf(owner, groupNode?.group);
    const groupName = componentName(set, index, group.name);
    const exist = view !== undefined;
    for (const role of group.members) base.set(role.name, { cliques: [], exist, watchable: exist });
    const held = heldInGroup(
      { ...(groupNode ?? emptyGroup), group: view },
      group.template,
      resolved.cache,
    );
    groupBases.set(group.name, held.base);
    for (const member of held.base) {
      const cliques = groupNode?.replicas.get(member)?.cliques;
      const siblings = group.members.map(
        ({ name }) => childOf(view, cliques?.get(name)?.clique)?.incarnation,
      );
      const unit = { owner: view, incarnation: highestShared([incarnation, ...siblings]) };
      for (const role of group.members) {
        addToBase(role, memberName(groupName, member, role.name), {
          ...unit,
          node: cliques?.get(role.name),
        });
      }
    }
  }

  const representative = representativeOf(resolved, index, node, groupBases);
  const { paused = false, partition = 0 } = resolved.set.spec.updateStrategy ?? {};
  const partitioned = indices.rank(index) < partition;
  const held = resolved.frozen || paused || partitioned;
  const partitions = partitionsIn(resolved, node);
  const rolling =
    resolved.strategy !== "OnDelete" && !held && components.some((it) => isUpdating(it?.status));
  const stepping = rolling && resolved.strategy === "Coherent";
  const step = stepping ? activeStep(resolved, index, node) : undefined;
  const sizes = [...base].map(([role, { cliques, watchable }]) => [
    resolved.roles.get(role)?.awaited ? cliques.map(({ count }) => count) : cliques.length,
    watchable,
  ]);
  const progress = components.map((it) => it?.status?.updateProgress?.lastProgressedAt);
  const name = replicaName(set, index);
  const baseGang = inheritedGangOf(owner, name, node, owner) ?? name;
  const key = [
    baseGang,
    incarnation.value,
    incarnation.recycles,
    keyOfMissing(missingClaims),
    baseScheduled,
    partitioned,
    [...partitions].map(([role, it]) => [role, it.count, it.stable.generationHash]),
    rolling,
    representative,
    sizes,
    [...groupBases.values()].map(({ text }) => `(${text})`),
    step?.gang,
    step?.placed,
    step && [...step.quotas],
  ].join();
  return {
    resolved,
    index,
    partitioned,
    name,
    held,
    partitions,
    rolling,
    incarnation,
    missingClaims,
    restart: noRestarts,
    baseGang,
    baseScheduled,
    base,
    step,
    representative,
    key,
    progressedAt: stepping ? latestTime(progress) : undefined,
  };
}
