import type { ResourceSharing } from "../../api/index.ts";
import { resourceClaims } from "../../api/kubernetes/index.ts";
import type { Resource } from "../../api/kubernetes/resource.ts";
import { type Companions, companionKey } from "../snapshot/tree.ts";
import { type BaseView, childOf } from "../snapshot/views.ts";

/** A claim or a ComputeDomain that no new pod can use. It holds back the pods that need it, and no others. */
export interface Lack {
  readonly resource: Resource;
  readonly name: string;
  readonly terminating: boolean;
  /** Which of the cliques below its owner need it. Without a filter, all do. */
  readonly filter: ResourceSharing["filter"];
}

/** Empty if `owner` has it in working order. */
export function lackOf(
  need: Omit<Lack, "terminating">,
  owner: BaseView,
  stored: Companions,
): Lack[] {
  const view = stored.get(companionKey(need.resource, need.name));
  return childOf(owner, view) ? [] : [{ ...need, terminating: view?.terminating ?? false }];
}

/** `clique` and `group` are names in the template. */
export function isNeededBy(
  { filter }: Pick<ResourceSharing, "filter">,
  clique: string,
  group: string | undefined,
): boolean {
  if (!filter || filter.childCliqueNames?.includes(clique)) return true;
  return group !== undefined && (filter.childScalingGroupNames ?? []).includes(group);
}

/** Equal for equal lists of one owner's lacks. */
export function keyOfLacks(lacks: readonly Lack[]): string {
  return lacks.map(({ resource, name, terminating }) => [resource.kind, name, terminating]).join();
}

export function isTerminatingClaim(lack: Lack | undefined): lack is Lack {
  return lack?.resource === resourceClaims && lack.terminating;
}

export function gravest(lacks: readonly (Lack | undefined)[]): Lack | undefined {
  return lacks.find(isTerminatingClaim) ?? lacks.find((lack) => lack !== undefined);
}

export function describeLack({ resource, name, terminating }: Lack): string {
  return `${resource.kind} ${name} ${terminating ? "is being deleted" : "does not exist yet"}`;
}
