import { Label } from "../../api/labels.ts";
import { afterEpoch, splitName } from "../../api/names.ts";
import { sameJson } from "../data/json.ts";
import { locateGang } from "../snapshot/address.ts";
import type { GroupReplicaNode } from "../snapshot/tree.ts";
import { type BaseView, childOf } from "../snapshot/views.ts";
import type { ResolvedSpec } from "../spec/resolve.ts";

/**
 * The gang of a set replica or a scaled group replica: `usual`, unless Grove named it after an
 * epoch. That name then stays, since gang schedulers and Grove's init containers know a pod's peers
 * by it. `owner` is the owner of the node's cliques, whose labels outlast a deleted gang.
 */
export function homeGangOf(
  resolved: ResolvedSpec,
  usual: string,
  node: GroupReplicaNode,
  owner: BaseView,
): string {
  const names = [
    ...[...node.gangs.values()].map(({ gang }) => childOf(resolved.owner, gang)?.name),
    ...[...node.cliques.values()].map(({ clique }) => childOf(owner, clique)?.labels[Label.gang]),
  ];
  const placeOf = (gang: string): object => ({ ...locateGang(resolved.shape, gang), gang: "" });
  const isHeir = (gang: string): boolean => {
    const rest = afterEpoch(splitName(resolved.name, gang)?.rest ?? "");
    const fits = rest === "" || (rest !== undefined && owner !== resolved.owner);
    return fits && sameJson(placeOf(gang), placeOf(usual));
  };
  return (
    names.filter((name) => name !== undefined && name !== usual && isHeir(name)).sort()[0] ?? usual
  );
}
