import { memberName } from "../../api/names.ts";
import type { Role } from "../blueprint/blueprint.ts";
import type { Dependency, Membership, ReplicaSite } from "../objects/site.ts";
import type { CliqueNode } from "../snapshot/tree.ts";
import { type BaseView, childOf, type Incarnation } from "../snapshot/views.ts";
import { censusOf, total } from "./census.ts";
import { sizeOf } from "./survey.ts";

export interface Dependencies {
  readonly startsAfter: readonly Dependency[];
  /** Pods that wait for them may be created. */
  readonly watchable: boolean;
}

const independent: Dependencies = { startsAfter: [], watchable: true };

/** A member of a scaled gang, and where its siblings are. */
export interface Siblings {
  readonly member: Membership;
  placeOf(role: string): Place;
}

/** A clique waits for its dependencies in the base gang, or for its own siblings in a scaled one. */
export function dependenciesOf(
  replica: ReplicaSite,
  role: Role,
  siblings?: Siblings,
): Dependencies {
  if (role.dependencies.length === 0) return independent;
  let watchable = true;
  const startsAfter = role.dependencies.flatMap((name): Dependency[] => {
    const dependency = replica.blueprint.roles.get(name);
    if (!dependency) return [];
    const count = dependency.template.spec.minAvailable;
    if (siblings?.member.group.template.cliqueNames.includes(name)) {
      watchable &&= standingOf(dependency, siblings.placeOf(name)).watchable;
      return [
        { clique: memberName(siblings.member.groupName, siblings.member.index, name), count },
      ];
    }
    const base = replica.base.get(name);
    watchable &&= base?.watchable ?? false;
    return (base?.cliques ?? []).map((clique) => ({ clique, count }));
  });
  return { startsAfter, watchable };
}

export interface Place {
  readonly owner: BaseView | undefined;
  readonly node: CliqueNode | undefined;
  readonly incarnation: Incarnation;
}

/** A clique, as those that depend on it see it. */
export interface Standing {
  readonly exists: boolean;
  readonly scheduled: boolean;
  /**
   * The init container takes a missing clique for one scaled away, and believes `readyReplicas`.
   * So it must not start before the clique exists and its status has stopped counting lost pods.
   */
  readonly watchable: boolean;
}

export function standingOf(role: Role, { owner, node, incarnation }: Place): Standing {
  const view = childOf(owner, node?.clique);
  if (!node || !view) return { exists: false, scheduled: false, watchable: false };
  const { cohorts } = censusOf(node);
  const count = total(
    cohorts.filter((it) => it.owner === view.uid && it.incarnation >= incarnation.value),
  );
  const { minimum } = sizeOf(role, view);
  const overstated = count.ready < minimum && (view.status?.readyReplicas ?? 0) >= minimum;
  return { exists: true, scheduled: count.scheduled >= minimum, watchable: !overstated };
}
