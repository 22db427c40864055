import { podCliqueScalingGroups } from "../../api/index.ts";
import { memberName } from "../../api/names.ts";
import { runningIn, sizeOf } from "../counts/clique.ts";
import { sumCounts } from "../counts/pods.ts";
import { highestOf } from "../rollout/gang-termination.ts";
import { type CliqueNode, emptyClique } from "../snapshot/tree.ts";
import type { BaseView, Incarnation } from "../snapshot/views.ts";
import type { Dependency, Membership, ReplicaContext } from "../spec/context.ts";
import type { ResolvedSpec, Role } from "../spec/resolve.ts";
import { withMinimumInForce } from "./minimum.ts";
import { runningSize } from "./revision.ts";

export interface Dependencies {
  readonly startsAfter: readonly Dependency[];
  /** Pods that wait for them may be created. */
  readonly watchable: boolean;
}

const independent: Dependencies = { startsAfter: [], watchable: true };

/** A member of a scaled gang, and where its siblings are. */
export interface Siblings {
  readonly member: Membership;
  placeOf(role: string): CliqueLookup;
}

/** A clique waits for its dependencies in the base gang, or for its own siblings in a scaled one. */
export function dependenciesOf(
  replica: ReplicaContext,
  role: Role,
  siblings?: Siblings,
): Dependencies {
  if (role.dependencies.length === 0) return independent;
  let watchable = true;
  const startsAfter = role.dependencies.flatMap((name): Dependency[] => {
    const dependency = siblings?.member.group.members.find((it) => it.name === name);
    if (siblings && dependency) {
      const { groupName, index } = siblings.member;
      const state = dependencyState(replica.resolved, dependency, siblings.placeOf(name));
      watchable &&= state.watchable;
      return [{ clique: memberName(groupName, index, name), count: state.minAvailable }];
    }
    const base = replica.base.get(name);
    watchable &&= base?.watchable ?? true;
    return [...((replica.leaving ? base?.leaving : undefined) ?? base?.cliques ?? [])];
  });
  return { startsAfter, watchable };
}

export interface CliqueLookup {
  readonly owner: BaseView | undefined;
  readonly node: CliqueNode | undefined;
  readonly incarnation: Incarnation;
}

/** A clique, as those that depend on it see it. */
export interface DependencyState {
  readonly exists: boolean;
  readonly scheduled: boolean;
  readonly minAvailable: number;
  /**
   * The init container believes `readyReplicas`, and is given `minAvailable` once. So it must not
   * start before the clique exists, has its size, and has stopped counting lost pods in its status.
   */
  readonly watchable: boolean;
}

export function dependencyState(
  resolved: ResolvedSpec,
  role: Role,
  { owner, node, incarnation }: CliqueLookup,
): DependencyState {
  const due = highestOf([incarnation, node?.clique?.incarnation]);
  const { view, buckets } = runningIn(resolved, node ?? emptyClique, owner, due);
  const declared = role.template.spec;
  if (!view) {
    return {
      exists: false,
      scheduled: false,
      minAvailable: declared.minAvailable,
      watchable: false,
    };
  }
  const isMember = view.controller?.kind === podCliqueScalingGroups.kind;
  const size = isMember ? runningSize(role, view) : declared;
  const mayResize = size !== declared && view.incarnation.value < incarnation.value;
  const count = sumCounts(buckets);
  const inForce = withMinimumInForce(role, size, { view, buckets }, true);
  const { minimum } = sizeOf(inForce, view.spec.replicas);
  const overstated = count.ready < minimum && (view.status?.readyReplicas ?? 0) >= minimum;
  return {
    exists: true,
    scheduled: count.scheduled >= minimum && !mayResize,
    minAvailable: inForce.minAvailable,
    watchable: !overstated && !mayResize,
  };
}
