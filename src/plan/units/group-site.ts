import { Label } from "../../api/labels.ts";
import type { GroupRole } from "../blueprint/blueprint.ts";
import type { PodTemplate } from "../blueprint/templates.ts";
import type { ClaimHolder } from "../objects/claims.ts";
import type { ReplicaSite } from "../objects/site.ts";
import { isUpdating } from "../rollout/progress.ts";
import type { GroupNode } from "../snapshot/tree.ts";
import { childOf, type GroupView } from "../snapshot/views.ts";
import type { Pace } from "./component.ts";

/** What every replica of one scaling group knows about that group. */
export interface GroupSite {
  readonly replica: ReplicaSite;
  readonly role: GroupRole;
  readonly view: GroupView;
  readonly desired: number;
  readonly minimum: number;
  /** How many more replicas are on their way from the template. */
  readonly growth: number;
  readonly pace: Pace;
  readonly provisioned: boolean;
  /** For each member. */
  readonly precedents: readonly (PodTemplate | undefined)[];
}

export function groupClaims({ role, view }: Pick<GroupSite, "role" | "view">): ClaimHolder {
  const labels = { [Label.group]: view.name };
  return {
    owner: view,
    entries: role.template.resourceSharing,
    labels,
    indexLabel: Label.groupReplicaIndex,
  };
}

/**
 * While a group must stay on the version that it runs, its first replica shows which that is.
 * In the middle of an update it runs two, and so sets no precedent.
 */
export function precedentsOf(
  { blueprint, held }: ReplicaSite,
  { members }: GroupRole,
  { group, replicas }: GroupNode,
): readonly (PodTemplate | undefined)[] {
  if (isUpdating(group?.status) || !(held || blueprint.strategy === "Coherent")) return [];
  const first = replicas.get(0)?.cliques;
  return members.map(({ name, byHash }) =>
    byHash.get(childOf(group, first?.get(name)?.clique)?.hash ?? ""),
  );
}
