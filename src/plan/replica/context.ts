import { addedGangName, componentName, memberName, replicaName } from "../../api/names.ts";
import { type CliqueLookup, dependencyState } from "../clique/dependencies.ts";
import { representativeOf } from "../clique/representative.ts";
import type { Indices } from "../data/indices.ts";
import { latestTime } from "../data/text.ts";
import { membersIn } from "../group/membership.ts";
import { activeStep } from "../rollout/coherent.ts";
import { highestShared } from "../rollout/gang-termination.ts";
import { partitionsIn } from "../rollout/partition.ts";
import { oldRevisionsIn } from "../routing/labels.ts";
import { heldInGroup } from "../snapshot/held-indices.ts";
import { emptyGroup, inheritedGangOf, type ReplicaNode } from "../snapshot/tree.ts";
import { childOf, isUpdating } from "../snapshot/views.ts";
import type { BaseRole, Dependency, ReplicaContext } from "../spec/context.ts";
import { keyOfMissing, type MissingClaim } from "../spec/missing-claims.ts";
import type { ResolvedSpec, Role } from "../spec/resolve.ts";
import { noRestarts } from "../spec/restart-policy.ts";
import { type ComponentRole, isGroup } from "../spec/roles.ts";
import { componentsOf, type ReplicaLayout } from "./layout.ts";

/** Whether the set keeps this replica on what it runs. */
export function holdOn(
  { set, frozen }: ResolvedSpec,
  indices: Indices,
  index: number,
): Pick<ReplicaContext, "held" | "partitioned"> {
  const { paused = false, partition = 0 } = set.spec.updateStrategy ?? {};
  const partitioned = indices.rank(index) < partition;
  return { partitioned, held: frozen || paused || partitioned };
}

/** A removed role stays as it is until it goes. A new one answers only for itself until it serves. */
export function contextFor(
  context: ReplicaContext,
  { leaving, joining }: ReplicaLayout,
  role: ComponentRole,
): ReplicaContext {
  const { addedGang, key } = context;
  const own = leaving.has(role)
    ? { ...context, held: true, leaving: true, key: `${key},leaving` }
    : context;
  if (!addedGang || !joining.has(role)) return own;
  const baseScheduled = addedGang.scheduled;
  return { ...own, joining: true, baseScheduled, restart: noRestarts, key: `${own.key},joining` };
}

/** Whether a part that the template still has is or holds this clique. */
function stays({ resolved, leaving }: ReplicaLayout, clique: string): boolean {
  return componentsOf(resolved)
    .filter((part) => !leaving.has(part))
    .flatMap((part) => (isGroup(part) ? part.members : part))
    .some(({ name }) => name === clique);
}

/** Works out what the parts of a set replica must know of each other before any is planned. */
export function replicaContext(
  layout: ReplicaLayout,
  { held, partitioned }: Pick<ReplicaContext, "held" | "partitioned">,
  index: number,
  node: ReplicaNode,
  missingClaims: readonly MissingClaim[],
): ReplicaContext {
  const { resolved, from, joining, leaving } = layout;
  const { owner, name: set } = resolved;
  const components = [
    ...resolved.standalone.map(({ name }) => childOf(owner, node.cliques.get(name)?.clique)),
    ...resolved.groups.map(({ name }) => childOf(owner, node.groups.get(name)?.group)),
  ];
  const incarnation = highestShared(components.map((view) => view?.incarnation));

  const base = new Map<string, BaseRole & { readonly cliques: Dependency[] }>();
  const groupBases = new Map<string, Indices>();
  const firstMembers = new Map<string, readonly Role[]>();
  let baseScheduled = true;
  const added = { exists: true, scheduled: true };
  const addToBase = (role: Role, name: string, place: CliqueLookup, part: ComponentRole): void => {
    const isNew = joining.has(part);
    const { exists, scheduled, minAvailable, watchable } = dependencyState(resolved, role, place);
    const known = base.get(role.name) ?? { cliques: [], exist: true, watchable: true };
    const dependency = { clique: name, count: minAvailable };
    // A removed part goes only after the others have started, so they must not wait for it.
    const hasMoved = leaving.has(part) && stays(layout, role.name);
    if (!hasMoved) known.cliques.push(dependency);
    base.set(role.name, {
      cliques: known.cliques,
      leaving: hasMoved ? [...(known.leaving ?? []), dependency] : known.leaving,
      exist: known.exist && (exists || isNew),
      watchable: known.watchable && (watchable || !role.awaited),
    });
    if (isNew)
      Object.assign(added, {
        exists: added.exists && exists,
        scheduled: added.scheduled && scheduled,
      });
    else baseScheduled &&= scheduled;
  };
  for (const role of resolved.standalone) {
    const place = { owner, node: node.cliques.get(role.name), incarnation };
    addToBase(role, componentName(set, index, role.name), place, role);
  }
  for (const group of resolved.groups) {
    const groupNode = node.groups.get(group.name);
    const view = childOf(owner, groupNode?.group);
    const groupName = componentName(set, index, group.name);
    const exist = view !== undefined;
    const isNew = joining.has(group);
    for (const { name } of group.members.filter((it) => !base.has(it.name)))
      base.set(name, { cliques: [], exist: exist || isNew, watchable: exist });
    const state = { replica: { resolved, held, incarnation }, role: group, view, served: false };
    const inGroup = heldInGroup(
      { ...(groupNode ?? emptyGroup), group: view },
      group.template,
      resolved.cache,
    );
    groupBases.set(group.name, inGroup.base);
    for (const member of inGroup.base) {
      const unit = groupNode?.replicas.get(member);
      const { former, incarnation: due } = membersIn(state, unit);
      const { members } = former?.role ?? group;
      if (!firstMembers.has(group.name)) firstMembers.set(group.name, members);
      for (const role of members) {
        const place = { owner: view, incarnation: due, node: unit?.cliques.get(role.name) };
        addToBase(role, memberName(groupName, member, role.name), place, group);
      }
    }
  }

  const representative = representativeOf(resolved, index, node, groupBases, firstMembers);
  const partitions = partitionsIn(resolved, node);
  const oldRevisions = oldRevisionsIn(resolved, node);
  const rolling =
    resolved.strategy !== "OnDelete" && !held && components.some((it) => isUpdating(it?.status));
  const stepping = rolling && resolved.strategy === "Coherent";
  const step = stepping ? activeStep(resolved, index, node) : undefined;
  const sizes = [...base].map(([role, { cliques, leaving, watchable }]) => [
    role,
    leaving?.map((it) => [it.clique, it.count]),
    resolved.roles.get(role)?.awaited === false
      ? cliques.length
      : cliques.map((it) => [it.clique, it.count]),
    watchable,
  ]);
  const progress = components.map((it) => it?.status?.updateProgress?.lastProgressedAt);
  const name = replicaName(set, index);
  const baseGang = inheritedGangOf(owner, name, node, owner) ?? name;
  const addedGang = from && { name: addedGangName(set, index, from.name), ...added };
  const key = [
    layout.name,
    addedGang?.name,
    addedGang?.scheduled,
    baseGang,
    incarnation.value,
    incarnation.recycles,
    keyOfMissing(missingClaims),
    baseScheduled,
    partitioned,
    [...partitions].map(([role, it]) => [role, it.count, it.stable.generationHash]),
    oldRevisions,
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
    oldRevisions,
    rolling,
    incarnation,
    missingClaims,
    restart: noRestarts,
    layout: [layout.name, from?.name],
    addedGang,
    joining: false,
    leaving: false,
    baseGang,
    baseScheduled,
    base,
    step,
    representative,
    key,
    progressedAt: stepping ? latestTime(progress) : undefined,
  };
}
