import { Label } from "../../api/labels.ts";
import { runningSize } from "../clique/revision.ts";
import type { Indices } from "../data/indices.ts";
import type { ClaimHolder } from "../objects/claims.ts";
import type { RolloutState } from "../rollout/plan-component.ts";
import type { GroupNode } from "../snapshot/tree.ts";
import { childOf, type GroupView, isUpdating } from "../snapshot/views.ts";
import type { ReplicaContext } from "../spec/context.ts";
import { keyOfMissing, type MissingClaim } from "../spec/missing-claims.ts";
import type { GroupRole } from "../spec/resolve.ts";
import { type FormerGroup, formerIn } from "../spec/roles.ts";
import type { CliqueRevision } from "../spec/templates.ts";
import { membersIn } from "./membership.ts";

/** What every replica of one scaling group knows about that group. */
export interface GroupContext {
  readonly replica: ReplicaContext;
  readonly role: GroupRole;
  readonly view: GroupView;
  readonly desired: number;
  readonly minimum: number;
  /** Of its regular replicas. Surge has the ranks that follow. */
  readonly indices: Indices;
  /** Those of them that are in the base gang. */
  readonly base: Indices;
  /** How many more replicas are on their way from the template. */
  readonly growth: number;
  readonly rollout: RolloutState;
  /** Of its own claims, and the claims and ComputeDomains above it. */
  readonly missingClaims: readonly MissingClaim[];
  /** Nothing is made from this rank on. It is `Infinity` unless a scale-in is on its way. */
  readonly shrinksTo: number;
  /** For each member. */
  readonly pinnedRevisions: readonly (CliqueRevision | undefined)[];
  /** The members of a replica that is yet to be made, if not the template's. */
  readonly precedent: FormerGroup | undefined;
  /** One of its replicas has been available on the latest revision, since its update began. */
  readonly served: boolean;
}

export function groupClaims({ role, view }: Pick<GroupContext, "role" | "view">): ClaimHolder {
  const labels = { [Label.group]: view.name };
  return {
    owner: view,
    entries: role.template.resourceSharing,
    labels,
    indexLabel: Label.groupReplicaIndex,
  };
}

/**
 * While a group must stay on the version that it runs, the first in its base gang shows which that is.
 * In the middle of an update it runs two, and so sets no precedent.
 */
export function pinnedRevisionsOf(
  { resolved, held }: ReplicaContext,
  { members }: GroupRole,
  { group, replicas }: GroupNode,
  base: Indices,
): readonly (CliqueRevision | undefined)[] {
  if (isUpdating(group?.status) || !(held || resolved.strategy === "Coherent")) return [];
  const first = replicas.get(base.at(0))?.cliques;
  return members.map((role) => {
    const view = childOf(group, first?.get(role.name)?.clique);
    const template = view && role.byHash.get(view.hash);
    return template && { template, size: runningSize(role, view) };
  });
}

/** As with `pinnedRevisionsOf`. Without a replica to go by, a held group has those of the last finished update. */
export function precedentOf(
  replica: ReplicaContext,
  role: GroupRole,
  { group: view, replicas }: GroupNode,
  base: Indices,
): FormerGroup | undefined {
  const { resolved, held } = replica;
  if (role.former.size === 0) return undefined;
  const precedent = held ? formerIn(role, resolved.current) : undefined;
  if (isUpdating(view?.status) || !(held || resolved.strategy === "Coherent")) return precedent;
  return membersIn({ replica, role, view, served: false, precedent }, replicas.get(base.at(0)))
    .former;
}

export function hasServed({ resolved }: ReplicaContext, { status }: GroupView): boolean {
  const { podCliqueSetGenerationHash, updatedUnits = 0 } = status?.updateProgress ?? {};
  return podCliqueSetGenerationHash === resolved.generationHash && updatedUnits > 0;
}

/**
 * Where nothing enforces gangs, replicas that wait side by side would split the room that an update
 * frees, and neither would run. So a restarted one gets its pods only in its turn.
 */
export function queuesForRoom({ replica, role, view, rollout }: GroupContext): boolean {
  const hasRun = view.status?.milestones?.readyAt !== undefined;
  return (
    rollout.updating && hasRun && role.pods > 1 && !replica.held && !replica.resolved.gangsEnforced
  );
}

/** All that a group replica's plan reads from its context, to be compared by identity. */
export function inputsOf(context: GroupContext): unknown[] {
  const { replica, view, desired, rollout, missingClaims, shrinksTo, pinnedRevisions, served } =
    context;
  const revisions = pinnedRevisions.flatMap((it) => [
    it?.template,
    it?.size.replicas,
    it?.size.minAvailable,
  ]);
  return [
    replica.resolved,
    replica.key,
    view.uid,
    desired,
    context.indices.text,
    context.base.text,
    rollout.updating,
    keyOfMissing(missingClaims),
    shrinksTo,
    served,
    context.precedent,
    queuesForRoom(context),
    ...revisions,
  ];
}
