import { Label } from "../../api/labels.ts";
import { afterEpoch, splitName } from "../../api/names.ts";
import { sameJson } from "../data/json.ts";
import { locateGang } from "../snapshot/address.ts";
import type { GroupReplicaNode } from "../snapshot/tree.ts";
import { type BaseView, childOf } from "../snapshot/views.ts";
import type { Blueprint } from "../spec/resolve.ts";

/**
 * The gang of a set replica or a scaled group replica: `usual`, unless Grove named it after an
 * epoch. That name then stays, since gang schedulers and Grove's init containers know a pod's peers
 * by it. `owner` is the owner of the node's cliques, whose labels outlast a deleted gang.
 */
export function homeGangOf(
  blueprint: Blueprint,
  usual: string,
  node: GroupReplicaNode,
  owner: BaseView,
): string {
  const names = [
    ...[...node.gangs.values()].map(({ gang }) => childOf(blueprint.owner, gang)?.name),
    ...[...node.cliques.values()].map(({ clique }) => childOf(owner, clique)?.labels[Label.gang]),
  ];
  const placeOf = (gang: string): object => ({ ...locateGang(blueprint.layout, gang), gang: "" });
  const isHeir = (gang: string): boolean => {
    const rest = afterEpoch(splitName(blueprint.name, gang)?.rest ?? "");
    const fits = rest === "" || (rest !== undefined && owner !== blueprint.owner);
    return fits && sameJson(placeOf(gang), placeOf(usual));
  };
  return (
    names.filter((name) => name !== undefined && name !== usual && isHeir(name)).sort()[0] ?? usual
  );
}
